"""Reads Word files through mammoth, and slides, sheets, OpenDocument and RTF through anydoc (the `office` extra).

Both libraries overlook some formatting that changes the meaning, such as superscripts and struck words. So each file's
XML is first rewritten to say those things in a way that its library reads.
"""

import re
from collections.abc import Callable
from html import escape
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from copydesk.sources.formats.document import Document, Unreadable, byline_in_properties, day_of, real_author
from copydesk.sources.formats.html_tree import make_as_printed, markdown_of, tree_of
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.formats.notation import formula, lowered, raised

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
TITLE_STYLE = "p[style-name='Title'] => h1:fresh"

XmlEdit = Callable[[Any], None]

# \super or \sub, any further control words, and the text that they govern.
RTF_SCRIPT = re.compile(
    rb"(\\(super|sub)\b(?:\s*+\\(?!nosupersub|plain|par|super|sub|u\d)[a-z]++-?\d*+){0,20}+ ?+)([ -:<-\[\]-z]++)(?!;)"
)

MAX_UNPACKED_BYTES = 200_000_000
MAX_UNPACK_RATIO = 200
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # how such a file starts, and a new one that has a password


def read_word(data: bytes) -> Document:
    import mammoth

    archive = unpacked(data)
    prepared = BytesIO(_rewritten(archive, "word/", _prepare_word))
    styles = "\n".join([TITLE_STYLE, *_heading_styles(archive)])
    tree = tree_of(mammoth.convert_to_html(prepared, style_map=styles, convert_image=lambda _: []).value)
    make_as_printed(tree)
    text = markdown_of(tree).replace(" ↑", "")  # the link from a footnote back to its mark
    return without_anchors(with_headings(_properties(archive)._replace(text=text)))


def read_slides(data: bytes) -> Document:
    archive = unpacked(data)
    return _converted(_rewritten(archive, "ppt/", _prepare_slide), _properties(archive))


def read_sheets(data: bytes) -> Document:
    archive = unpacked(data)
    return _converted(_rewritten(archive, "xl/", _sheet_preparer(archive)), _properties(archive))


def read_open_document(data: bytes) -> Document:
    archive = unpacked(data)
    return _converted(_rewritten(archive, "content", _open_document_preparer(archive)), _properties(archive))


def read_rtf(data: bytes) -> Document:
    return _converted(_prepared_rtf(data), Document(""))


def unpacked(data: bytes) -> ZipFile:
    """Opens the zip archive that an office file or an e-book is, unless it is encrypted or unpacks too far."""
    if data.startswith(OLD_OFFICE):
        raise Unreadable("encrypted, or in an old Office format; save it in today's format, without a password")
    archive = ZipFile(BytesIO(data))
    # The stated sizes can be relied on: zipfile reads no further.
    if sum(part.file_size for part in archive.infolist()) > min(MAX_UNPACKED_BYTES, MAX_UNPACK_RATIO * len(data)):
        raise Unreadable("an archive that unpacks far past its size; export it as PDF or text")
    return archive


def xml_in(archive: ZipFile, name: str) -> Any:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(archive.read(name), parser)


def without_anchors(document: Document) -> Document:
    """Drops the headings' anchors, since no link can lead into an office file or an e-book."""
    return document._replace(headings=[heading._replace(anchor="") for heading in document.headings])


def _heading_styles(archive: ZipFile) -> list[str]:
    """mammoth knows only "Heading 1" and its like. A house style is a heading if it has a level in the outline."""
    if "word/styles.xml" not in archive.namelist():
        return []
    levels: dict[str, int] = {}
    for style in xml_in(archive, "word/styles.xml").iter(f"{W}style"):
        own, parent = style.find(f".//{W}outlineLvl"), style.find(f"{W}basedOn")
        if own is not None:
            levels[_attribute(style, "styleId")] = int(_attribute(own, "val")) + 1
        elif parent is not None and _attribute(parent, "val") in levels:
            levels[_attribute(style, "styleId")] = levels[_attribute(parent, "val")]
    return [f"p.{name} => h{level}:fresh" for name, level in levels.items() if level <= 6 and name.isidentifier()]


def _prepare_word(root: Any) -> None:
    """mammoth leaves formulas out, and keeps words that are hidden or struck out twice."""
    for math in list(root.iter("{*}oMath")):
        text = formula(math)
        math.clear()
        math.tag = f"{W}r"
        math.append(math.makeelement(f"{W}t"))
        math[0].text = text
    for display in list(root.iter("{*}oMathPara")):
        display.tag = f"{W}smartTag"  # of which mammoth reads just the children
    for setting in list(root.iter(f"{W}dstrike", f"{W}vanish")):
        if _attribute(setting, "val") not in ("0", "false", "off"):
            setting.getparent().insert(0, setting.makeelement(f"{W}strike"))


def _converted(data: bytes, properties: Document) -> Document:
    try:
        import anydoc
    except ImportError:
        raise Unreadable('needs the office reader; run pip install ".[office]"') from None
    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError:
        raise Unreadable("encrypted; save a copy without the password") from None
    except anydoc.ResourceLimitError:
        raise Unreadable("too large when it is unpacked; give the part that you need") from None
    page = _HtmlWriter([note.id for note in document.notes])
    notes = [f"<p>{page.marks[note.id]}</p>{page.blocks(note.blocks)}" for note in document.notes]
    tree = tree_of(page.blocks(document.blocks) + "".join(notes))
    make_as_printed(tree)
    return without_anchors(with_headings(properties._replace(text=markdown_of(tree))))


