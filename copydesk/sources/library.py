"""The sources of a run, cut into passages and indexed for search."""

import math
import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from itertools import islice
from weakref import WeakValueDictionary

import bm25s

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import Lang, language_of, tokens_in
from copydesk.sources.formats import gc_paused
from copydesk.sources.passages import passages_of, sentences_of, whole_sentences
from copydesk.sources.sentence_picker import SentencePicker
from copydesk.sources.terms import marks_of, search_terms_of


class SearchableSource:
    """A source's passages and their search terms. This is the slow part of an index, so libraries share it."""

    def __init__(self, source: Source) -> None:
        self.passages = list(passages_of(source))
        self.terms = [list(map(sys.intern, search_terms_of(passage.prose))) or ["-"] for passage in self.passages]
        self.tokens = sum(tokens_in(passage.quote) for passage in self.passages)
        self.language = language_of(source.text[:20_000])


class Library:
    @gc_paused()
    def __init__(self, sources: Iterable[Source]) -> None:
        self.sources = {source.id: source for source in sources}
        self.titles: dict[str, str] = {}
        self.tokens: dict[str, int] = {}
        self.languages: set[Lang] = set()
        self.passages: list[Receipt] = []
        self.searchable: dict[str, SearchableSource] = {}
        self._sentences: dict[Receipt, list[Receipt]] = {}
        self._whole_sentences: dict[Receipt, list[Receipt]] = {}
        for source in self.sources.values():
            self._shelve(source)

        documents = [terms for searchable in self.searchable.values() for terms in searchable.terms]
        self.frequency: Counter[str] = Counter()  # how many passages have each term
        for terms in documents:
            self.frequency.update(set(terms))
        self._index = bm25s.BM25()
        if documents:
            self._index.index(documents, show_progress=False)

    def _shelve(self, source: Source) -> None:
        key = _key_of(source)
        searchable = _SEARCHABLE.get(key) or _SEARCHABLE.setdefault(key, SearchableSource(source))
        self.searchable[source.id] = searchable
        self.titles[source.id] = source.title
        self.tokens[source.id] = searchable.tokens
        self.languages.add(searchable.language)
        self.passages += searchable.passages

    def passages_in(self, source: str) -> list[Receipt]:
        return self.searchable[source].passages

    def passages_under(self, receipt: Receipt, reach: int = 0) -> list[Receipt]:
        """The passages that the receipt overlaps, and `reach` more on each side."""
        passages = self.passages_in(receipt.source)
        first = bisect_right(passages, receipt.start, key=lambda passage: passage.end)
        last = bisect_left(passages, receipt.end, key=lambda passage: passage.start)
        return passages[max(0, first - reach) : last + reach]

    def sentences(self, passage: Receipt) -> list[Receipt]:
        if passage not in self._sentences:
            self._sentences[passage] = sentences_of(passage, self.sources[passage.source])
        return self._sentences[passage]

    def whole_sentences(self, passage: Receipt, reach: int = 0) -> list[Receipt]:
        """Its sentences, each whole even if it runs past the passage, and `reach` more on each side."""
        sentences = self._whole_sentences_around(passage)
        first = bisect_right(sentences, passage.start, key=lambda sentence: sentence.end)
        last = bisect_left(sentences, passage.end, key=lambda sentence: sentence.start)
        return sentences[max(0, first - reach) : last + reach]

    def _whole_sentences_around(self, passage: Receipt) -> list[Receipt]:
        if passage not in self._whole_sentences:
            fragments = []
            for near in self.passages_under(passage, reach=1):
                fragments += self.sentences(near)
            self._whole_sentences[passage] = whole_sentences(fragments, self.sources[passage.source])
        return self._whole_sentences[passage]

    def scores(self, query: str) -> dict[Receipt, float]:
        return dict(self.ranked(query))

    def search(self, query: str, limit: int, among: Collection[str] = ()) -> list[Receipt]:
        """The passages that share most with the query, best first; from the sources `among`, if any are named."""
        found = (passage for passage, _ in self.ranked(query) if not among or passage.source in among)
        return list(islice(found, limit))

    def ranked(self, query: str) -> Iterator[tuple[Receipt, float]]:
        """Each passage that shares a word with the query, best first, with a score from 0 to 1."""
        terms = [term for term in search_terms_of(query) if term in self.frequency]
        if not terms:
            return
        scores = self._index.get_scores(terms)
        order = (-scores).argsort(kind="stable")
        for at in order[: (scores > 0).sum()]:
            yield self.passages[at], float(scores[at] / scores[order[0]])

    def evidence(self, claim: str, hints: Sequence[Receipt] = (), limit: int = 3, spare: int = 0) -> list[Receipt]:
        """The fewest sentences that cover the claim's words, then `spare` next best ones, in reading order."""
        picker = SentencePicker(self, claim, hints)
        picker.choose(limit)
        found = [*picker.chosen, *picker.dateline()]
        found += picker.runners_up(found, spare)
        return sorted(dict.fromkeys(found), key=lambda receipt: (receipt.source, receipt.start))

    def with_titles(self, receipts: Sequence[Receipt]) -> str:
        """What the receipts say. A title counts: a sentence may call its source "PEP 703"."""
        return "\n".join(f"{self.titles[receipt.source]}\n{receipt.prose}" for receipt in receipts)

    def coverage(self, claim: str, text: str) -> float:
        """The share of the claim's words that the text has, rare words counting most."""
        wanted = marks_of(claim)
        return self.weight(wanted & marks_of(text)) / (self.weight(wanted) or 1)

    def weight(self, terms: Set[str]) -> float:
        """The rarer the terms, the more they weigh."""
        return math.fsum(math.log(2 + len(self.passages) / (1 + self.frequency[term])) for term in terms)


def library_of(sources: Sequence[Source]) -> Library:
    """Runs that read the same sources at the same time, as those of a batch do, share one index."""
    key = tuple(map(_key_of, sources))
    library = _IN_USE.get(key) or Library(sources)
    return _IN_USE.setdefault(key, library)


def _key_of(source: Source) -> tuple[str, int]:
    return source.model_dump_json(), hash(source.text)


_SEARCHABLE: WeakValueDictionary[tuple, SearchableSource] = WeakValueDictionary()
_IN_USE: WeakValueDictionary[tuple, Library] = WeakValueDictionary()
