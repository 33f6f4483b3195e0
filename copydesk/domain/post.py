"""A post as data. Joining the `lead` and `text` of a section's spans gives back its Markdown."""

import re
from collections import Counter
from typing import Literal

from pydantic import BaseModel

from copydesk.domain.evidence import Receipt
from copydesk.domain.example import Example
from copydesk.domain.text import length_of, one_line

Verdict = Literal["supported", "unsupported", "contradicted", "not_a_claim", "unchecked", "vouched"]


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
        return self.verdict in ("unsupported", "contradicted")

    @property
    def plain(self) -> str:
        """The words that a reader sees."""
        text = re.sub(r"!?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])", r"\1", self.text)
        return one_line(
            re.sub(
                r"\n\s*>|</?(?:p|b|i|em|strong|a|div|span|br|[A-Z][a-z]+)\b[^<>`]*>(?!`)|\*\*|`|\{%.*?%\}|\[\^[^\]]*\]",
                "",
                text,
            )
        )

    @property
    def length(self) -> int:
        return length_of(self.plain)

    def reworded(self, text: str) -> "Span":
        """A verdict belongs to the words, so new words have none."""
        return Span(lead=self.lead, text=text, keys=self.keys, cited=self.cited, nearest=self.receipts or self.nearest)


class Section(BaseModel):
    heading: str = ""  # empty for the text before the first heading
    spans: list[Span] = []
    plan: str = ""  # the digest of the outline entry that it was written from

    @property
    def sentences(self) -> list[Span]:
        return [span for span in self.spans if not span.literal]

    @property
    def length(self) -> int:
        return sum(span.length for span in self.sentences)

    @property
    def text(self) -> str:
        return "".join(span.lead + span.text for span in self.spans)

    def header_of(self, span: Span) -> str:
        """The header of the table that `span` is a row of, if it is one."""
        above = self.spans[: next(at for at, other in enumerate(self.spans) if other is span)]
        lines = next((other.text.split("\n") for other in reversed(above) if other.literal), [])
        return lines[-2] if "|" in span.text and len(lines) > 1 and re.fullmatch(r"[-|: ]+", lines[-1]) else ""

    def add(self, span: Span, near: int) -> None:
        """Puts `span` in a paragraph of its own, at the first break from position `near` on."""
        breaks = [i for i, other in enumerate(self.spans) if i >= near and (i == 0 or "\n\n" in other.lead)]
        at = breaks[0] if breaks else len(self.spans)
        if at == 0 and self.spans:
            self.spans[0].lead = "\n\n" + self.spans[0].lead
        self.spans.insert(
            at, span.model_copy(update={"lead": "\n\n" * (at > 0) + span.lead.strip() + " " * bool(span.lead.strip())})
        )

    def replace(self, old: list[Span], new: list[Span]) -> None:
        at = next(i for i, span in enumerate(self.spans) if span is old[0])
        self.spans[at : at + len(old)] = new

    def cut(self, span: Span) -> None:
        at = next(i for i, other in enumerate(self.spans) if other is span)
        del self.spans[at]
        if at == len(self.spans):
            return
        after = self.spans[at]
        if "\n" not in after.lead:  # it now opens the paragraph or item
            after.lead = span.lead
        elif at == 0 or "\n\n" in span.lead:
            after.lead = "\n\n" * (at > 0) + after.lead.lstrip("\n")


class Post(BaseModel):
    title: str
    sections: list[Section]  # [0] is the text before the first heading, so section N is sections[N]
    front_matter: str = ""
    title_pinned: bool = False
    references: dict[str, str] = {}  # the author's rewordings, by source id, and "heading"
    afterword: str = ""  # what the author added below the references
    citation_style: Literal["places", "sources"] = "places"  # "sources": a mark on each sentence, as in format 1

    @property
    def sentences(self) -> list[Span]:
        return [span for section in self.sections for span in section.sentences]

    @property
    def failing(self) -> list[Span]:
        return [span for span in self.sentences if span.fails]

    @property
    def length(self) -> int:
        return sum(section.length for section in self.sections)

    @property
    def tally(self) -> Counter[str]:
        return Counter(span.verdict or "unchecked" for span in self.sentences)

    @property
    def numbers(self) -> dict[str, int]:
        """The citation number of each cited source, in order of first use."""
        cited = dict.fromkeys(receipt.source for span in self.sentences for receipt in span.receipts)
        return {source: number for number, source in enumerate(cited, 1)}
