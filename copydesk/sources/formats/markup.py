"""Rewrites an HTML tree so that its bare text says what the page shows. Word and e-books come this way too."""

import re
from copy import deepcopy
from typing import Any

from copydesk.domain.text import printable
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.formats.formulas import formula
from copydesk.sources.formats.printed import lowered, raised
from copydesk.sources.formats.widgets import flatten_listings, name_controls, name_icons, open_tabs

STYLE = "translate(@style, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ ', 'abcdefghijklmnopqrstuvwxyz')"
# One test for each element: libxml2 takes quadratic time to join the results of several paths.
UNSEEN = (
    "//*[self::script or self::style or self::noscript or self::template or self::svg or self::nav"
    " or self::footer[parent::body] or self::a[@class = 'headerlink']"
    f" or (ancestor::body and (@hidden or contains({STYLE}, 'display:none')))]"
)
STRUCK = f"//body//*[self::del or self::s or self::strike or contains({STYLE}, 'line-through')]"
# Wikipedia, KaTeX and MathJax hide the MathML, and show a picture or a heap of letters beside it.
FORMULA_WRAPPER = "ancestor::*[contains(@class, 'mwe-math-element') or @class = 'katex' or self::mjx-container]"
HEAD_TAGS = ("title", "meta", "link", "base", "style", "script", "noscript", "template")
SOFT_HYPHEN = "\xad"
MAX_CELLS = 1_000_000  # that merged cells may add to one document


def tree_of(html: str) -> Any:
    import lxml.html

    # As bytes of a stated encoding, so that a charset named in the page does not decode it a second time.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    tree = lxml.html.document_fromstring(f"{html}<p></p>".encode(), parser)
    # Where a page leaves out <body>, libxml2 takes a tag that it does not know, such as <main>, for part of the head.
    strays = [element for element in tree.xpath("/html/head/*") if element.tag not in HEAD_TAGS]
    if tree.find("body") is None:  # as in a page of frames
        tree.append(tree.makeelement("body"))
    tree.body[:0] = strays
    return tree


def make_as_printed(tree: Any) -> None:
    _write_formulas(tree)
    open_tabs(tree)
    name_icons(tree)
    for element in [*tree.xpath(UNSEEN), *tree.xpath(STRUCK)]:
        is_cell = element.tag in ("td", "th")
        spans = {name: element.get(name) for name in ("colspan", "rowspan") if element.get(name)}
        _replace(element, "")
        if is_cell:  # its neighbours must not slide
            element.tag = "td"
            element.attrib.update(spans)
    for element in reversed(list(tree.iter("sup", "sub", "span"))):  # the inner ones first
        style = element.get("style", "").replace(" ", "")
        if element.tag == "sup" or "vertical-align:super" in style:
            _replace(element, raised(element.text_content()))
        elif element.tag == "sub" or "vertical-align:sub" in style:
            _replace(element, lowered(element.text_content()))
    name_controls(tree)
    flatten_listings(tree)
    room = MAX_CELLS
    for table in tree.xpath("//table[not(.//table)]"):
        room -= _unmerge(table, room)
    strip_tags(tree, "printed")


def strip_tags(tree: Any, *tags: str) -> None:
    """Keeps their text."""
    import lxml.etree

    lxml.etree.strip_tags(tree, *tags)


def markdown_of(tree: Any) -> str:
    """In words that can be quoted: no emphasis marks, escapes, link targets or wrapped lines."""
    from lxml.html import tostring
    from markdownify import markdownify

    for line_break in tree.xpath("//br[ancestor::pre]"):
        _replace(line_break, "\n")
    code = {inner for listing in tree.iter("pre") for inner in listing.iter()}
    for element in tree.iter():
        if element not in code:
            element.text = _unwrapped(element.text)
        if element.getparent() not in code:
            element.tail = _unwrapped(element.tail)
    for cell in tree.xpath("//*[self::td or self::th][not(.//table)][contains(., '|')]"):
        _escape_bars(cell)
    html = tostring(tree.body, encoding="unicode")
    plain = ["a", "img", "b", "strong", "i", "em"]
    text = markdownify(
        html,
        heading_style="ATX",
        strip=plain,
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return printable(text).replace(SOFT_HYPHEN, "").strip()


def _escape_bars(cell: Any) -> None:
    """Or `int | None` would push the cells after it into the wrong columns."""
    for element in cell.iter():
        element.text = element.text and element.text.replace("|", r"\|")
        element.tail = element.tail and element.tail.replace("|", r"\|")


def _unwrapped(run: str | None) -> str | None:
    return run and re.sub(r"\s+", " ", printable(run))


def _replace(element: Any, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "printed", printable(text)


def _write_formulas(tree: Any) -> None:
    for math in tree.xpath("//*[name() = 'math' or substring-after(name(), ':') = 'math']"):
        wrappers = math.xpath(FORMULA_WRAPPER)
        _replace(wrappers[0] if wrappers else math, formula(math))
    for script in tree.xpath("//script[starts-with(@type, 'math/tex')]"):
        _replace(script, f"${script.text_content().strip()}$")
    for picture in tree.xpath("//img[@alt][contains(@class, 'math') or contains(@class, 'latex')]"):
        _replace(picture, f"${picture.get('alt').strip('$ ')}$")


def _unmerge(table: Any, room: int) -> int:
    """Repeats each merged cell in every row and column that it covers. Returns how many cells that adds."""
    added = 0
    from_above: dict[int, tuple[Any, int]] = {}  # by column: a cell, and how many more rows it covers
    for row in list(table.iter("tr")):
        own = list(row.iterchildren("td", "th"))
        cells = {column: deepcopy(cell) for column, (cell, _) in from_above.items()}
        from_above = {column: (cell, left - 1) for column, (cell, left) in from_above.items() if left > 1}
        column = 0
        for cell in own:
            width, height = _span(cell, "colspan"), _span(cell, "rowspan")
            is_banner = len(own) == 1 and not cells  # a note across the table is said once
            for repeat in range(1 if is_banner else width):
                while column in cells:
                    column += 1
                cells[column] = deepcopy(cell) if repeat else cell
                if height > 1:
                    from_above[column] = cell, height - 1
        if len(cells) > len(own):
            added += sum(1 + len(cell.text_content()) // 20 for cell in cells.values() if cell.getparent() is None)
            if added > room:
                raise Unreadable("its tables are too large; give the part that you need")
            row[:] = [cells[at] if at in cells else row.makeelement("td") for at in range(max(cells) + 1)]
    return added


def _span(cell: Any, name: str) -> int:
    value = cell.attrib.pop(name, "").strip()
    return max(1, min(int(value[:9]), 1000)) if value.isdecimal() else 1
