"""Web pages: the article, without menus and hidden elements."""

import warnings
from collections import defaultdict, deque
from typing import Any

from copydesk.domain.headings import Heading
from copydesk.domain.text import length_of
from copydesk.sources.formats.document import Document, text_of
from copydesk.sources.formats.html_head import head_of
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.formats.markup import make_as_printed, markdown_of, strip_tags, tree_of
from copydesk.sources.formats.walls import refuse_walls

SHORT_PAGE = 150  # words; a web page this short may be a wall, and is too short for trafilatura to judge
HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# A heading's id is its own, that of an anchor inside it, or that of the section that it opens.
IDS = ("@id", ".//*/@id", ".//a/@name", "parent::*[self::section or @class='section']/@id")
# For the elements of trafilatura's tree.
HTML_TAGS = {"body": "div", "item": "li", "row": "tr", "cell": "td", "quote": "blockquote", "lb": "br", "hi": "span"}


def read_html(data: bytes) -> Document:
    tree = tree_of(text_of(data))
    head = head_of(tree)
    is_scripted = tree.xpath("//script[not(contains(@type, 'json'))]") or tree.xpath("//meta[@http-equiv='refresh']")
    make_as_printed(tree)
    ids = _heading_ids(tree)
    length = length_of(" ".join(tree.body.itertext()))
    if length < SHORT_PAGE:
        refuse_walls(tree, head.title)
    text = markdown_of(tree if length < SHORT_PAGE else _article(tree))
    document = with_headings(head._replace(text=text))
    headings = [_anchored(heading, ids) for heading in document.headings if _letters(heading.title) in ids]
    return document._replace(headings=headings, is_shell=bool(is_scripted) and length < SHORT_PAGE / 5)


def _heading_ids(tree: Any) -> dict[str, deque[str]]:
    """By the heading's letters, in the page's order."""
    ids: dict[str, deque[str]] = defaultdict(deque)
    for heading in tree.iter(*HEADING_TAGS):
        found = [heading.xpath(f"string({path})") for path in IDS]
        ids[_letters(heading.text_content())].append(next(filter(None, found), ""))
    return ids


def _anchored(heading: Heading, ids: dict[str, deque[str]]) -> Heading:
    waiting = ids[_letters(heading.title)]
    return Heading(heading.start, heading.title, waiting.popleft() if waiting else "")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _article(tree: Any) -> Any:
    """The page without its boilerplate."""
    with warnings.catch_warnings(action="ignore"):  # urllib3 warns about SOCKS on import
        from trafilatura import bare_extraction

    _prepare(tree)
    found: Any = bare_extraction(tree, include_formatting=True, include_comments=False)
    if found is None:
        return tree
    # trafilatura's own Markdown has escapes that cannot be quoted, and fences that open in the middle of a line.
    for element in list(found.body.iter()):
        element.tag = _html_tag(element)
    article = tree_of("")
    article.body.append(found.body)
    return article


def _prepare(tree: Any) -> None:
    strip_tags(tree, "b", "strong", "i", "em")
    for heading in list(tree.iter(*HEADING_TAGS)):
        for anchor in heading.xpath(".//a[not(@href) or starts-with(@href, '#')]"):
            if not _letters(anchor.text_content()):  # a sign such as # or ¶
                anchor.text = ""
            anchor.drop_tag()  # trafilatura takes a heading that is all link for a menu
    if tree.xpath("//body/h2"):  # a page with no layout, of which trafilatura would keep only the paragraphs
        body = tree.body
        body.tag = "article"
        tree.append(tree.makeelement("body"))
        tree.body.append(body)


def _html_tag(element: Any) -> str:
    if element.tag == "head":
        return element.get("rend", "h2")
    if element.tag == "code":
        has_lines = "\n" in "".join(element.itertext()).strip() or element.find(".//lb") is not None
        stands_alone = element.getparent().tag in ("div", "blockquote") and not (element.tail or "").strip()
        is_nested = element.getparent().tag in ("pre", "code")
        return "pre" if (has_lines or stands_alone) and not is_nested else "code"
    if element.tag == "list":
        return "ol" if element.get("rend") == "ol" else "ul"
    return HTML_TAGS.get(element.tag, element.tag)
