"""Chooses the evidence that a judge reads, and numbers its sentences for the prompt."""

from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import NamedTuple

from copydesk.checking.claims import Case, linked_sources
from copydesk.citations.references import YEAR
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import one_line, tokens_in
from copydesk.sources.library import Library
from copydesk.sources.passages import table_header

WORTH_A_LOOK = 0.3  # of the best passage's score
MOST_ALIKE = 8

# All in tokens.
SHORT_LIBRARY = 3000
SHORT_SOURCE = 800
EVIDENCE_PER_SENTENCE = 230
LEAST_EVIDENCE = 1200
PASSAGE_OVERHEAD = 30  # its heading, and the numbers of its sentences
NEIGHBOURS = 70


@dataclass
class Selection:
    """Passages, taken in order of importance until there is no more room."""

    library: Library
    room: int
    size: int = 0
    passages: dict[Receipt, bool] = field(default_factory=dict)  # with whether its neighbours are shown too

    def add(self, passage: Receipt, limit: int, with_neighbours: bool = False) -> None:
        if passage in self.passages:
            return
        cost = tokens_in(passage.prose) + PASSAGE_OVERHEAD
        if with_neighbours:
            cost += NEIGHBOURS
        if self.size + cost <= min(limit, self.room):
            self.passages[passage] = with_neighbours
            self.size += cost

    def add_source(self, source: str, limit: int) -> None:
        """All of it or nothing."""
        passages = [passage for passage in self.library.passages_in(source) if passage not in self.passages]
        cost = sum(tokens_in(passage.prose) + PASSAGE_OVERHEAD // 2 for passage in passages)
        if self.size + cost <= min(limit, self.room):
            self.passages.update(dict.fromkeys(passages, False))
            self.size += cost


def is_short(library: Library) -> bool:
    """Whether a judge can be shown all the sources whole."""
    return sum(library.tokens.values()) <= SHORT_LIBRARY


def candidates_for(query: str, hints: list[Receipt], library: Library) -> list[Receipt]:
    """The passages that a sentence might be held against, most needed first."""
    found = [passage for passage, score in islice(library.ranked(query), 12) if score >= WORTH_A_LOOK]
    known = [*hints[:2], *found[:1]]
    heard = {passage.source for passage in known}
    updates = _updates_to(known[0], query, library) if known else []
    other_voices = [passage for passage in found if passage.source not in heard]
    return list(dict.fromkeys([*known, *updates[:1], *other_voices[:1], *hints[2:], *found[1:5]]))


def _updates_to(passage: Receipt, query: str, library: Library) -> list[Receipt]:
    """Passages much like this one in the newest sources. They may supersede it in words that the sentence lacks."""
    years = {source.id: _year_of(source) for source in library.sources.values()}
    newest = max(years.values())
    if years[passage.source] == newest:
        return []
    alike = library.search(f"{query} {passage.prose}", MOST_ALIKE)
    return [other for other in alike if years[other.source] == newest]


def _year_of(source: Source) -> str:
    year = YEAR.search(source.date)
    return year[0] if year else ""


def select(cases: list[Case], library: Library, room: int) -> Selection:
    """The evidence for a first reading of the cases, in at most `room` tokens."""
    selection = Selection(library, room)
    for source in library.sources.values():
        if source.kind == "author":
            selection.add_source(source.id, limit=room * 2 // 3)
        elif is_short(library):
            selection.add_source(source.id, limit=room)

    allowance = max(LEAST_EVIDENCE, EVIDENCE_PER_SENTENCE * len(cases))
    limit = selection.size + allowance
    for case in cases:
        for passage in _anchors(case, library):
            selection.add(passage, room, with_neighbours=True)

    limit = max(limit, selection.size + allowance // 4)  # rivals always get a hearing
    for source_id in _short_sources_in_play(cases, library):
        selection.add_source(source_id, limit=limit)
    _add_in_turn(selection, [case.evidence for case in cases], limit)
    return selection


def select_again(seen: list[list[Receipt]], found: list[list[Receipt]], library: Library, room: int) -> Selection:
    """The evidence for a second reading: for each case, what the judge pointed at, and what a new search found."""
    selection = Selection(library, room)
    _add_in_turn(selection, seen, room // 2)
    _add_in_turn(selection, found, room)
    return selection


def _anchors(case: Case, library: Library) -> list[Receipt]:
    """The passages that the Writer cited, or else the likeliest one."""
    cited = [passage for passage in case.span.cited if passage.source in library.sources]
    return _as_passages(cited or case.evidence[:1], library)


def _short_sources_in_play(cases: list[Case], library: Library) -> list[str]:
    in_play = []
    for case in cases:
        in_play += linked_sources(case.span, library)
        in_play += [passage.source for passage in case.evidence[:2]]
    return [source for source in dict.fromkeys(in_play) if library.tokens[source] <= SHORT_SOURCE]


def _add_in_turn(selection: Selection, rankings: list[list[Receipt]], limit: int) -> None:
    """Each case gets its first choice before any gets its second."""
    for turn in zip_longest(*rankings):
        for passage in _as_passages(list(filter(None, turn)), selection.library):
            selection.add(passage, limit)


def _as_passages(receipts: list[Receipt], library: Library) -> list[Receipt]:
    passages = []
    for receipt in receipts:
        passages += library.passages_under(receipt)
    return passages


class Exhibit(NamedTuple):
    sentence: Receipt
    source: str  # its title, with its author and date if it has them
    heading: str
    opens_passage: bool  # it is the first under its heading, or something was left out before it

    @property
    def text(self) -> str:
        if self.sentence.quote.startswith("#"):
            return one_line(self.sentence.quote)
        return self.sentence.prose


def sentences_in(selection: Selection) -> list[Receipt]:
    """Each selected passage's sentences, with its neighbours where they were asked for, and its table's header."""
    library = selection.library
    sentences = []
    for passage, with_neighbours in selection.passages.items():
        source = library.sources[passage.source]
        sentences += library.whole_sentences(passage)
        if with_neighbours:
            heading = source.heading_at(passage.start)
            around = library.whole_sentences(passage, reach=1)
            sentences += [sentence for sentence in around if source.heading_at(sentence.start) == heading]
        header = table_header(passage, source)
        if header:
            sentences.append(header)
    return sentences


def exhibits_of(sentences: list[Receipt], library: Library) -> list[Exhibit]:
    """In reading order, and each once."""
    order = {source: at for at, source in enumerate(library.sources)}
    exhibits: list[Exhibit] = []
    last = None
    for sentence in sorted(sentences, key=lambda receipt: (order[receipt.source], receipt.start, -receipt.end)):
        if last and last.source == sentence.source and sentence.end <= last.end:
            continue
        source = library.sources[sentence.source]
        follows = last is not None and last.source == source.id and _is_next(last, sentence, source.text)
        heading = source.heading_at(sentence.start)
        opens_passage = not follows or heading != exhibits[-1].heading
        exhibits.append(Exhibit(sentence, _label(source.id, library), heading, opens_passage))
        last = sentence
    return exhibits


def with_setting(sentences: list[Receipt], library: Library) -> str:
    """What the sentences say, and what a reader would see above them: title, author, date, heading and table header."""
    lines = []
    for sentence in sentences:
        source = library.sources[sentence.source]
        lines += [source.title, source.author, source.date, source.heading_at(sentence.start), sentence.prose]
        header = table_header(sentence, source)
        if header:
            lines.append(header.prose)
    return "\n".join(lines)


def _label(source_id: str, library: Library) -> str:
    source = library.sources[source_id]
    if source.kind == "author":
        return "the author's own notes"
    byline = "; ".join(filter(None, [source.author, source.date]))
    return f"“{source.title}” ({byline})" if byline else f"“{source.title}”"


def _is_next(last: Receipt, sentence: Receipt, text: str) -> bool:
    left_out = text[last.end : sentence.start]
    return not any(map(str.isalnum, left_out))
