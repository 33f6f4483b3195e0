"""What documentation themes build out of plain elements: tabs, numbered listings, controls, and icons in tables."""

from itertools import islice
from typing import Any

from copydesk.domain.text import printable

TAB_STRIPS = "//*[@role = 'tablist' or contains(@class, 'tabbed-labels')]"
TABS = ".//*[@role = 'tab' or self::label]"
IS_PANEL = "[@role = 'tabpanel' or contains(@class, 'tabbed-block')]"
PANELS_AT = f"self::*{IS_PANEL} | self::*[not(self::*{IS_PANEL})]/*{IS_PANEL}"  # itself, or else those that it holds
LINE_NUMBER_CLASSES = {"ln", "lnt", "lineno", "linenos", "line-number", "gutter", "rouge-gutter"}
LINES = {("pre", "div"), ("code", "div"), ("pre", "code")}  # a parent's tag, and that of a line in it
ICON_NAMES = ("@alt", "@aria-label", "@title", "title")


def open_tabs(tree: Any) -> None:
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


def flatten_listings(tree: Any) -> None:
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


def name_controls(tree: Any) -> None:
    """A box is ticked or not, a sentence may name a button, and a question may be the button that opens its answer."""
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


def name_icons(tree: Any) -> None:
    """A tick or a cross that is all of its cell is read by its name."""
    for cell in tree.xpath("//td[.//img or .//svg or .//*[@aria-label]][not(.//td)]"):
        if "".join(cell.xpath(".//text()[not(ancestor::svg)]")).strip():
            continue
        names = (cell.xpath(f"string(.//*/{path})") for path in ICON_NAMES)
        cell.text = printable(next(filter(None, names), ""))
