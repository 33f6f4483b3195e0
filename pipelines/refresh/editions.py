"""Two editions of one source, and where a quote from the old one stands in the new."""

import re
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix

from copydesk.domain.evidence import Receipt, Source
from copydesk.sources.library import Library

CONTEXT = 200  # characters on each side, which tell apart the places that have one quote
PASSAGES_SEARCHED = 4
MOST_REWORDINGS = 2
RELATED = 0.2  # the share of a quote's words that its rewording still has
WORD_CHARACTER = "[A-Za-z0-9]"


@dataclass
class Editions:
    old: Source
    new: Source

    def moved(self, receipt: Receipt) -> Receipt | None:
        """The same words in the new edition, however its lines are wrapped. None if they are gone."""
        places = list(_pattern_for(receipt.quote).finditer(self.new.text))
        if not places:
            return None
        best = max(places, key=lambda place: self._shared_context(receipt, place))
        return self.new.receipt(*best.span())

    def successors(self, lost: Receipt, library: Library) -> list[Receipt]:
        """What stands in place of a quote that is gone: its sentences that stayed, and new ones that are like it."""
        sentences = []
        for passage in library.search(lost.prose, PASSAGES_SEARCHED, among=[self.new.id]):
            sentences += library.whole_sentences(passage)
        sentences = list(dict.fromkeys(sentences))
        stayed = [sentence for sentence in sentences if _squeezed(sentence.quote) in _squeezed(lost.quote)]
        added = [sentence for sentence in sentences if self.is_new(sentence)]
        related = [sentence for sentence in added if _likeness(lost, sentence, library) >= RELATED]
        related.sort(key=lambda sentence: -_likeness(lost, sentence, library))
        return sorted(stayed + related[:MOST_REWORDINGS], key=lambda sentence: sentence.start)

    def is_new(self, receipt: Receipt) -> bool:
        return receipt.source == self.new.id and _squeezed(receipt.quote) not in self._old_words

    @cached_property
    def _old_words(self) -> str:
        return _squeezed(self.old.text)

    def _shared_context(self, receipt: Receipt, place: re.Match[str]) -> int:
        old, new = self.old.text, self.new.text
        before = [text[max(0, at - CONTEXT) : at][::-1] for text, at in ((old, receipt.start), (new, place.start()))]
        after = [text[at : at + CONTEXT] for text, at in ((old, receipt.end), (new, place.end()))]
        return len(commonprefix(before)) + len(commonprefix(after))


def _pattern_for(quote: str) -> re.Pattern[str]:
    """It ends where a word does, so that "port 74" is not found in "port 7411"."""
    words = r"\s+".join(map(re.escape, quote.split()))
    inside_a_word = f"(?<={WORD_CHARACTER}){WORD_CHARACTER}"
    return re.compile(f"(?!{inside_a_word}){words}(?!{inside_a_word})")


def _likeness(lost: Receipt, sentence: Receipt, library: Library) -> float:
    """Either way round, since a quote may be a whole passage."""
    return max(library.coverage(lost.prose, sentence.prose), library.coverage(sentence.prose, lost.prose))


def _squeezed(text: str) -> str:
    return " ".join(text.split())
