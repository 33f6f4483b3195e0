"""Web pages: the article, without menus and hidden elements."""

from collections import defaultdict, deque
from typing import Any

from copydesk.domain.evidence import Heading
from copydesk.domain.text import length_of
from copydesk.sources.formats.article import HEADING_TAGS, article_of, letters_of
from copydesk.sources.formats.document import Document, text_of
from copydesk.sources.formats.html_head import head_of
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.formats.markup import make_as_printed, markdown_of, tree_of
from copydesk.sources.formats.walls import refuse_walls

SHORT_PAGE = 150  # words; a web page this short may be a wall, and is too short for trafilatura to judge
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
    text = markdown_of(tree if length < SHORT_PAGE else article_of(tree))
    document = with_headings(head._replace(text=text))
    headings = [_anchored(heading, ids) for heading in document.headings if letters_of(heading.title) in ids]
    return document._replace(headings=headings, is_shell=bool(is_scripted) and length < SHORT_PAGE / 5)


def _heading_ids(tree: Any) -> dict[str, deque[str]]:
    """By the heading's letters, in the page's order."""
    ids: dict[str, deque[str]] = defaultdict(deque)
    for heading in tree.iter(*HEADING_TAGS):
        found = [heading.xpath(f"string({path})") for path in IDS]
        ids[letters_of(heading.text_content())].append(next(filter(None, found), ""))
    return ids


def _anchored(heading: Heading, ids: dict[str, deque[str]]) -> Heading:
    waiting = ids[letters_of(heading.title)]
    return Heading(heading.start, heading.title, waiting.popleft() if waiting else "")