class _HtmlWriter:
    """Writes anydoc's model as HTML, from where it is read as any page is."""

    def __init__(self, notes: list[str]) -> None:
        self.marks = {note: f"[{number}]" for number, note in enumerate(notes, 1)}

    def blocks(self, blocks: list[Any]) -> str:
        return "".join(map(self._block, blocks))

    def _block(self, block: Any) -> str:
        match block.kind:
            case "heading":
                return f"<h{block.level}>{self._inlines(block.content)}</h{block.level}>"
            case "paragraph":
                return f"<p>{self._inlines(block.content)}</p>"
            case "list":
                tag = "ul" if block.list.marker == "bullet" else "ol"
                items = "".join(f"<li>{self.blocks(item.blocks)}</li>" for item in block.list.items)
                return f'<{tag} start="{block.list.start}">{items}</{tag}>'
            case "table":
                return f"<table>{''.join(map(self._row, block.table.grid))}</table>"
            case "block_quote":
                return f"<blockquote>{self.blocks(block.blocks)}</blockquote>"
            case "code_block":
                return f"<pre>{escape(block.text)}</pre>"
            case "math":
                return f"<p>${escape(block.text)}$</p>"
        return ""

    def _row(self, slots: list[Any]) -> str:
        html = "<tr>"
        for slot in slots:
            cell = slot.cell
            if cell:  # or a merged cell covers the slot
                html += f'<td colspan="{cell.col_span}" rowspan="{cell.row_span}">{self.blocks(cell.blocks)}</td>'
        return f"{html}</tr>"

    def _inlines(self, inlines: list[Any]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: Any) -> str:
        match inline.kind:
            case "text":
                return "" if inline.style.strike else escape(inline.text)
            case "link":
                return self._inlines(inline.content)
            case "math":
                return f"${escape(inline.text)}$"
            case "note_ref":
                return self.marks.get(inline.note_id, "")
            case "line_break":
                return "<br>"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
        return ""


def _prepare_slide(root: Any) -> None:
    for run in root.iter("{*}r"):
        properties, text = run.find("{*}rPr"), run.find("{*}t")
        if properties is not None and text is not None:
            _shift(text, _height(properties.get("baseline", "")))


def _sheet_preparer(archive: ZipFile) -> XmlEdit:
    """Returns an edit that writes out superscripts and subscripts, and empties struck cells."""
    struck_styles = set()
    if "xl/styles.xml" in archive.namelist():
        styles = xml_in(archive, "xl/styles.xml")
        struck_fonts = {str(at) for at, font in enumerate(styles.findall("{*}fonts/{*}font")) if _is_struck(font)}
        cell_styles = enumerate(styles.findall("{*}cellXfs/{*}xf"))
        struck_styles = {str(at) for at, style in cell_styles if style.get("fontId") in struck_fonts}

    def prepare(root: Any) -> None:
        for run in root.iter("{*}r"):
            font, text = run.find("{*}rPr"), run.find("{*}t")
            if font is not None and text is not None:
                _shift(text, _height(font.xpath("string(*[local-name() = 'vertAlign']/@val)")))
                text.text = "" if _is_struck(font) else text.text
        for cell in list(root.iter("{*}c")):
            if cell.get("s") in struck_styles:
                cell[:] = []
                cell.attrib.pop("t", None)

    return prepare


def _open_document_preparer(archive: ZipFile) -> XmlEdit:
    """Returns an edit that writes out superscripts and subscripts, and empties struck cells."""
    shared = list(xml_in(archive, "styles.xml").iter("{*}style")) if "styles.xml" in archive.namelist() else []

    def prepare(root: Any) -> None:
        heights, struck = {}, set()
        for style in [*shared, *root.iter("{*}style")]:
            for properties in style.findall("{*}text-properties"):
                heights[_attribute(style, "name")] = _height(_attribute(properties, "text-position"))
                if _attribute(properties, "text-line-through-style", "none") != "none":
                    struck.add(_attribute(style, "name"))
        for span in root.iter("{*}span"):
            _shift(span, heights.get(_attribute(span, "style-name"), 0))
        for cell in list(root.iter("{*}table-cell")):
            if _attribute(cell, "style-name") in struck:
                cell[:] = []
                for name in [name for name in cell.attrib if "value" in name]:
                    del cell.attrib[name]

    return prepare


def _prepared_rtf(data: bytes) -> bytes:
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


def _rewritten(archive: ZipFile, folder: str, change: Callable[[Any], None]) -> bytes:
    """The archive, with a change made to each XML part whose name starts with `folder`."""
    from lxml import etree

    packed = BytesIO()
    with ZipFile(packed, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            if name.startswith(folder) and name.endswith(".xml") and archive.getinfo(name).file_size:
                root = xml_in(archive, name)
                change(root)
                copy.writestr(name, etree.tostring(root))
            else:
                copy.writestr(name, archive.read(name))
    return packed.getvalue()


def _attribute(element: Any, name: str, default: str = "") -> str:
    """Returns the attribute of this name, in whichever namespace it is."""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), default)


def _properties(archive: ZipFile) -> Document:
    """The title, author and date of an Office or OpenDocument file."""
    names = {"docProps/core.xml", "meta.xml"}.intersection(archive.namelist())
    if not names:
        return Document("")
    root = xml_in(archive, min(names))
    author = real_author(root.findtext(".//{*}initial-creator") or root.findtext(".//{*}creator", ""))
    saved = root.findtext(".//{*}modified") or root.findtext(".//{*}date") or root.findtext(".//{*}created", "")
    date = day_of(saved) if author else ""  # with no author, the properties are those of a template
    return Document("", root.findtext(".//{*}title", "").strip(), author=byline_in_properties(author), date=date)
