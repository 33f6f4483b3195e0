"""Where citation marks go: one for a run of sentences from one place, and few enough to read past."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from copydesk.citations.references import Place
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.text import Lang

MOST_PLACES = 4  # in one note
MOST_PAGES = 6  # which take less room to name
FEW, ENOUGH, TOO_MANY = 5, 9, 20  # marks in 1,000 words
WORD = {"en": 1.0, "zh": 1.4}  # a word's length, in the language's own unit
QUOTATION_MARKS = '"“「'

PlacesOf = Callable[[Span], list[Place]]


class Region(NamedTuple):
    """Stretches are joined only within a region."""

    part: int = 0  # a heading or a doubtful claim starts the next
    piece: int = 0  # an uncited table or example starts the next

    def next_part(self) -> "Region":
        return Region(self.part + 1)

    def next_piece(self) -> "Region":
        return Region(self.part, self.piece + 1)


@dataclass
class Stretch:
    """The spans that one mark serves."""

    spans: list[Span]
    bearer: Span  # the sentence that the mark follows
    uses: Counter[Place]  # how many of the spans rest on each place
    region: Region
    is_exhibit: bool = False  # a list, a table or code

    @property
    def places(self) -> list[Place]:
        """The places to name: one in each source, then those that bear the most."""
        ranked = [place for place, _ in self.uses.most_common()]
        best_by_source: dict[str, Place] = {}
        for place in ranked:
            best_by_source.setdefault(place.source, place)
        best = list(best_by_source.values())
        others = [place for place in ranked if place not in best]
        return (best + others)[: max(_room_for(self.uses), len(best))]

    @property
    def only_source(self) -> str | None:
        sources = {place.source for place in self.uses}
        return sources.pop() if len(sources) == 1 else None

    @property
    def quotes_someone(self) -> bool:
        return any(sign in span.text for span in self.spans if not span.literal for sign in QUOTATION_MARKS)

    def add(self, span: Span, uses: Counter[Place]) -> None:
        self.spans.append(span)
        self.uses += uses
        if not span.literal:  # a mark cannot follow code
            self.bearer = span

    def joined(self, later: "Stretch") -> "Stretch":
        return Stretch(self.spans + later.spans, later.bearer, self.uses + later.uses, self.region, later.is_exhibit)


def stretches_of(post: Post, places_of: PlacesOf, lang: Lang) -> list[Stretch]:
    """In reading order. Each paragraph starts with a mark of its own, and neighbours share one if marks crowd."""
    finder = _Finder(places_of)
    for section in post.all_sections:
        finder.read(section)
    stretches = finder.stretches
    thousands = post.length / WORD[lang] / 1000
    _thin(stretches, FEW * thousands, _fit_one_note_on_one_source)
    _thin(stretches, ENOUGH * thousands, _fit_one_note)
    _thin(stretches, TOO_MANY * thousands, lambda earlier, later: True)
    return stretches


def is_doubtful(span: Span) -> bool:
    """A claim that no mark may seem to cover."""
    return span.fails or span.verdict == "vouched"


class _Finder:
    """Gives each paragraph, list, table and quoted example its stretches."""

    def __init__(self, places_of: PlacesOf) -> None:
        self.places_of = places_of
        self.stretches: list[Stretch] = []
        self.region = Region()

    def read(self, section: Section) -> None:
        self.region = self.region.next_part()
        above: list[Span] = []  # the paragraph just above, which may introduce an exhibit
        for block in section.blocks:
            if block.kind in ("heading", "footnote"):  # neither can bear a mark
                self.region = self.region.next_part()
            elif block.kind == "paragraph":
                self._mark_within(block.spans, is_exhibit=False)
            elif self._introduces(above, block.spans):
                self._mark_above(block.spans, above)
            else:
                self._mark_within(block.spans, is_exhibit=True)
            if block.kind != "paragraph" and not any(map(self.places_of, block.spans)):
                self.region = self.region.next_piece()  # a mark below it is too far from the prose above
            above = block.spans if block.kind == "paragraph" else []

    def _mark_within(self, spans: list[Span], is_exhibit: bool) -> None:
        current: Stretch | None = None
        for span in spans:
            if is_doubtful(span):
                self.region = self.region.next_part()
                current = None
            uses = Counter(self.places_of(span))
            if not uses:
                continue
            if current and (is_exhibit or len(current.uses + uses) <= MOST_PLACES):
                current.add(span, uses)
            elif not span.literal:
                current = Stretch([span], span, uses, self.region, is_exhibit)
                self.stretches.append(current)

    def _introduces(self, above: list[Span], exhibit: list[Span]) -> bool:
        cited = [span for span in exhibit if self.places_of(span)]
        if not above or not cited or above[-1].literal:
            return False
        if any(is_doubtful(span) for span in [above[-1], *exhibit]):
            return False
        is_code = all(span.literal for span in cited)  # which cannot bear a mark itself
        return is_code or above[-1].plain.endswith((":", "："))

    def _mark_above(self, spans: list[Span], above: list[Span]) -> None:
        exhibit = Stretch([], above[-1], Counter(), self.region, is_exhibit=True)
        for span in spans:
            if self.places_of(span):
                exhibit.spans.append(span)
                exhibit.uses.update(self.places_of(span))
        if self.stretches and self._runs_into(self.stretches[-1], exhibit, above):
            exhibit = self.stretches.pop().joined(exhibit)
        self.stretches.append(exhibit)

    def _runs_into(self, last: Stretch, exhibit: Stretch, above: list[Span]) -> bool:
        if last.bearer is exhibit.bearer:
            return True
        is_above = last.region == self.region and any(span is last.bearer for span in above)
        return is_above and len(last.uses + exhibit.uses) <= MOST_PLACES


def _thin(stretches: list[Stretch], most: float, may_join: Callable[[Stretch, Stretch], bool]) -> None:
    """Joins neighbours, those that lose least first, until there are few enough."""
    while len(stretches) > most:
        losses = [
            (_loss(earlier, later), at)
            for at, (earlier, later) in enumerate(pairwise(stretches))
            if earlier.region == later.region and may_join(earlier, later)
        ]
        if not losses:
            return
        _, at = min(losses)
        stretches[at : at + 2] = [stretches[at].joined(stretches[at + 1])]


def _fit_one_note_on_one_source(earlier: Stretch, later: Stretch) -> bool:
    both = earlier.joined(later)
    return bool(both.only_source) and len(both.uses) <= _room_for(both.uses) and not earlier.quotes_someone


def _fit_one_note(earlier: Stretch, later: Stretch) -> bool:
    return len(earlier.uses | later.uses) <= MOST_PLACES and not _needs_its_own(earlier)


def _room_for(places: Counter[Place]) -> int:
    return MOST_PAGES if all(place.page for place in places) else MOST_PLACES


def _needs_its_own(stretch: Stretch) -> bool:
    return stretch.is_exhibit or stretch.quotes_someone


def _loss(earlier: Stretch, later: Stretch) -> tuple[bool, int, int, int]:
    """How much harder it gets to find what backs a sentence, if `earlier` gives up its mark."""
    places = earlier.uses | later.uses
    sources = {place.source for place in places}
    return _needs_its_own(earlier), len(sources), len(places), len(earlier.spans) + len(later.spans)
