"""A document as a tree of blocks, each with its exact source text and offsets."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from textwrap import dedent
from typing import Literal

from markdown_it.token import Token

from copydesk.markdown.inline import Inline, find_inlines
from copydesk.markdown.parser import COMMONMARK, EXTENDED

BlockKind = Literal[
    "front_matter",
    "heading",
    "paragraph",
    "list",
    "item",
    "quote",
    "table",
    "header",  # of a table, without the line of dashes
    "row",
    "code",  # fenced or indented
    "maths",
    "footnote",  # [^label]: text
    "definition",  # [label]: address
    "admonition",  # `!!! note`, `:::note` or `=== "Tab"`
    "rule",
    "comment",
    "html",  # <script>, <pre> and others whose inside is not Markdown
    "shortcode",  # `highlight` and others whose inside is not Markdown
    "markup",  # a line of nothing but tags or shortcodes
    "element",  # all from an opening tag or shortcode to its closing one
    "statement",  # MDX's import or export
]
CELL = re.compile(r"(?:\\\||[^|])+")

KINDS: dict[str, BlockKind] = {
    "front_matter": "front_matter",
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "blockquote_open": "quote",
    "table_open": "table",
    "tr_open": "row",
    "fence": "code",
    "code_block": "code",
    "math_block": "maths",
    "math_block_label": "maths",
    "maths": "maths",
    "footnote_reference_open": "footnote",
    "definition": "definition",
    "admonition_open": "admonition",
    "container_any_open": "admonition",
    "hr": "rule",
    "comment": "comment",
    "html": "html",
    "shortcode": "shortcode",
    "markup": "markup",
    "statement": "statement",
}
HIGHLIGHT = re.compile(r"""[{<%-]++ *highlight\s++["']?(?P<language>[\w+#-]*)[^\n]*\n(?P<code>.*\n)[^\n]*""", re.S)


@dataclass
class Block:
    """One block of a document.

    `text` is the document's `[start:end]`. It is whole lines, so it has the marks of any list or quote around it.
    """

    kind: BlockKind
    start: int
    end: int
    text: str
    line: int  # counted from 1
    children: list["Block"] = field(default_factory=list)
    level: int = 0  # of a heading
    marker: str = ""  # a fence's backticks, an item's bullet, a heading's hashes
    info: str = ""  # what follows a fence, an item's number, the label of a footnote or definition
    content: str = ""  # the words of a paragraph, heading, row or footnote; the code; a definition's address
    content_start: int | None = None  # where `content` stands in the document, if it is inline Markdown

    @property
    def inline_texts(self) -> list[tuple[int, str]]:
        """The runs of inline Markdown in this block, each with its offset. No code span or link reaches out of one."""
        if self.content_start is None:
            return []
        if self.kind in ("header", "row"):
            return [(self.content_start + cell.start(), cell[0]) for cell in CELL.finditer(self.content)]
        return [(self.content_start, self.content)]

    @property
    def is_listing(self) -> bool:
        """Whether its `content` is code: in a fence, indented, or in a `highlight` shortcode."""
        return self.kind == "code" or (self.kind == "shortcode" and bool(self.content))

    @property
    def is_unclosed(self) -> bool:
        """Whether it is a fence that nothing closes."""
        if self.kind != "code" or not self.marker:
            return False
        _, line_end, last_line = self.text.rpartition("\n")
        fence = last_line.lstrip("> \t")
        return not (line_end and fence.startswith(self.marker) and not fence.strip(self.marker[0]))


def parse_blocks(markdown: str, front_matter: bool = True, commonmark: bool = False) -> list[Block]:
    """The top-level blocks of `markdown`. Only white space lies between them.

    For a part of a document, turn `front_matter` off. With `commonmark`, tables are the only extension.
    """
    # Same length, same lines: the parser's line numbers must hold for the text as it was given.
    readable = markdown.replace("\r", " ")
    if readable.startswith("\ufeff"):
        readable = readable[1:]
    parser = COMMONMARK if commonmark else EXTENDED
    tokens = parser.parse(readable, {"front_matter": front_matter})
    blocks = _Builder(markdown).build(tokens)
    return blocks if commonmark else _group_elements(blocks, markdown)


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Each block, and then all that is inside it."""
    for block in blocks:
        yield block
        yield from walk(block.children)


def inlines_in(blocks: Iterable[Block]) -> Iterator[Inline]:
    """The inlines of every paragraph, heading, table cell and line of markup, with offsets in the document."""
    for block in walk(blocks):
        for start, text in block.inline_texts:
            for inline in find_inlines(text):
                yield replace(inline, start=start + inline.start, end=start + inline.end)


class _Builder:
    """Turns markdown-it's flat list of tokens into a tree of blocks."""

    def __init__(self, markdown: str) -> None:
        self.markdown = markdown
        self.lines = markdown.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        if markdown.startswith("\ufeff"):
            self.lines[0], self.starts[0] = self.lines[0][1:], 1

    def build(self, tokens: list[Token]) -> list[Block]:
        top: list[Block] = []
        parents = [top]  # the children of each token that is open
        for at, token in enumerate(tokens):
            if token.nesting < 0:
                parents.pop()
                continue
            block = self.block(token, tokens[min(at + 1, len(tokens) - 1)])
            if block:
                parents[-1].append(block)
            if token.nesting > 0:
                parents.append(block.children if block else parents[-1])
        return top

    def block(self, token: Token, inner: Token) -> Block | None:
        if token.type not in KINDS or not token.map:
            return None
        first, after = token.map[0], min(token.map[1], len(self.lines))
        if token.type == "container_any_open" and after < len(self.lines) and ":::" in self.lines[after]:
            after += 1  # the plugin leaves the closing line out
        start = self.starts[first]
        text = self.markdown[start : self.starts[after]].rstrip()
        if not text:
            return None
        block = Block(KINDS[token.type], start, start + len(text), text, line=first + 1, marker=token.markup)
        self.describe(block, token, inner)
        return block

    def describe(self, block: Block, token: Token, inner: Token) -> None:
        if block.kind == "heading":
            block.level = int(token.tag[1])
            _find_heading_words(block, inner.content)
        elif block.kind == "paragraph":
            _find_words(block, inner.content, block.text)
        elif block.kind == "markup":
            _find_words(block, token.content, block.text)
        elif block.kind == "row":
            block.content = block.text.lstrip("> \t")
            block.content_start = block.end - len(block.content)
            if inner.type == "th_open":
                block.kind = "header"
        elif block.kind == "code":
            block.info, block.content = token.info.strip(), token.content
        elif block.kind == "shortcode":
            _find_highlighted_code(block)
        elif block.kind == "footnote":
            block.info, block.content = token.meta["label"], block.text.partition("]:")[2].strip()
        elif block.kind == "definition":
            block.info, block.content = token.meta["label"], token.meta["url"]
        elif block.kind in ("item", "admonition"):
            block.info = token.info.strip()


def _find_words(block: Block, parsed: str, source: str) -> None:
    """The parser's text lacks the marks of the lists and quotes around it, but its lines end as the source's do."""
    first_line = source.partition("\n")[0].rstrip()
    skipped = len(first_line) - len(parsed.partition("\n")[0].strip())
    block.content_start = block.start + max(skipped, 0)
    block.content = source[max(skipped, 0) :].rstrip()


def _find_heading_words(block: Block, parsed: str) -> None:
    if not block.marker.startswith("#"):
        return _find_words(block, parsed, block.text.rpartition("\n")[0])
    after_hashes = block.text.index(block.marker) + len(block.marker)
    skipped = len(block.text) - len(block.text[after_hashes:].lstrip())
    block.content_start = block.start + skipped
    block.content = block.text[skipped : skipped + len(parsed.strip())]


def _find_highlighted_code(block: Block) -> None:
    """Hugo and Jekyll have a shortcode that does what a fence does."""
    found = HIGHLIGHT.fullmatch(block.text.lstrip())
    if found:
        block.info, block.content = found["language"], dedent(found["code"])


def _group_elements(blocks: list[Block], markdown: str) -> list[Block]:
    """Makes one block of all that lies between `<details>` and `</details>`, or between a shortcode and its end."""
    closed_at = _closing_blocks(blocks)
    grouped = []
    at = 0
    while at < len(blocks):
        last = closed_at.get(at, at)
        if last == at:
            grouped.append(blocks[at])
        else:
            start, end = blocks[at].start, blocks[last].end
            grouped.append(Block("element", start, end, markdown[start:end], blocks[at].line, blocks[at : last + 1]))
        at = last + 1
    return grouped


def _closing_blocks(blocks: list[Block]) -> dict[int, int]:
    """Maps the position of each block that opens an element to that of the block which closes it."""
    closed_at = {}
    opened_at: dict[str, list[int]] = defaultdict(list)
    for at, block in enumerate(blocks):
        if block.kind == "heading" and block.level <= 2:  # a <div> around a whole post must not hide its sections
            opened_at.clear()
        if block.kind not in ("markup", "paragraph"):
            continue
        for tag in find_inlines(block.content):
            closed = _name_closed_by(tag)
            if opened_at[closed]:
                closed_at[opened_at[closed].pop()] = at
            elif not closed and _is_opener(tag, block):
                opened_at[tag.name].append(at)
    return closed_at


def _is_opener(tag: Inline, block: Block) -> bool:
    is_tag = tag.kind in ("html", "shortcode") and bool(tag.name) and not tag.text.endswith("/>")
    return is_tag and block.content.startswith(("<", "{"))


def _name_closed_by(tag: Inline) -> str:
    if tag.kind == "html" and tag.text.startswith("</"):
        return tag.name
    if tag.kind == "shortcode" and tag.name.startswith(("/", "end")):
        return tag.name.removeprefix("end").removeprefix("/")
    return ""
