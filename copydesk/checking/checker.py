"""Checks one section: makes claims of its sentences, finds their evidence, and has the judge decide on them."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from copydesk.checking.claims import Claim, Decision, claims_in
from copydesk.checking.verdict_cache import VerdictCache
from copydesk.domain.evidence import Fact, Receipt
from copydesk.domain.post import Section
from copydesk.sources.library import Library

LINKED_PASSAGES = 4


class Judge(Protocol):
    """The model's part of a check. A strong model and the embedded one go about it differently."""

    def needs_translation(self, section: Section, library: Library) -> bool:
        """Whether the claims must be put into the sources' languages before their evidence can be found."""

    def find_evidence(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        """The evidence for one claim. `hints` are where it probably is."""

    def fingerprint(self, claim: Claim) -> str:
        """A digest of all that the claim's verdict rests on."""

    async def decide(self, claims: list[Claim], library: Library) -> list[Decision]:
        """A decision for each claim, in order."""


@dataclass
class SectionChecker:
    """Gives a section's sentences their verdicts. The FactChecker's stage runs it, through pipelines/verdicts.py."""

    judge: Judge
    library: Library
    cache: VerdictCache
    translate: Callable[[list[str]], Awaitable[list[str]]]  # turns sentences into queries in the sources' languages
    facts: Sequence[Fact] = ()

    async def check(self, section: Section, planned: Sequence[Fact] = ()) -> None:
        """Gives a verdict to each sentence that has none. `planned` are the facts that the section was written from."""
        await self._check_against_marked_sources(section)
        claims = self._open_claims(section)
        queries = [claim.text for claim in claims]
        if claims and self.judge.needs_translation(section, self.library):
            queries = await self.translate(queries)
        if any(span.cited for span in section.sentences):
            planned = ()  # what the Writer cited is a better guide

        for claim, query in zip(claims, queries, strict=True):
            claim.evidence = self.judge.find_evidence(self.library, query, self._hints(claim, query, planned))
        await self._decide(claims)

    async def check_against_receipts(self, section: Section) -> None:
        """Holds each sentence against the receipts that it already has, as a translation needs."""
        claims = self._open_claims(section)
        for claim in claims:
            claim.evidence = claim.span.receipts
            claim.may_search = False
        await self._decide(claims)

    async def _check_against_marked_sources(self, section: Section) -> None:
        """Tries the source whose mark the author typed before any other, so that it keeps the citation if it can."""
        if not any(span.marked_sources for span in section.spans):
            return
        claims = []
        for claim in self._open_claims(section):
            marked = [source for source in claim.span.marked_sources if source in self.library.sources]
            if marked:
                passages = self.library.search(claim.text, LINKED_PASSAGES, among=marked)
                sentences = [sentence for passage in passages for sentence in self.library.whole_sentences(passage)]
                claim.evidence = list(dict.fromkeys(claim.span.cited + sentences))
                claim.may_search = False
                claims.append(claim)
        await self._decide([claim for claim in claims if claim.evidence])
        for claim in claims:
            if claim.span.verdict == "unsupported":  # another source may back it
                claim.span.verdict = None

    def _open_claims(self, section: Section) -> list[Claim]:
        """Settles the sentences that need no judge, and returns the others that have no verdict."""
        claims = []
        for claim in claims_in(section):
            span = claim.span
            if span.is_vouched:
                Decision("vouched").apply_to(span)
            elif span.verdict is None and not self.library.sources:
                span.verdict = "unchecked"
            elif span.verdict is None:
                claims.append(claim)
        return claims

    def _hints(self, claim: Claim, query: str, planned: Sequence[Fact]) -> list[Receipt]:
        """Where the claim's evidence probably is: in what it cited or linked, or else in its section's facts."""
        span = claim.span
        hints = list(span.cited)
        cited_facts = [fact for fact in self.facts if fact.id in span.keys]
        for fact in cited_facts or planned:
            hints += fact.receipts
        hints += span.nearest + span.receipts
        linked = claim.linked_sources(self.library)
        if linked:
            hints += self.library.search(query, LINKED_PASSAGES, among=linked)
        return [hint for hint in hints if hint.source in self.library.sources]

    async def _decide(self, claims: list[Claim]) -> None:
        """Only the claims that have no earlier decision go to the judge."""
        fingerprints = {claim: self.judge.fingerprint(claim) for claim in claims}
        decisions = {}
        for claim in claims:
            earlier = self.cache.find(fingerprints[claim], claim.evidence)
            if earlier:
                decisions[claim] = earlier

        new_claims = [claim for claim in claims if claim not in decisions]
        if new_claims:
            decisions.update(zip(new_claims, await self.judge.decide(new_claims, self.library), strict=True))

        for claim, decision in decisions.items():
            decision.apply_to(claim.span)
            claim.span.fingerprint = self.cache.key_for(fingerprints[claim], decision.verdict)
