"""What is put before a judge, and what a judge must be able to do."""

from typing import NamedTuple, Protocol

from copydesk.domain.evidence import Receipt
from copydesk.domain.section import Section
from copydesk.domain.span import Span, Verdict
from copydesk.sources.library import Library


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
