"""Finds passages for a query, and the few source sentences that bear on a claim."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import islice
from weakref import WeakValueDictionary

import bm25s
import rjieba
import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.figures import Figure, figures_in, names_in
from copydesk.domain.text import HAN, Lang, language_of, tokens_in
from copydesk.sources.passages import passages_of, sentences_of

STOPWORDS = {*STOPWORDS_EN_PLUS, *"的了是在和与或也就都而及等这那其被把对为以于中有个"}
STEMMER = Stemmer.Stemmer("english")


def terms_of(text: str) -> list[str]:
    words = re.findall(r"\d+(?:\.\d+)*|[^\W\d_\u3400-\u9fff]+", text.lower())
    words += [word for run in re.findall(f"{HAN.pattern}+", text) for word in rjieba.cut_for_search(run)]
    return STEMMER.stemWords([word for word in words if word not in STOPWORDS])


class Library:
    def __init__(self, sources: Iterable[Source]) -> None:
        self.sources = {source.id: source for source in sources}
        self.titles = {source.id: source.title for source in self.sources.values()}
        self.languages: set[Lang] = {language_of(source.text[:20_000]) for source in self.sources.values()}
        self.passages = [passage for source in self.sources.values() for passage in passages_of(source)]
        terms = [_search_terms(passage.prose) or ["-"] for passage in self.passages]
        self._frequency = Counter(term for passage in terms for term in set(passage))
        self._sentences: dict[Receipt, list[Receipt]] = {}
        self._index = bm25s.BM25()
        if terms:
            self._index.index(terms, show_progress=False)

    def sentences(self, passage: Receipt) -> list[Receipt]:
        if passage not in self._sentences:
            self._sentences[passage] = sentences_of(passage, self.sources[passage.source])
        return self._sentences[passage]

    def _ranked(self, query: str) -> Iterator[tuple[Receipt, float]]:
        """Each passage that shares a word with the query, best first, with a score from 0 to 1."""
        if terms := [term for term in _search_terms(query) if term in self._frequency]:
            scores = self._index.get_scores(terms)
            order = (-scores).argsort(kind="stable")[: (scores > 0).sum()]
            yield from ((self.passages[at], float(scores[at] / scores[order[0]])) for at in order)

    def scores(self, query: str) -> dict[Receipt, float]:
        return dict(self._ranked(query))

    def search(self, query: str, limit: int, among: Sequence[str] = ()) -> list[Receipt]:
        """The passages that share most with the query, best first; from the sources `among`, if any are named."""
        return list(islice((p for p, _ in self._ranked(query) if not among or p.source in among), limit))

    def evidence(self, claim: str, hints: Sequence[Receipt] = (), limit: int = 3, spare: int = 0) -> list[Receipt]:
        """The fewest sentences that cover the claim's words, then `spare` next best ones, in reading order."""
        passages = [*hints, *self.search(claim, 8)]
        sentences = dict.fromkeys(s for p in passages for s in self.sentences(p))
        wanted = _marks(claim)
        shared = {sentence: _marks(sentence.prose) & wanted for sentence in sentences}
        chosen: list[Receipt] = []

        def is_near(sentence: Receipt, others: Sequence[Receipt]) -> bool:
            return any(other.source == sentence.source and abs(other.start - sentence.start) < 600 for other in others)

        def gain(sentence: Receipt, terms: Set[str]) -> float:
            near = is_near(sentence, chosen or hints)
            # The second term prefers a sentence that is about the claim to one that only has a missing word.
            worth = self.weight(shared[sentence] & terms) + 0.2 * self.weight(shared[sentence])
            wordiness = max(1, tokens_in(sentence.quote) / 60) ** 0.5
            return worth * (1.3 if near else 1) * bool(shared[sentence] & terms) / wordiness

        def adds_enough(sentence: Receipt) -> bool:
            """A word or two in common is chance: such sentences could be stitched into support for anything."""
            new = shared[sentence] & uncovered
            return not chosen or bool(new & particulars) or len(new) >= (2 if is_near(sentence, chosen) else 3)

        uncovered = set(wanted)
        names = {t for t in terms_of(" ".join(names_in(claim))) if self._frequency[t] <= 3 + len(self.passages) / 20}
        particulars = names | set(filter(_is_figure, wanted))  # a name that is everywhere is none
        while len(chosen) < limit and (candidates := list(filter(adds_enough, shared))):
            best = max(candidates, key=lambda sentence: gain(sentence, uncovered))
            if chosen and gain(best, uncovered) < 0.12 * self.weight(wanted):
                break
            chosen.append(best)
            uncovered -= shared.pop(best)
            if self._is_rival(best, wanted, uncovered, particulars):
                particulars = set()
        chosen += self._dateline(uncovered, chosen)
        chosen += sorted(filter(shared.get, shared), key=lambda sentence: -gain(sentence, wanted))[:spare]
        return sorted(dict.fromkeys(chosen), key=lambda receipt: (receipt.source, receipt.start))

    def _dateline(self, uncovered: Set[str], chosen: list[Receipt]) -> list[Receipt]:
        """Where the source gives a year that is still wanted: a page often states its year only once."""
        years = set(filter(_is_year, uncovered))
        if not (years and chosen) or any(_is_year(mark) for sentence in chosen for mark in _marks(sentence.prose)):
            return []
        passages = self.search(" ".join(years), 4, among=[chosen[0].source])
        dated = [s for passage in passages for s in self.sentences(passage) if years <= _marks(s.prose)]
        return sorted(dated, key=lambda sentence: len(sentence.quote))[:1]

    def _is_rival(self, sentence: Receipt, wanted: Set[str], uncovered: Set[str], particulars: Set[str]) -> bool:
        """Whether it says nearly all that the claim says, but with another figure or name.

        Then the claim's own must not be fetched from elsewhere, where it is about something else.
        """
        own = {*terms_of(" ".join(names_in(sentence.prose))), *filter(_is_figure, _marks(sentence.prose))}
        kinds = set(map(_is_figure, own - wanted)) & set(map(_is_figure, uncovered & particulars))
        return bool(kinds) and self.weight(uncovered - particulars) < 0.35 * self.weight(wanted - particulars)

    def with_titles(self, receipts: Sequence[Receipt]) -> str:
        """What the receipts say. A title counts: a sentence may call its source "PEP 703"."""
        return "\n".join(f"{self.titles[receipt.source]}\n{receipt.prose}" for receipt in receipts)

    def coverage(self, claim: str, text: str) -> float:
        """The share of the claim's words that the text has, rare words counting most."""
        wanted = _marks(claim)
        return self.weight(wanted & _marks(text)) / (self.weight(wanted) or 1)

    def weight(self, terms: Set[str]) -> float:
        return math.fsum(math.log(2 + len(self.passages) / (1 + self._frequency[term])) for term in terms)


def _is_figure(term: str) -> bool:
    return term[0].isdigit()


def _is_year(term: str) -> bool:
    return Figure(term).kind == "year"


def _search_terms(text: str) -> list[str]:
    """With single characters too: 提示词链 and 链式提示 are the same thing, and share no word for "chain"."""
    return terms_of(text) + [f"{character}·" for character in HAN.findall(text) if character not in STOPWORDS]


@lru_cache(20_000)
def _marks(text: str) -> frozenset[str]:
    return frozenset([*terms_of(text), *(figure.value for figure in figures_in(text, small_words=False))])


def library_of(sources: Sequence[Source]) -> Library:
    """Runs that read the same sources at the same time, as those of a batch do, share one index."""
    key = tuple((source.id, source.title, source.location, hash(source.text)) for source in sources)
    library = _IN_USE.get(key) or Library(sources)
    return _IN_USE.setdefault(key, library)


_IN_USE: WeakValueDictionary[tuple, Library] = WeakValueDictionary()
