"""Finds the places that back a sentence: a page, a section, or a definition and its lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from copydesk.citations.works import is_changelog
from copydesk.domain.evidence import Heading, Receipt, Source, forge_file
from copydesk.domain.post import Span
from copydesk.domain.text import one_line, words_of

NEARBY = 8  # lines: quotes that lie closer together than this are given as one range
FIGURE = re.compile(r"\d+(?:\.\d+)*")
VERSION = re.compile(r"\d+(?:\.\d+)+(?:[.-]?(?:a|b|rc|alpha|beta|dev|post)\.?\d*\b)?")


@dataclass(frozen=True)
class Place:
    """Where in a source some quotes stand. Two places are equal if a reference would say the same of both."""

    source_id: str
    source: Source = field(compare=False, repr=False)
    receipts: tuple[Receipt, ...] = field(compare=False)
    page: int | None = None
    headings: tuple[str, ...] = ()  # the section or definition, after its parent if others have the same title
    lines: tuple[int, int] | None = None  # the first and the last, in code and in a text that has no sections

    @classmethod
    def of(cls, receipt: Receipt, source: Source) -> "Place":
        place = cls(source.id, source, (receipt,))
        if receipt.page and len(source.pages) > 1:
            return replace(place, page=receipt.page)
        if source.is_code:
            is_in_one_definition = len(_cut_at_headings(receipt, source)) == 1
            name = source.heading_at(receipt.start) if is_in_one_definition else ""
            return replace(place, headings=(name,) if name else (), lines=source.lines_of(receipt))
        if has_sections(source):
            return replace(place, headings=_headings_over(receipt, source))
        readers_see_lines = not source.url or forge_file(source.url)
        return replace(place, lines=source.lines_of(receipt) if readers_see_lines else None)

    @property
    def link(self) -> str | None:
        """The public address of the place, which on a forge takes in the lines of all its quotes."""
        return self.link_to(self.receipts)

    def link_to(self, receipts: tuple[Receipt, ...]) -> str | None:
        """The public address of some of its quotes."""
        first = min(receipts, key=lambda receipt: receipt.start)
        end = max(receipt.end for receipt in receipts)
        return self.source.link_to(first.model_copy(update={"end": end}))

    def joined(self, other: "Place") -> "Place":
        """One place that holds the quotes of both."""
        lines = self.lines
        if lines and other.lines:
            lines = min(lines[0], other.lines[0]), max(lines[1], other.lines[1])
        return replace(self, lines=lines, receipts=self.receipts + other.receipts)

    def is_beside(self, other: "Place") -> bool:
        """Whether both are in one section and, if they have lines, those nearly touch."""
        if replace(self, lines=None) != replace(other, lines=None):
            return False
        if not (self.lines and other.lines):
            return True
        return max(self.lines[0], other.lines[0]) - min(self.lines[1], other.lines[1]) <= NEARBY


def places_of(span: Span, sources: Mapping[str, Source]) -> list[Place]:
    """The places that a reference for `span` names. evidence.json has all of its receipts."""
    if span.fails or (span.example and span.example.is_diagram):
        return []
    if span.is_row and any(sources[r.source].kind == "run" for r in span.receipts if r.source in sources):
        return []  # a caption would credit the team's own results to a document
    places: list[Place] = []
    for receipt in _worth_citing(span, sources):
        source = sources[receipt.source]
        if not source.is_citable:
            continue
        for part in [receipt] if span.literal else _parts_about(span, receipt, source):
            _add(Place.of(part, source), places)
    return places


def has_sections(source: Source) -> bool:
    """Whether it has any heading besides its own title."""
    return any(heading.title and not _is_title(heading, source) for heading in source.headings)


def _add(new: Place, places: list[Place]) -> None:
    for at, place in enumerate(places):
        if place.is_beside(new):
            places[at] = place.joined(new)
            return
    places.append(new)


def _worth_citing(span: Span, sources: Mapping[str, Source]) -> list[Receipt]:
    """The receipts on which the Writer and the judge agree or, if there is none, all of the judge's.

    An inference or a sum is not in its premises, so a reference would send the reader to a place that does not say it.
    It gets one only for what the Writer took from there: a figure, the behaviour of code, or the words that it linked.
    Nor is a result of the team's own run credited to a document that only the judge thought of.
    """
    receipts = [receipt for receipt in span.receipts if receipt.source in sources]
    agreed = [receipt for receipt in receipts if any(map(receipt.overlaps, span.cited))]
    figures = set(FIGURE.findall(span.text))
    if span.basis == "computed":
        return agreed
    if span.basis == "inferred":
        linked = [passage for link in span.links for passage in link.cited]
        return [
            receipt
            for receipt in agreed
            if figures & _figures_in(receipt) or sources[receipt.source].is_code or any(map(receipt.overlaps, linked))
        ]
    runs = [receipt for receipt in receipts if sources[receipt.source].kind == "run"]
    if runs:
        return agreed or runs
    if not agreed:
        return receipts
    missing = figures.difference(*map(_figures_in, agreed))
    return agreed + [receipt for receipt in receipts if missing & _figures_in(receipt)]


def _figures_in(receipt: Receipt) -> set[str]:
    return set(FIGURE.findall(receipt.quote))


def _parts_about(span: Span, receipt: Receipt, source: Source) -> list[Receipt]:
    """A quote may run over several definitions. These are the ones that the sentence names, or else the closest."""
    parts = _cut_at_headings(receipt, source)
    if len(parts) == 1:
        return parts
    names = set(re.findall(r"\w+", span.text))
    named = [part for part in parts if source.heading_at(part.start).rpartition(".")[2] in names]
    words = set(words_of(span.text))
    return named or [max(parts, key=lambda part: len(words.intersection(words_of(part.quote))))]


def _cut_at_headings(receipt: Receipt, source: Source) -> list[Receipt]:
    """The quote in one part for each section or definition, without the blank space at each part's end."""
    inside = [heading.start for heading in source.headings if receipt.start < heading.start < receipt.end]
    parts = []
    for start, end in pairwise([receipt.start, *inside, receipt.end]):
        words = source.text[start:end].rstrip()
        if inside and words:
            parts.append(source.receipt(start, start + len(words)))
    return parts or [receipt]


def _headings_over(receipt: Receipt, source: Source) -> tuple[str, ...]:
    """The headings that lead a reader to a quote. In a changelog that is the version, and in the opening none."""
    above = [heading for heading in source.headings if heading.start <= receipt.start][::-1]  # the nearest first
    if is_changelog(source):
        for heading in above:
            if version := VERSION.search(heading.title):
                return (version[0],)
    if not above or not above[0].title or _is_title(above[0], source):
        return ()
    own = above[0]
    is_ambiguous = sum(heading.title == own.title for heading in source.headings) > 1
    parents = [heading for heading in above if heading.level < own.level and not _is_title(heading, source)]
    path = [parents[0], own] if is_ambiguous and parents else [own]
    return tuple(one_line(heading.title) for heading in path)


def _is_title(heading: Heading, source: Source) -> bool:
    """Whether the heading is the document's own title, to which a web page may have added its site's name."""
    title = source.work.title if source.work else source.title
    is_most_of_title = heading.title.casefold() in title.casefold() and 2 * len(heading.title) > len(title)
    return heading == source.headings[0] and is_most_of_title
