"""Finds the passages that bear on a claim, fits them into the judge's prompt, and lays them out as excerpts."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import NamedTuple

from copydesk.checking.claims import Claim
from copydesk.citations.references import YEAR
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import one_line, tokens_in
from copydesk.sources.library import Library
from copydesk.sources.passages import table_header

WORTH_A_LOOK = 0.3  # of the best passage's score
MOST_CANDIDATES = 12
MOST_ALIKE = 8
LINE = re.compile(r"\S.*")
FENCE = re.compile(r"`{3,}\w*")

# All in tokens.
SHORT_LIBRARY = 3000
SHORT_SOURCE = 800
SHORT_DEFINITION = 700
EVIDENCE_PER_CLAIM = 230
LEAST_EVIDENCE = 1200
PASSAGE_OVERHEAD = 30  # its heading, and the numbers of its sentences
LINE_OVERHEAD = 2  # its number
NEIGHBOURS = 70


def candidates_for(query: str, hints: list[Receipt], library: Library) -> list[Receipt]:
    """The passages that a claim might be held against, most needed first."""
    found = search(query, library, MOST_CANDIDATES, least_score=WORTH_A_LOOK)
    known = [*hints[:2], *found[:1]]
    known_sources = {passage.source for passage in known}
    updates = _updates_to(known[0], query, library) if known else []
    from_other_sources = [passage for passage in found if passage.source not in known_sources]
    runs = [passage for passage in found if is_run(passage, library)]
    return list(dict.fromkeys([*known, *updates[:1], *from_other_sources[:1], *hints[2:], *found[1:5], *runs]))


def search(query: str, library: Library, limit: int, least_score: float = 0) -> list[Receipt]:
    """The best passages of documents, and after them the best of any run.

    Runs are many, and repeat a claim's words, so in one ranking they would crowd the documents out.
    """
    documents: list[Receipt] = []
    runs: list[Receipt] = []
    best_score = 0.0
    for passage, score in library.ranked(query):
        if len(documents) == limit or score < least_score * best_score:
            break
        if is_run(passage, library):
            runs.append(passage)
        else:
            documents.append(passage)
            best_score = max(best_score, score)
    return documents + runs[:1]


def _updates_to(passage: Receipt, query: str, library: Library) -> list[Receipt]:
    """Passages much like this one in the newest documents. They may supersede it in words that the claim lacks."""
    years = {source.id: _year_of(source) for source in library.sources.values() if source.kind != "run"}
    newest = max(years.values(), default="")
    if years.get(passage.source, newest) == newest:
        return []
    alike = search(f"{query} {passage.prose}", library, MOST_ALIKE)
    return [other for other in alike if years.get(other.source) == newest]


def _year_of(source: Source) -> str:
    year = YEAR.search(source.date)
    return year[0] if year else ""


def is_short(library: Library) -> bool:
    """Whether the judge can be shown all the documents whole."""
    sizes = [library.tokens[source.id] for source in library.sources.values() if source.kind != "run"]
    return sum(sizes) <= SHORT_LIBRARY


def is_run(receipt: Receipt, library: Library) -> bool:
    source = library.sources.get(receipt.source)
    return source is not None and source.kind == "run"


def is_command(receipt: Receipt, library: Library) -> bool:
    """Whether it quotes what was typed for a run, its command or one of its files, and not what the run printed."""
    heading = library.sources[receipt.source].heading_at(receipt.start)
    return is_run(receipt, library) and (heading == "Command" or heading.startswith("File "))


def is_heading(receipt: Receipt, library: Library) -> bool:
    source = library.sources[receipt.source]
    if source.kind == "run":  # its output may begin with a # too
        return any(heading.start == receipt.start for heading in source.headings)
    return receipt.quote.startswith("#") and not source.is_code


def select(claims: list[Claim], library: Library, room: int) -> list[Receipt]:
    """The source sentences for a first reading of the claims, in at most `room` tokens."""
    selection = Selection(library, room)
    selection.add_cited_runs(claims)
    shows_all = is_short(library)
    for source in library.sources.values():
        if source.kind == "author":
            selection.add_source(source.id, limit=selection.size + room * 2 // 3)
        elif source.kind != "run" and shows_all:
            selection.add_source(source.id, limit=room)

    allowance = max(LEAST_EVIDENCE, EVIDENCE_PER_CLAIM * len(claims))
    limit = selection.size + allowance
    for claim in claims:
        cited = [passage for passage in claim.span.cited if passage.source in library.sources]
        for passage in _as_passages(cited or claim.evidence[:1], library):
            selection.add_in_context(passage)

    limit = max(limit, selection.size + allowance // 4)  # some room is always left for passages that may disagree
    for source_id in _short_sources_in_play(claims, library):
        selection.add_source(source_id, limit)
    selection.add_in_turn([claim.evidence for claim in claims], limit)
    return selection.sentences()


def select_again(
    claims: list[Claim], seen: list[list[Receipt]], found: list[list[Receipt]], library: Library, room: int
) -> list[Receipt]:
    """The source sentences for a second reading: for each claim, what the judge pointed at, and new finds."""
    selection = Selection(library, room)
    selection.add_cited_runs(claims)
    selection.add_in_turn(seen, selection.size + room // 2)
    selection.add_in_turn(found, room)
    return selection.sentences()


def _short_sources_in_play(claims: list[Claim], library: Library) -> list[str]:
    in_play = []
    for claim in claims:
        in_play += claim.linked_sources(library)
        in_play += [passage.source for passage in claim.evidence[:2] if not is_run(passage, library)]
    return [source for source in dict.fromkeys(in_play) if library.tokens[source] <= SHORT_SOURCE]


def _as_passages(receipts: list[Receipt], library: Library) -> list[Receipt]:
    return [passage for receipt in receipts for passage in library.passages_under(receipt)]


@dataclass
class Selection:
    """Passages, taken in order of importance until there is no more room."""

    library: Library
    room: int
    size: int = 0
    passages: dict[Receipt, bool] = field(default_factory=dict)  # with whether its neighbours are shown too

    def add_cited_runs(self, claims: list[Claim]) -> None:
        """One run often shows a whole example, so those that the sentences nearby cite come too, if there is room."""
        own = [passage for claim in claims for passage in claim.span.cited]
        sections = {id(claim.section): claim.section for claim in claims if claim.section}
        nearby = [passage for section in sections.values() for span in section.spans for passage in span.cited]
        for passages, limit in ((own, self.room), (nearby, self.room // 2)):
            for passage in passages:
                if is_run(passage, self.library):
                    self.add_source(passage.source, limit)

    def add_source(self, source: str, limit: int) -> None:
        self._add_all_or_none(self.library.passages_in(source), limit)

    def add_in_context(self, passage: Receipt) -> None:
        """With the sentences on each side of it or, in code, with the rest of its function."""
        self.add(passage, self.room, with_neighbours=True)
        source = self.library.sources[passage.source]
        if source.is_code:
            definition = self.library.passages_under(_definition_around(passage, source))
            self._add_all_or_none(definition, self.size + SHORT_DEFINITION)

    def add_in_turn(self, rankings: list[list[Receipt]], limit: int) -> None:
        """Each claim gets its first choice before any gets its second."""
        for turn in zip_longest(*rankings):
            for passage in _as_passages(list(filter(None, turn)), self.library):
                self.add(passage, limit)

    def add(self, passage: Receipt, limit: int, with_neighbours: bool = False) -> None:
        if is_run(passage, self.library):  # output says little without its command
            self.add_source(passage.source, min(limit, self.size + SHORT_SOURCE))
        if passage in self.passages:
            return
        cost = self._cost_of(passage) + PASSAGE_OVERHEAD + (NEIGHBOURS if with_neighbours else 0)
        if self.size + cost <= min(limit, self.room):
            self.passages[passage] = with_neighbours
            self.size += cost

    def sentences(self) -> list[Receipt]:
        """Each passage's sentences, with its neighbours where they were asked for, and its table's header."""
        sentences = []
        for passage, with_neighbours in self.passages.items():
            sentences += quotable_in(passage, self.library)
            source = self.library.sources[passage.source]
            if source.kind == "run":
                continue
            if with_neighbours:
                heading = source.heading_at(passage.start)
                around = self.library.whole_sentences(passage, reach=1)
                sentences += [sentence for sentence in around if source.heading_at(sentence.start) == heading]
            header = table_header(passage, source)
            if header:
                sentences.append(header)
        return sentences

    def _add_all_or_none(self, passages: list[Receipt], limit: int) -> None:
        new = [passage for passage in passages if passage not in self.passages]
        cost = sum(self._cost_of(passage) + PASSAGE_OVERHEAD // 2 for passage in new)
        if self.size + cost <= min(limit, self.room):
            self.passages.update(dict.fromkeys(new, False))
            self.size += cost

    def _cost_of(self, passage: Receipt) -> int:
        if _is_shown_as_typed(self.library.sources[passage.source]):
            return tokens_in(passage.quote) + LINE_OVERHEAD * passage.quote.count("\n")
        return tokens_in(passage.prose)


def quotable_in(passage: Receipt, library: Library) -> list[Receipt]:
    """What the judge can point to in a passage: its whole sentences or, in a run, its lines."""
    source = library.sources[passage.source]
    if source.kind != "run":
        return library.whole_sentences(passage)
    start = source.text.rfind("\n", 0, passage.start) + 1  # a passage may start or end inside a line
    lines = takewhile(lambda line: line.start() < passage.end, LINE.finditer(source.text, start))
    return [source.receipt(*line.span()) for line in lines if not FENCE.fullmatch(line[0])]


def _definition_around(passage: Receipt, source: Source) -> Receipt:
    bounds = [0, *(heading.start for heading in source.headings), len(source.text)]
    after = bisect_right(bounds, passage.start)
    return source.receipt(bounds[after - 1], bounds[after])


class Excerpt(NamedTuple):
    """A sentence of a source, as the judge is shown it."""

    sentence: Receipt
    text: str
    source: str  # what the judge is told of where it is from
    heading: str
    opens_passage: bool  # it is the first under its heading, or something was left out before it


def excerpts_of(sentences: list[Receipt], library: Library) -> list[Excerpt]:
    """In reading order, and each once."""
    order = {source: at for at, source in enumerate(library.sources)}
    excerpts: list[Excerpt] = []
    for sentence in sorted(sentences, key=lambda receipt: (order[receipt.source], receipt.start, -receipt.end)):
        last = excerpts[-1] if excerpts and excerpts[-1].sentence.source == sentence.source else None
        if last and sentence.end <= last.sentence.end:
            continue
        source = library.sources[sentence.source]
        heading = source.heading_at(sentence.start)
        left_out = source.text[last.sentence.end : sentence.start] if last else ""
        opens_passage = not last or heading != last.heading or any(map(str.isalnum, left_out))
        excerpts.append(Excerpt(sentence, _text_of(sentence, source), _label(source), heading, opens_passage))
    return excerpts


def with_headings(sentences: list[Receipt], library: Library) -> str:
    """What the sentences say, and what a reader would see above them: title, author, date, heading and table header."""
    lines = []
    for sentence in sentences:
        source = library.sources[sentence.source]
        if source.kind != "run":  # whose title is only a model's words
            lines += [source.title, source.author, source.date, source.heading_at(sentence.start)]
        lines.append(sentence.quote if _is_shown_as_typed(source) else sentence.prose)
        header = table_header(sentence, source)
        if header:
            lines.append(header.prose)
    return "\n".join(lines)


def _is_shown_as_typed(source: Source) -> bool:
    """In code and in a program's output, each sign, line end and indent may carry meaning."""
    return source.is_code or source.kind == "run"


def _text_of(sentence: Receipt, source: Source) -> str:
    if not _is_shown_as_typed(source):
        return one_line(sentence.quote) if sentence.quote.startswith("#") else sentence.prose
    before = source.text[max(0, sentence.start - 80) : sentence.start].rpartition("\n")[2]
    indent = before if before.isspace() else ""
    return (indent + sentence.quote).replace("\n", "\n     ")  # so that no line can pass for another excerpt


def _label(source: Source) -> str:
    if source.kind == "author":
        return "the author's own notes"
    if source.kind == "run":
        return "a real run, made for this post"
    byline = "; ".join(filter(None, [source.author, source.date]))
    return f"“{source.title}” ({byline})" if byline else f"“{source.title}”"
