"""Picks the fewest source sentences that together hold a claim's words, since a small judge can weigh only a few."""

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import Figure, names_in
from copydesk.domain.text import tokens_in
from copydesk.sources.terms import marks_of, terms_of

if TYPE_CHECKING:
    from copydesk.sources.library import Library

NEAR = 600  # characters
LEAST_GAIN = 0.12  # of the claim's weight, for any sentence after the first


class SentencePicker:
    """Chooses sentences for one claim greedily: each adds the most of the claim's words that are still missing."""

    def __init__(self, library: "Library", claim: str, hints: Sequence[Receipt]) -> None:
        self.library = library
        self.hints = hints
        self.wanted = marks_of(claim)
        self.uncovered = set(self.wanted)
        self.chosen: list[Receipt] = []

        self.candidates: dict[Receipt, frozenset[str]] = {}  # with the claim's words that each has
        for passage in [*hints, *library.search(claim, 8)]:
            for sentence in library.sentences(passage):
                self.candidates[sentence] = marks_of(sentence.prose) & self.wanted

        too_common = 3 + len(library.passages) / 20  # a name that is everywhere is none
        names = {term for term in _name_terms(claim) if library.frequency[term] <= too_common}
        self.particulars = names | _figures_among(self.wanted)

    def choose(self, limit: int) -> None:
        while len(self.chosen) < limit:
            useful = [sentence for sentence in self.candidates if self._adds_enough(sentence)]
            if not useful:
                return
            gains = {sentence: self._gain(sentence, self.uncovered, self.chosen) for sentence in useful}
            best = max(useful, key=gains.__getitem__)
            if self.chosen and gains[best] < LEAST_GAIN * self.library.weight(self.wanted):
                return
            self.chosen.append(best)
            self.uncovered -= self.candidates.pop(best)
            if self._is_rival(best):
                self.particulars = set()

    def dateline(self) -> list[Receipt]:
        """Finds the sentence that gives a year which is still missing, since a page often states its year only once."""
        years = _years_among(self.uncovered)
        if not years or not self.chosen:
            return []
        if any(_years_among(marks_of(sentence.prose)) for sentence in self.chosen):
            return []
        dated = []
        for passage in self.library.search(" ".join(years), 4, among=[self.chosen[0].source]):
            dated += [sentence for sentence in self.library.sentences(passage) if years <= marks_of(sentence.prose)]
        return sorted(dated, key=lambda sentence: len(sentence.quote))[:1]

    def runners_up(self, taken: list[Receipt], count: int) -> list[Receipt]:
        related = [sentence for sentence, shared in self.candidates.items() if shared]
        return sorted(related, key=lambda sentence: -self._gain(sentence, self.wanted, taken))[:count]

    def _gain(self, sentence: Receipt, terms: Set[str], taken: list[Receipt]) -> float:
        shared = self.candidates[sentence]
        if not shared & terms:
            return 0
        # The second term prefers a sentence that is about the claim to one that only has a missing word.
        worth = self.library.weight(shared & terms) + 0.2 * self.library.weight(shared)
        if _is_near(sentence, taken or self.hints):
            worth *= 1.3
        wordiness = max(1, tokens_in(sentence.quote) / 60) ** 0.5
        return worth / wordiness

    def _adds_enough(self, sentence: Receipt) -> bool:
        """A word or two in common is chance: such sentences could be stitched into support for anything."""
        new = self.candidates[sentence] & self.uncovered
        if not self.chosen or new & self.particulars:
            return True
        fewest = 2 if _is_near(sentence, self.chosen) else 3
        return len(new) >= fewest

    def _is_rival(self, sentence: Receipt) -> bool:
        """Whether it says nearly all that the claim says, but with another figure or name.

        Then the claim's own must not be fetched from elsewhere, where it is about something else.
        """
        own = _name_terms(sentence.prose) | _figures_among(marks_of(sentence.prose))
        kinds_offered = {_is_figure(term) for term in own - self.wanted}
        kinds_lacking = {_is_figure(term) for term in self.uncovered & self.particulars}
        if not kinds_offered & kinds_lacking:
            return False
        unsaid = self.library.weight(self.uncovered - self.particulars)
        return unsaid < 0.35 * self.library.weight(self.wanted - self.particulars)


def _is_near(sentence: Receipt, others: Sequence[Receipt]) -> bool:
    return any(other.source == sentence.source and abs(other.start - sentence.start) < NEAR for other in others)


def _name_terms(text: str) -> set[str]:
    return set(terms_of(" ".join(names_in(text))))


def _is_figure(term: str) -> bool:
    return term[0].isdigit()


def _figures_among(terms: Set[str]) -> set[str]:
    return {term for term in terms if _is_figure(term)}


def _years_among(terms: Set[str]) -> set[str]:
    return {term for term in terms if Figure(term).kind == "year"}
