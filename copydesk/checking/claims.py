"""A claim as it is put before a judge, with its neighbours, and what a judge must be able to do."""

import re
from itertools import groupby
from typing import NamedTuple, Protocol

from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Section, Span, Verdict
from copydesk.sources.library import Library

SPANS_BEFORE = 4
LONGEST_NEIGHBOUR = 500  # characters
CAUSE = re.compile(
    r"\b(because|since|therefore|thus|hence|caus(e[sd]?|ing)|due to|owing to|thanks to|as a result"
    r"|(leads?|led) to|result(s|ed)? (in|from)|(is|was|that's) why)\b|, so\b"
    r"|因为|由于|因此|所以|导致|造成|使得|从而|原因",
    re.I,
)
MAKE_BELIEVE = re.compile(
    r"\b(if|suppose|imagine|say|assum(e|ing)|consider|picture|take|examples?|for instance|hypothetical|toy"
    r"|made[- ]up|invented|illustrat\w+)\b|假设|假如|如果|设想|想象|比如|例如|为例|例子|示例|虚构",
    re.I,
)
MADE_UP = re.compile(r"\b(suppose|imagine|hypothetical|made[- ]up|invented|illustrative)\b|假设|设想|虚构|示意", re.I)
READERS_SCENE = re.compile(r"You\b|你")  # "You start eight threads, and…"
LEANS_BACK = re.compile(r"\b(it|its|they|their|them|this|these|those|he|she|such)\b|^that\b|[它他她这该其此]", re.I)


class Case(NamedTuple):
    """A sentence, and what it is to be held against."""

    span: Span
    evidence: list[Receipt]
    header: str = ""  # of its table
    section: Section | None = None  # where it stands
    is_closed: bool = False  # nothing but `evidence` may be shown

    @property
    def claim(self) -> str:
        return claim_of(self.span)


class Judge(Protocol):
    def needs_translation(self, section: Section, library: Library) -> bool:
        """Whether sentences must be put into the sources' languages before their evidence can be found."""

    def gather(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        """The evidence for one sentence. `hints` are where it probably is."""

    def basis(self, case: Case) -> str:
        """The fingerprint of a case: while it stays the same, so does the verdict."""

    async def check(self, cases: list[Case], library: Library) -> list[Span]:
        """Copies of the sentences, in order, each with its verdict."""


def claim_of(span: Span) -> str:
    """The sentence as a reader sees it, without the marks of numbered references, which its keys list."""
    words = span.plain
    for key in span.keys:
        if key.startswith("["):
            words = words.replace(f" {key}", "").replace(key, "")
    return words


def ruled(span: Span, verdict: Verdict, evidence: list[Receipt], basis: str = "", reason: str = "") -> Span:
    """A copy of the sentence with a verdict, and nothing left of an earlier one."""
    copy = span.model_copy(update={"verdict": verdict, "receipts": [], "nearest": [], "basis": "", "reason": ""})
    if verdict == "supported":
        copy.receipts = evidence
        copy.basis = basis
    elif copy.fails:
        copy.nearest = evidence
        copy.reason = reason or "the sources do not say all of this"
    return copy


def linked_sources(span: Span, library: Library) -> list[str]:
    """The ids of the sources that the sentence itself links to or cites."""
    return [key for key in span.keys if key in library.sources]


def gives_a_cause(sentence: str) -> bool:
    return bool(CAUSE.search(sentence))


def is_labelled_as_made_up(case: Case) -> bool:
    """Whether the sentence, or one just before it, tells the reader that this is only an example."""
    return any(MAKE_BELIEVE.search(span.plain) for span in [*spans_before(case), case.span])


def may_carry_an_example(case: Case) -> bool:
    """Whether it is so labelled, sets a scene for the reader, or follows a made-up example in its section."""
    if is_labelled_as_made_up(case) or READERS_SCENE.match(case.claim):
        return True
    if case.section is None:
        return False
    earlier = case.section.spans[: _position(case.span, case.section)]
    return any(MADE_UP.search(span.plain) for span in earlier)


def antecedent(case: Case) -> str:
    """The sentence before, if this one takes its meaning from it."""
    before = spans_before(case)
    if before and LEANS_BACK.search(case.claim):
        return before[-1].plain
    return ""


def spans_before(case: Case) -> list[Span]:
    if case.section is None:
        return []
    at = _position(case.span, case.section)
    return case.section.spans[max(0, at - SPANS_BEFORE) : at]


def headings_over(case: Case) -> list[str]:
    """Its section's heading, and the nearest subheading above it."""
    if case.section is None:
        return []
    headings = [f"## {case.section.heading}"] if case.section.heading else []
    for span in reversed(case.section.spans[: _position(case.span, case.section)]):
        markdown = (span.lead + span.text).strip()
        if markdown.startswith("###"):
            return [*headings, markdown.partition("\n")[0]]
    return headings


def in_context(cases: list[Case], library: Library) -> str:
    """The draft around the cases, as a reader sees it, with [s1], [s2]… before the sentences to rule on."""
    numbered = {}
    for number, case in enumerate(cases, 1):
        numbered[id(case.span)] = f"[s{number}] {case.claim}{_asides(case, library)}"

    lines: list[str] = []
    for _, group in groupby(cases, key=lambda case: id(case.section)):
        neighbours = list(group)
        lines += headings_over(neighbours[0])
        for span in _spans_around(neighbours):
            if "\n\n" in span.lead:
                lines.append("")
            lines.append(numbered.get(id(span)) or _as_context(span))
    return "\n".join(lines).strip()


def _spans_around(cases: list[Case]) -> list[Span]:
    section = cases[0].section
    if section is None:
        return [case.span for case in cases]
    shown: set[int] = set()
    for case in cases:
        at = _position(case.span, section)
        shown.update(range(at - SPANS_BEFORE, at + 2))
    return [span for at, span in enumerate(section.spans) if at in shown and not _is_comment(span)]


def _is_comment(span: Span) -> bool:
    return span.literal and span.text.startswith("<!--")


def _as_context(span: Span) -> str:
    text = span.text if span.literal else span.plain
    if len(text) > LONGEST_NEIGHBOUR:
        text = text[:LONGEST_NEIGHBOUR] + "…"
    return text.replace("[s", "[ s")  # or it could pass for a sentence to rule on


def _asides(case: Case, library: Library) -> str:
    asides = ""
    if case.header:
        asides += f" (a row under: {case.header})"
    for source in linked_sources(case.span, library):
        asides += f" (cites: “{library.titles[source]}”)"
    return asides


def _position(span: Span, section: Section) -> int:
    return next(at for at, other in enumerate(section.spans) if other is span)
