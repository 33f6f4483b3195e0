"""Copies a style sheet onto the elements that it matches. The sheet is our own, and a later rule in it wins."""

from bs4 import BeautifulSoup
from bs4.formatter import HTMLFormatter

Style = dict[str, str]


def with_styles_inline(html: str, sheet: str) -> str:
    """The sheet has a rule on each line. An element's own style wins over it."""
    rules = [_rule(line) for line in sheet.splitlines() if line.endswith("}")]
    page = BeautifulSoup(html, "html.parser")
    for element in page.find_all(True):
        style: Style = {}
        for selector, declared in rules:
            if element.css.match(selector):
                style |= declared
        style |= _style(str(element.get("style", "")))
        if style:
            element["style"] = "".join(f"{name}: {value};" for name, value in style.items())
    return page.decode(formatter=HTMLFormatter(_escaped, void_element_close_prefix=""))


def _rule(line: str) -> tuple[str, Style]:
    selector, _, declarations = line.removesuffix("}").partition("{")
    return selector, _style(declarations.replace('"', "'"))


def _style(declarations: str) -> Style:
    parts = [declaration.partition(":") for declaration in declarations.split(";")]
    return {name.strip(): value.strip() for name, _, value in parts if value}


def _escaped(text: str) -> str:
    return HTMLFormatter.substitute_xml(text).replace("\xa0", "&nbsp;")
