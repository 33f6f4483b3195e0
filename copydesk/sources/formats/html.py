"""Web pages: the article, without menus and hidden elements."""

import re
import warnings
from collections import defaultdict, deque
from typing import Any

from copydesk.domain.headings import Heading
from copydesk.domain.text import length_of, printable
from copydesk.markdown import Splice, inlines_in, parse_blocks, splice, walk
from copydesk.sources.formats.document import Document, text_of
from copydesk.sources.formats.html_head import head_of
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.formats.markup import make_as_printed, markdown_of, strip_tags, tree_of
from copydesk.sources.formats.walls import refuse_walls

SHORT_PAGE = 150  # words; a web page this short may be a wall, and is too short for trafilatura to judge
HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# A heading's id is its own, that of an anchor inside it, or that of the section that it opens.
IDS = ("@id", ".//*/@id", ".//a/@name", "parent::*[self::section or @class='section']/@id")


def read_html(data: bytes) -> Document:
    tree = tree_of(text_of(data))
    head = head_of(tree)
    is_scripted = tree.xpath("//script[not(contains(@type, 'json'))]") or tree.xpath("//meta[@http-equiv='refresh']")
    make_as_printed(tree)
    ids = _heading_ids(tree)
    length = length_of(" ".join(tree.body.itertext()))
    if length < SHORT_PAGE:
        refuse_walls(tree, head.title)
    text = markdown_of(tree) if length < SHORT_PAGE else _article(tree)
    document = with_headings(head._replace(text=text))
    headings = [_anchored(heading, ids) for heading in document.headings]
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
    return Heading(heading.start, heading.title.removesuffix(" #").strip("¶§🔗 "), waiting.popleft() if waiting else "")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _article(tree: Any) -> str:
    """The page without its boilerplate, in words that can be quoted: no emphasis marks, escapes or source wrapping."""
    from lxml.html import tostring

    with warnings.catch_warnings(action="ignore"):  # urllib3 warns about SOCKS on import
        from trafilatura import extract

    strip_tags(tree, "b", "strong", "i", "em")
    for heading in list(tree.iter(*HEADING_TAGS)):
        for anchor in heading.xpath(".//a[not(@href) or starts-with(@href, '#')]"):
            anchor.drop_tag()  # trafilatura takes a heading that is all link for a menu
    if tree.xpath("//body/h2"):  # a page with no layout, in which trafilatura would keep only the paragraphs
        body = tree.body
        body.tag = "article"
        tree.append(tree.makeelement("body"))
        tree.body.append(body)
    code = {inner for element in tree.iter("pre", "code") for inner in element.iter()}
    for element in tree.iter():
        if element not in code:
            element.text = _unwrapped(element.text)
        if element.getparent() not in code:
            element.tail = _unwrapped(element.tail)
    text = extract(tostring(tree, encoding="unicode"), output_format="markdown", include_comments=False) or ""
    return _unescaped(printable(text))


def _unwrapped(run: str | None) -> str | None:
    return run and re.sub(r"\s+", " ", printable(run))


def _unescaped(markdown: str) -> str:
    """Without the backslashes that trafilatura adds, and with a blank line around each listing."""
    blocks = parse_blocks(markdown, front_matter=False, commonmark=True)
    changes = []
    for inline in inlines_in(blocks):
        opens_line = markdown[inline.start - 1 : inline.start] in ("", "\n")
        if inline.kind == "escape" and inline.label in "_*<>[]#~" and not (opens_line and inline.label == "#"):
            changes.append(Splice(inline.start, inline.end, inline.label))
    for block in walk(blocks):
        if block.kind == "code" and block.marker:
            changes.append(Splice(block.start, block.end, f"\n{block.text}\n"))
    return splice(markdown, changes)
