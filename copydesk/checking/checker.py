"""Checks one section: finds its open claims, gathers their evidence, and asks the judge."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from copydesk.checking.claims import Case, Judge, claim_of, linked_sources, ruled
from copydesk.checking.verdict_cache import Precedents
from copydesk.domain.evidence import Fact, Receipt
from copydesk.domain.post import Section, Span
from copydesk.sources.library import Library

LINKED_PASSAGES = 4


@dataclass
class SectionChecker:
    judge: Judge
    library: Library
    precedents: Precedents
    translate: Callable[[list[str]], Awaitable[list[str]]]  # sentences into queries in the sources' languages
    facts: Sequence[Fact] = ()

    async def check(self, section: Section, planned: Sequence[Fact] = ()) -> None:
        """Searches the sources for each sentence. `planned` are the facts that the section was written from."""
        spans = self._open_claims(section)
        queries = [claim_of(span) for span in spans]
        if spans and self.judge.needs_translation(section, self.library):
            queries = await self.translate(queries)
        if any(span.cited for span in section.sentences):
            planned = ()  # the Writer's own pointers are better

        cases = []
        for span, query in zip(spans, queries, strict=True):
            evidence = self.judge.gather(self.library, query, self._hints(span, query, planned))
            cases.append(Case(span, evidence, section.header_of(span), section))
        await self._decide(cases)

    async def check_against_receipts(self, section: Section) -> None:
        """Holds each sentence against the receipts that it has, and nothing else."""
        spans = self._open_claims(section)
        cases = [Case(span, span.receipts, section.header_of(span), section, is_closed=True) for span in spans]
        await self._decide(cases)

    def _open_claims(self, section: Section) -> list[Span]:
        """Settles the sentences that need no judge, and returns the others that have no verdict."""
        claims = []
        for span in section.sentences:
            if span.is_vouched:
                _give_verdict(span, ruled(span, "vouched", []))
            elif span.verdict is None and not self.library.sources:
                span.verdict = "unchecked"
            elif span.verdict is None:
                claims.append(span)
        return claims

    def _hints(self, span: Span, query: str, planned: Sequence[Fact]) -> list[Receipt]:
        """Where its evidence probably is: in what it cited or linked, or else in its section's facts."""
        hints = list(span.cited)
        keyed = [fact for fact in self.facts if fact.id in span.keys]
        for fact in keyed or planned:
            hints += fact.receipts
        hints += span.nearest + span.receipts
        linked = linked_sources(span, self.library)
        if linked:
            hints += self.library.search(query, LINKED_PASSAGES, among=linked)
        return [hint for hint in hints if hint.source in self.library.sources]

    async def _decide(self, cases: list[Case]) -> None:
        new_cases = []
        for case in cases:
            earlier = self.precedents.find(self.judge.basis(case), case.evidence)
            if earlier:
                _give_verdict(case.span, earlier)
            else:
                new_cases.append(case)
        if not new_cases:
            return
        for case, judged in zip(new_cases, await self.judge.check(new_cases, self.library), strict=True):
            judged.fingerprint = self.precedents.fingerprint(self.judge.basis(case), judged)
            _give_verdict(case.span, judged)


def _give_verdict(span: Span, judged: Span) -> None:
    """A judge rules on a copy. Here the sentence in the post gets its receipts."""
    span.verdict = judged.verdict
    span.basis = judged.basis
    span.reason = judged.reason
    span.receipts = judged.receipts
    span.nearest = judged.nearest
    span.fingerprint = judged.fingerprint
