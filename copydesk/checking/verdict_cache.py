"""Verdicts from an earlier check, which stand while a sentence and its evidence are unchanged."""

from collections.abc import Iterable

from copydesk.checking.claims import Case, antecedent, headings_over
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Span
from copydesk.domain.text import digest, sentence_ranges
from copydesk.sources.library import Library
from copydesk.sources.terms import terms_of


def substance_of(case: Case) -> tuple[object, ...]:
    """What a strong judge's verdict rests on: the claim in its setting, and the source sentences that bear on it."""
    words = set(terms_of(case.claim))
    bearing = []
    for passage in case.evidence:
        sentences = [passage.quote[start:end] for start, end in sentence_ranges(passage.quote)]
        bearing += [sentence for sentence in sentences if not words.isdisjoint(terms_of(sentence))]
    claim = headings_over(case), case.header, antecedent(case), case.span.text
    what_it_cites = bearing[:1] if case.span.keys else None  # a cited source's passages come first
    return claim, what_it_cites, sorted(bearing)


class Precedents:
    def __init__(self, sentences: Iterable[Span], library: Library) -> None:
        self._library = library
        self._known = {span.fingerprint: span for span in sentences if span.verdict}

    def fingerprint(self, of_case: str, verdict: Span) -> str:
        """What a verdict is filed under. That no source says a thing holds only while no source changes."""
        if verdict.verdict == "unsupported":
            return self._with_all_sources(of_case)
        return of_case

    def find(self, of_case: str, evidence: list[Receipt]) -> Span | None:
        """The earlier verdict, with its quotes where they stand now; None if one of them is gone."""
        earlier = self._known.get(of_case) or self._known.get(self._with_all_sources(of_case))
        if earlier is None:
            return None
        try:
            receipts = [self._relocate(receipt, evidence) for receipt in earlier.receipts]
            nearest = [self._relocate(receipt, evidence) for receipt in earlier.nearest]
        except LookupError:
            return None
        verdict = "unsupported" if earlier.verdict == "unchecked" else earlier.verdict  # it was only excused
        return earlier.model_copy(update={"verdict": verdict, "receipts": receipts, "nearest": nearest})

    def _with_all_sources(self, of_case: str) -> str:
        return digest(of_case, sorted(self._library.sources))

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
