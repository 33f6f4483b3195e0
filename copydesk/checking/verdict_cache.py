"""Verdicts from an earlier check, which stand while a sentence and its evidence are unchanged."""

import re
from collections.abc import Iterable
from functools import cached_property

from copydesk.checking.claims import Claim, Decision
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Span, Verdict
from copydesk.domain.text import digest, sentence_ranges
from copydesk.sources.library import Library
from copydesk.sources.terms import terms_of

PRONOUN = re.compile(r"\b(it|its|they|their|them|this|these|those|he|she|such)\b|^that\b|[它他她这该其此]", re.I)


def grounds_of(claim: Claim) -> tuple[object, ...]:
    """What a strong judge's verdict rests on: the claim in its place, and the source sentences that bear on it."""
    words = set(terms_of(claim.text))
    bearing = []
    for passage in claim.evidence:
        sentences = [passage.quote[start:end] for start, end in sentence_ranges(passage.quote)]
        bearing += [sentence for sentence in sentences if not words.isdisjoint(terms_of(sentence))]
    referred_to = [span.plain for span in claim.spans_before(1)] if PRONOUN.search(claim.text) else []
    what_it_cites = bearing[:1] if claim.span.keys else None  # a cited source's passages come first
    return claim.headings, claim.table_header, referred_to, claim.span.text, what_it_cites, sorted(bearing)


class VerdictCache:
    def __init__(self, sentences: Iterable[Span], library: Library) -> None:
        self._library = library
        self._known = {span.fingerprint: span for span in sentences if span.verdict != "unchecked"}

    def key_for(self, fingerprint: str, verdict: Verdict) -> str:
        """What a verdict is filed under. That no source says a thing holds only while no source changes."""
        return digest(fingerprint, self._all_sources) if verdict == "unsupported" else fingerprint

    def find(self, fingerprint: str, evidence: list[Receipt]) -> Decision | None:
        """The earlier decision, with its quotes where they stand now. None if one of them is gone."""
        earlier = self._known.get(fingerprint) or self._known.get(self.key_for(fingerprint, "unsupported"))
        if earlier is None or earlier.verdict is None:
            return None
        try:
            quotes = [self._relocate(receipt, evidence) for receipt in earlier.receipts or earlier.nearest]
        except LookupError:
            return None
        return Decision(earlier.verdict, quotes, earlier.basis, earlier.reason)

    @cached_property
    def _all_sources(self) -> list[str]:
        return sorted(self._library.sources)

    def _relocate(self, receipt: Receipt, evidence: list[Receipt]) -> Receipt:
        """A source that was edited has a new id and new offsets."""
        sources = self._library.sources
        if receipt.source in sources and sources[receipt.source].text[receipt.start : receipt.end] == receipt.quote:
            return sources[receipt.source].receipt(receipt.start, receipt.end)
        likely_places = [(sources[passage.source], passage.start, passage.end) for passage in evidence]
        whole_sources = [(source, 0, len(source.text)) for source in sources.values()]
        for source, start, end in likely_places + whole_sources:
            at = source.text.find(receipt.quote, start, end)
            if at >= 0:
                return source.receipt(at, at + len(receipt.quote))
        raise LookupError(receipt.quote)
