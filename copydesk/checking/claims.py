"""A claim is a sentence under check, with its place in the draft. A decision is what the check makes of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import figures_in
from copydesk.domain.post import Section, Span, Verdict
from copydesk.sources.library import Library

SPANS_BEFORE = 4  # that the judge is shown before a claim
SPANS_BEFORE_A_FIGURE = 16  # since the figure may belong to an example that began well above it
LONGEST_NEIGHBOUR = 500  # characters
LONGEST_CODE = 3000
CLAIM_NUMBER = re.compile(r"\[(s\d+)\]")


@dataclass(eq=False)
class Claim:
    span: Span
    section: Section
    position: int  # among the section's spans
    headings: list[str]  # the section's heading, and the nearest subheading above the sentence
    evidence: list[Receipt] = field(default_factory=list)  # the passages that may settle it, most needed first
    may_search: bool = True  # if not, the judge is shown nothing but `evidence`

    @cached_property
    def text(self) -> str:
        """The sentence as a reader sees it, without the marks of numbered references, which its keys list."""
        words = self.span.plain
        for key in self.span.keys:
            if key.startswith("["):
                words = words.replace(f" {key}", "").replace(key, "")
        return words

    @cached_property
    def table_header(self) -> str:
        """The header of the table that the claim is a row of, if it is one."""
        return self.section.header_of(self.span) if "|" in self.span.text else ""

    @cached_property
    def has_figure(self) -> bool:
        return bool(figures_in(self.text, small_words=False))

    def spans_before(self, count: int) -> list[Span]:
        return self.section.spans[max(0, self.position - count) : self.position]

    def linked_sources(self, library: Library) -> list[str]:
        """The ids of the sources that the sentence itself links to."""
        return [key for key in self.span.keys if key in library.sources]


class Decision(NamedTuple):
    verdict: Verdict
    evidence: Sequence[Receipt] = ()  # what backs a supported sentence, or what a failing one was held against
    basis: str = ""  # of a supported sentence: stated, inferred or computed
    reason: str = ""  # why a sentence fails

    def apply_to(self, span: Span) -> None:
        """This is where a sentence gets its receipts. Nothing is left of an earlier verdict.

        `render_post` (citations/rendering.py) makes footnotes of those that are worth citing.
        """
        span.verdict = self.verdict
        span.receipts, span.nearest, span.basis, span.reason = [], [], "", ""
        if self.verdict == "supported":
            span.receipts = list(self.evidence)
            span.basis = self.basis
        elif span.fails:
            span.nearest = list(self.evidence)
            span.reason = self.reason or "the sources do not say all of this"


def claims_in(section: Section) -> Iterator[Claim]:
    """A claim for each sentence."""
    heading = [f"## {section.heading}"] if section.heading else []
    subheading: list[str] = []
    for position, span in enumerate(section.spans):
        if not span.literal:
            yield Claim(span, section, position, heading + subheading)
        markdown = (span.lead + span.text).strip()
        if markdown.startswith("###"):
            subheading = [markdown.partition("\n")[0]]


def draft_around(claims: list[Claim], library: Library) -> str:
    """The draft as a reader sees it around the claims, with [s1], [s2]… before the claims themselves."""
    numbered = {}
    for number, claim in enumerate(claims, 1):
        numbered[id(claim.span)] = f"[s{number}] {claim.text}{_asides(claim, library)}"

    lines: list[str] = []
    for _, group in groupby(claims, key=lambda claim: id(claim.section)):
        neighbours = list(group)
        lines += neighbours[0].headings
        for span in _spans_around(neighbours):
            if "\n\n" in span.lead:
                lines.append("")
            lines.append(numbered.get(id(span)) or _as_context(span))
    return "\n".join(lines).strip()


def _asides(claim: Claim, library: Library) -> str:
    asides = ""
    if claim.table_header:
        asides += f" (a row under: {claim.table_header})"
    for source in claim.linked_sources(library):
        asides += f" (cites: “{library.titles[source]}”)"
    return asides


def _spans_around(claims: list[Claim]) -> list[Span]:
    """The claims, which are of one section, with some spans before each and one after."""
    spans = claims[0].section.spans
    positions: set[int] = set()
    for claim in claims:
        before = SPANS_BEFORE_A_FIGURE if claim.has_figure else SPANS_BEFORE
        positions.update(range(max(0, claim.position - before), min(claim.position + 2, len(spans))))
    return [spans[position] for position in sorted(positions) if not _is_comment(spans[position])]


def _is_comment(span: Span) -> bool:
    return span.literal and span.text.startswith("<!--")


def _as_context(span: Span) -> str:
    text, longest = (span.text, LONGEST_CODE) if span.literal else (span.plain, LONGEST_NEIGHBOUR)
    if len(text) > longest:
        text = text[:longest] + "…"
    return CLAIM_NUMBER.sub(r"[ \1]", text)  # or it could pass for a claim to rule on
