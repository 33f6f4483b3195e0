"""Writes superscripts and subscripts into an office file's own text, and empties struck cells: anydoc sees neither."""

import re
from collections.abc import Callable
from typing import Any
from zipfile import ZipFile

from copydesk.sources.formats.archive import attribute, xml_in
from copydesk.sources.formats.printed import lowered, raised

Mender = Callable[[Any], None]

# \super or \sub, any further control words, and the text that they govern.
RTF_SCRIPT = re.compile(
    rb"(\\(super|sub)\b(?:\s*+\\(?!nosupersub|plain|par|super|sub|u\d)[a-z]++-?\d*+){0,20}+ ?+)([ -:<-\[\]-z]++)(?!;)"
)


def mend_slide(root: Any) -> None:
    for run in root.iter("{*}r"):
        properties, text = run.find("{*}rPr"), run.find("{*}t")
        if properties is not None and text is not None:
            _shift(text, _height(properties.get("baseline", "")))


def sheet_mender(archive: ZipFile) -> Mender:
    struck_styles = set()
    if "xl/styles.xml" in archive.namelist():
        styles = xml_in(archive, "xl/styles.xml")
        struck_fonts = {str(at) for at, font in enumerate(styles.findall("{*}fonts/{*}font")) if _is_struck(font)}
        cell_styles = enumerate(styles.findall("{*}cellXfs/{*}xf"))
        struck_styles = {str(at) for at, style in cell_styles if style.get("fontId") in struck_fonts}

    def mend(root: Any) -> None:
        for run in root.iter("{*}r"):
            font, text = run.find("{*}rPr"), run.find("{*}t")
            if font is not None and text is not None:
                _shift(text, _height(font.xpath("string(*[local-name() = 'vertAlign']/@val)")))
                text.text = "" if _is_struck(font) else text.text
        for cell in list(root.iter("{*}c")):
            if cell.get("s") in struck_styles:
                cell[:] = []
                cell.attrib.pop("t", None)

    return mend


def content_mender(archive: ZipFile) -> Mender:
    """For OpenDocument."""
    shared = list(xml_in(archive, "styles.xml").iter("{*}style")) if "styles.xml" in archive.namelist() else []

    def mend(root: Any) -> None:
        heights, struck = {}, set()
        for style in [*shared, *root.iter("{*}style")]:
            for properties in style.findall("{*}text-properties"):
                heights[attribute(style, "name")] = _height(attribute(properties, "text-position"))
                if attribute(properties, "text-line-through-style", "none") != "none":
                    struck.add(attribute(style, "name"))
        for span in root.iter("{*}span"):
            _shift(span, heights.get(attribute(span, "style-name"), 0))
        for cell in list(root.iter("{*}table-cell")):
            if attribute(cell, "style-name") in struck:
                cell[:] = []
                for name in [name for name in cell.attrib if "value" in name]:
                    del cell.attrib[name]

    return mend


def mended_rtf(data: bytes) -> bytes:
    def as_printed(found: re.Match[bytes]) -> bytes:
        shift = raised if found[2] == b"super" else lowered
        escapes = "".join(f"\\u{ord(character)}?" for character in shift(found[3].decode()))
        return found[1] + b"{\\uc1" + escapes.encode() + b"}"

    return RTF_SCRIPT.sub(as_printed, data)


def _height(position: str) -> int:
    """1 for a raised position, in the words or the percentage of any of these formats, and -1 for a lowered one."""
    if position.startswith(("sub", "-")):
        return -1
    return int(position.startswith(("super", *"123456789")))


def _shift(element: Any, height: int) -> None:
    if height and element.text:
        element.text = raised(element.text) if height > 0 else lowered(element.text)


def _is_struck(font: Any) -> bool:
    strike = font.find("{*}strike")
    return strike is not None and strike.get("val") not in ("0", "false")
