"""Reads Markdown and MDX as typed, but without what the published page hides or strikes out."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

from copydesk.domain.evidence import heading_blocks, markdown_headings
from copydesk.markdown import Block, Inline, Splice, find_inlines, parse_blocks, splice, walk
from copydesk.markdown.inline import is_markup
from copydesk.sources.formats.document import Document, day_of, gap, spliced
from copydesk.sources.formats.notation import lowered, raised
from copydesk.sources.web.urls import web_url

LONGEST_TITLE = 200  # a longer heading is a paragraph with a rule right under it
STRUCK = re.compile(r"~~(?=[^\s~])[^~]++(?<!\s)~~")
STRUCK_TAGS = ("del", "s", "strike")
COMMENT_LABELS = ("//", "comment")  # [//]: # (a definition that is used as a comment)
HIDING = re.compile(r"""line-through|display: ?none|\shidden(?:[\s>]|="")""", re.I)
ATTRIBUTE = re.compile(r'\s(\w+)="([^"\n]+)"')
SHOWN_ATTRIBUTES = ("label", "title", "text")
SCRIPTS = {"sup": raised, "sub": lowered}

FRONT_MATTER_FIELD = re.compile(r"""^["']?[\w-]+["']? *[:=]""", re.M)
LONGEST_FRONT_MATTER = 20_000  # characters that are parsed


def read_markdown(text: str, is_mdx: bool = False) -> Document:
    blocks = parse_blocks(text)
    front_matter = blocks[0] if blocks and is_front_matter(blocks[0]) else None
    if blocks and blocks[0].kind == "front_matter" and not front_matter:
        blocks = parse_blocks(text, front_matter=False)
    document = with_headings(spliced(text, _unseen(text, blocks, is_mdx)))
    return described(document, front_matter) if front_matter else document


def read_mdx(text: str) -> Document:
    return read_markdown(text, is_mdx=True)


def with_headings(document: Document) -> Document:
    """Finds the headings in a text that is Markdown. Its title is a top-level one, or a lower one that opens it."""
    blocks = heading_blocks(document.text)
    headings = markdown_headings(blocks)
    titles = [
        heading.title
        for heading, block in zip(headings, blocks, strict=True)
        if (block.start == 0 or (block.level == 1 and block.start < 3000)) and len(heading.title) <= LONGEST_TITLE
    ]
    title = titles[0] if titles else ""
    if title.count('"') == 2 and title[0] == title[-1] == '"':  # as fastpages has them
        title = title[1:-1]
    return document._replace(title=document.title or title, headings=headings)


def is_front_matter(block: Block) -> bool:
    """Whether the block has fields. Prose between two rules looks like front matter, but has none."""
    return block.kind == "front_matter" and bool(FRONT_MATTER_FIELD.search(block.text))


def described(document: Document, front_matter: Block) -> Document:
    """Adds the title, author, date and address that the front matter gives."""
    fields = _front_matter_fields(front_matter.text)
    return document._replace(
        title=_field_text(fields.get("title")).replace("`", "") or document.title,
        author=_author_names(fields.get("author") or fields.get("authors") or fields.get("by")),
        date=day_of(_field_text(fields.get("date") or fields.get("pubdate"))),
        url=web_url(fields.get("canonical_url")) or web_url(fields.get("url")),
    )


def _unseen(text: str, blocks: list[Block], is_mdx: bool) -> Iterator[Splice]:
    """Yields a change for each part that the published page does not show as it is typed."""
    inlines = []
    for block in walk(blocks):
        if _is_unseen(block, is_mdx):
            yield Splice(block.start, block.end)
        for start, words in block.inline_texts:
            found = find_inlines(words)
            inlines += [(start, words, inline) for inline in found]
            yield from (gap(text, start + begin, start + end) for begin, end in _struck(words, found))
    yield from _tagged(text, inlines)
    is_raw = False  # between Liquid's `raw` and `endraw`, its tags are shown
    for start, words, inline in inlines:
        is_liquid = inline.text.startswith("{%")
        if is_liquid and inline.name == "endraw":
            is_raw = False
        is_jsx = is_mdx and inline.kind == "html" and is_markup(inline, words)
        label = _label_of(inline, words) if is_jsx else ""
        if label:
            yield Splice(start + inline.start, start + inline.end, label)
        elif inline.kind == "comment" or is_jsx or (is_liquid and not is_raw):
            yield gap(text, start + inline.start, start + inline.end)
        if is_liquid and inline.name == "raw":
            is_raw = True


def _label_of(tag: Inline, words: str) -> str:
    """What a component shows of its attributes: a tab's name, a badge's words, or all that describes a field."""
    is_alone = tag.text.endswith("/>")
    before = words[max(tag.start - 20, 0) : tag.start].rstrip(" ")
    is_around_a_phrase = not is_alone and before[-1:] not in ("", "\n", ">")  # as a tooltip is
    if not tag.name[:1].isupper() or is_around_a_phrase:
        return ""
    attributes = ATTRIBUTE.findall(tag.text)
    if tag.name.endswith("Field"):
        shown = [f"{name} {value}" for name, value in attributes]
    else:
        shown = [value for name, value in attributes if name in SHOWN_ATTRIBUTES]
    ending = " " if is_alone else ": "
    return ", ".join(shown) + ending if shown else ""


def _is_unseen(block: Block, is_mdx: bool) -> bool:
    if block.kind == "definition":
        return block.info.lower() in COMMENT_LABELS
    return block.kind in ("front_matter", "comment") or (is_mdx and block.kind == "statement")


def _struck(words: str, inlines: list[Inline]) -> list[tuple[int, int]]:
    """Finds each ~~struck~~ range. A tilde in code or in an address strikes nothing."""
    if "~~" not in words:
        return []
    masked = splice(words, [Splice(inline.start, inline.end, "x" * len(inline.text)) for inline in inlines])
    return [found.span() for found in STRUCK.finditer(masked)]


def _tagged(text: str, inlines: list[tuple[int, str, Inline]]) -> Iterator[Splice]:
    """Removes what stands in <del> and its like, and rewrites <sup> and <sub> as they are printed."""
    opened: dict[str, tuple[int, int]] = {}
    for offset, _, tag in inlines:
        name, start, end = tag.name.lower(), offset + tag.start, offset + tag.end
        if tag.kind != "html":
            continue
        if not tag.text.startswith("</"):
            opened[name] = start, end
        elif name in opened:
            opener_start, opener_end = opened.pop(name)
            if name in STRUCK_TAGS or HIDING.search(text, opener_start, opener_end):
                yield gap(text, opener_start, end)
            elif name in SCRIPTS and start - opener_end < 20:  # a longer one is small print
                yield Splice(opener_start, end, SCRIPTS[name](text[opener_end:start]))


def _front_matter_fields(front_matter: str) -> dict[str, Any]:
    body = "\n".join(front_matter[:LONGEST_FRONT_MATTER].split("\n")[1:-1])
    try:
        fields = tomllib.loads(body) if front_matter.startswith("+++") else yaml.load(body, yaml.BaseLoader)
        return {name.lower(): value for name, value in fields.items()}
    except (yaml.YAMLError, ValueError, AttributeError, RecursionError):  # broken front matter costs only the title
        return {}


def _field_text(value: Any) -> str:
    return "" if value is None or isinstance(value, list | dict) else str(value)


def _author_names(value: Any) -> str:
    people = value if isinstance(value, list) else [value]
    names = [_field_text(person.get("name") if isinstance(person, dict) else person) for person in people]
    return ", ".join(name for name in names if name)
