"""The smallest part of a post: a sentence, or a piece of code or markup."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from copydesk.domain.evidence import Receipt
from copydesk.domain.example import Example
from copydesk.domain.text import length_of, one_line
from copydesk.markdown import Inline, Splice, find_inlines, plain_text, splice

Verdict = Literal["supported", "unsupported", "contradicted", "not_a_claim", "unchecked", "vouched"]

ACCEPT_MARK = "<!-- copydesk: accept -->"


class Span(BaseModel):
    """A sentence, a table row or, when `literal`, code or markup that passes through untouched."""

    lead: str = ""  # the space and markup before it
    text: str
    literal: bool = False
    keys: list[str] = []  # what it cited when it was written: a hint for the checker, never a citation
    cited: list[Receipt] = []  # the passages that its keys named
    verdict: Verdict | None = None  # None until it is checked
    receipts: list[Receipt] = []  # only a supported sentence has any
    nearest: list[Receipt] = []  # what a failing one was held against
    reason: str = ""
    basis: str = ""  # of a supported sentence: stated, inferred or computed
    fingerprint: str = ""  # the digest of all that the verdict rests on
    example: Example | None = None  # only a code block has one
    pinned: bool = False  # the author's own words

    @property
    def fails(self) -> bool:
        if self.example:
            return self.example.status == "failed" and self.verdict != "vouched"
        return self.verdict in ("unsupported", "contradicted")

    @property
    def plain(self) -> str:
        """The words that a reader sees."""
        return one_line(plain_text(self.text))

    @property
    def length(self) -> int:
        return length_of(self.plain)

    @property
    def is_vouched(self) -> bool:
        """Whether the author has put the accept mark after these words."""
        words = self.text.rpartition("\n")[2] if self.literal else self.text  # code has it on the line below
        return without_accept_mark(words) != words

    def vouch(self) -> None:
        """The author answers for this sentence or example, until its words change."""
        if not self.is_vouched:
            last_line = self.text.rpartition("\n")[2]
            indent = last_line.removesuffix(last_line.lstrip("> "))
            self.text = self.text_with(f"\n{indent}{ACCEPT_MARK}" if self.literal else f" {ACCEPT_MARK}")
        self.verdict, self.pinned = "vouched", True
        self.receipts, self.nearest, self.reason, self.basis = [], [], "", ""

    def text_with(self, marks: str) -> str:
        """Its text and then `marks`, which in a table's row go inside the last cell."""
        is_row = not self.literal and self.text.endswith("|") and not self.text.endswith("\\|")
        words = self.text[:-1].rstrip() if is_row else self.text
        return words + marks + self.text[len(words) :]

    def reworded(self, text: str) -> "Span":
        """A verdict belongs to the words, so new words have none, and nobody has vouched for them."""
        nearest = self.receipts or self.nearest
        return Span(lead=self.lead, text=without_accept_mark(text), keys=self.keys, cited=self.cited, nearest=nearest)


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.lead + span.text for span in spans)


def is_accept_mark(inline: Inline) -> bool:
    return inline.kind == "comment" and "".join(inline.text.lower().split()) == ACCEPT_MARK.replace(" ", "")


def without_accept_mark(text: str) -> str:
    if "<!--" not in text:
        return text
    marks = filter(is_accept_mark, find_inlines(text))
    return splice(text, [Splice(len(text[: mark.start].rstrip()), mark.end) for mark in marks])
