"""One block of a document."""

import re
from dataclasses import dataclass, field
from typing import Literal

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


@dataclass
class Block:
    """`text` is the document's `[start:end]`: whole lines, so with the marks of any list or quote around it."""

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
        """Its own runs of inline Markdown, each with its offset. No code span or link reaches out of one."""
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
