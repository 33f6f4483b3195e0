"""Word: the text, tables, formulas and footnotes."""

from io import BytesIO
from typing import Any
from zipfile import ZipFile

from copydesk.sources.formats.archive import attribute, properties_of, rewritten, unpacked, without_anchors, xml_in
from copydesk.sources.formats.document import Document
from copydesk.sources.formats.formulas import formula
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.formats.markup import make_as_printed, markdown_of, tree_of

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
TITLE_STYLE = "p[style-name='Title'] => h1:fresh"


def read_word(data: bytes) -> Document:
    import mammoth

    archive = unpacked(data)
    mended = BytesIO(rewritten(archive, "word/", _mend))
    styles = "\n".join([TITLE_STYLE, *_heading_styles(archive)])
    tree = tree_of(mammoth.convert_to_html(mended, style_map=styles, convert_image=lambda _: []).value)
    make_as_printed(tree)
    text = markdown_of(tree).replace(" ↑", "")  # the link from a footnote back to its mark
    return without_anchors(with_headings(properties_of(archive)._replace(text=text)))


def _heading_styles(archive: ZipFile) -> list[str]:
    """mammoth knows only "Heading 1" and its like. A house style is a heading if it has a level in the outline."""
    if "word/styles.xml" not in archive.namelist():
        return []
    levels: dict[str, int] = {}
    for style in xml_in(archive, "word/styles.xml").iter(f"{W}style"):
        own, parent = style.find(f".//{W}outlineLvl"), style.find(f"{W}basedOn")
        if own is not None:
            levels[attribute(style, "styleId")] = int(attribute(own, "val")) + 1
        elif parent is not None and attribute(parent, "val") in levels:
            levels[attribute(style, "styleId")] = levels[attribute(parent, "val")]
    return [f"p.{name} => h{level}:fresh" for name, level in levels.items() if level <= 6 and name.isidentifier()]


def _mend(root: Any) -> None:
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
        if attribute(setting, "val") not in ("0", "false", "off"):
            setting.getparent().insert(0, setting.makeelement(f"{W}strike"))
