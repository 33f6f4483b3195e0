"""Turns HTML into Markdown that says what the page shows. Office files and e-books are converted through it too."""

import re
from copy import deepcopy
from itertools import islice
from typing import Any

from copydesk.domain.text import printable
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.formats.notation import formula, lowered, raised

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

TAB_STRIPS = "//*[@role = 'tablist' or contains(@class, 'tabbed-labels')]"
TABS = ".//*[@role = 'tab' or self::label]"
IS_PANEL = "[@role = 'tabpanel' or contains(@class, 'tabbed-block')]"
PANELS_AT = f"self::*{IS_PANEL} | self::*[not(self::*{IS_PANEL})]/*{IS_PANEL}"  # itself, or else those that it holds
LINE_NUMBER_CLASSES = {"ln", "lnt", "lineno", "linenos", "line-number", "gutter", "rouge-gutter"}
LINES = {("pre", "div"), ("code", "div"), ("pre", "code")}  # a parent's tag, and that of a line in it
ICON_NAMES = ("@alt", "@aria-label", "@title", "title")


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
    """Rewrites the tree so that its bare text says what a reader sees on the page."""
    _write_formulas(tree)
    _open_tabs(tree)
    _name_icons(tree)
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
    _name_controls(tree)
    _flatten_listings(tree)
    room = MAX_CELLS
    for table in tree.xpath("//table[not(.//table)]"):
        room -= _unmerge(table, room)
    strip_tags(tree, "printed")


def strip_tags(tree: Any, *tags: str) -> None:
    """Removes these tags and keeps their text."""
    import lxml.etree

    lxml.etree.strip_tags(tree, *tags)


def markdown_of(tree: Any) -> str:
    """Writes Markdown that can be quoted: it has no emphasis marks, escapes, link targets or wrapped lines."""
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
    """Escapes each |, or `int | None` would push the cells after it into the wrong columns."""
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


def _open_tabs(tree: Any) -> None:
    """A reader can open each tab, so each is read, under its name."""
    for panel in tree.xpath(f"//*{IS_PANEL}"):
        panel.attrib.pop("hidden", None)
        panel.attrib.pop("style", None)
    for strip in tree.xpath(TAB_STRIPS):
        names = [tab.text_content().strip() for tab in strip.xpath(TABS)]
        following = islice(strip.itersiblings(), len(names))
        panels = [panel for sibling in following for panel in sibling.xpath(PANELS_AT)]
        if len(names) != len(panels):
            continue
        for name, panel in zip(names, panels, strict=True):
            label = panel.makeelement("p")
            label.text = printable(f"{name}:")
            panel.addprevious(label)
        strip.clear(keep_tail=True)


def _flatten_listings(tree: Any) -> None:
    """Each listing becomes its bare code, without line numbers or colours."""
    for table in tree.xpath("//table[.//pre][not(.//table)]"):
        cells = list(table.iter("td", "th"))
        if len(cells) == 2 and "".join(cells[0].text_content().split()).isdecimal():
            cells[0].clear()
            for part in list(table.iter("table", "tbody", "tr", "td")):
                part.tag = "div"
    for listing in list(tree.iter("pre")):
        for element in reversed(list(listing.iterdescendants())):  # inner ones first, since clearing detaches them
            if LINE_NUMBER_CLASSES.intersection(element.classes):
                element.clear(keep_tail=True)
            elif element.tag == "br" or _is_unended_line(element):
                element.tail = "\n" + printable(element.tail or "")
        code = listing.makeelement("code")  # without which trafilatura takes it for a quotation
        code.text = printable(listing.text_content())
        listing.clear(keep_tail=True)
        listing.append(code)


def _is_unended_line(element: Any) -> bool:
    """Some highlighters give each line a <div> or a <code>, and no line end."""
    parent = element.getparent()
    if (parent.tag, element.tag) not in LINES or element.find(".//br") is not None:
        return False
    return element.getnext() is not None and "\n" not in element.text_content() + (element.tail or "")


def _name_controls(tree: Any) -> None:
    """Keeps the controls that say something: checkboxes, buttons named in a sentence, and questions in an FAQ."""
    for box in tree.xpath("//input[@type = 'checkbox'][ancestor::td or ancestor::li]"):
        box.tag, box.text = "span", "[x] " if "checked" in box.attrib else "[ ] "
    for control in tree.xpath("//p/*[self::button or self::label]"):
        is_named_in_passing = any(map(str.isalpha, control.text_content())) and (control.tail or "").strip()
        if is_named_in_passing:
            control.tag = "span"
    for button in tree.xpath("//button[@aria-expanded]"):
        if button.text_content().rstrip().endswith(("?", "？")):
            button.tag = "span" if button.getparent().tag.startswith("h") else "p"
            button.attrib.clear()


def _name_icons(tree: Any) -> None:
    """A tick or a cross that is all of its cell is read by its name."""
    for cell in tree.xpath("//td[.//img or .//svg or .//*[@aria-label]][not(.//td)]"):
        if "".join(cell.xpath(".//text()[not(ancestor::svg)]")).strip():
            continue
        names = (cell.xpath(f"string(.//*/{path})") for path in ICON_NAMES)
        cell.text = printable(next(filter(None, names), ""))
