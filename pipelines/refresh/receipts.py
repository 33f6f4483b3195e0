"""Moves receipts from a source's old text to its new text, and finds the sentences that the change affects."""

import re
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from typing import NamedTuple

from copydesk.domain.events import Event
from copydesk.domain.evidence import Fact, Receipt, Source
from copydesk.domain.figures import missing_figures
from copydesk.domain.post import Post, Span
from copydesk.domain.text import one_line
from copydesk.pipelines.changes import drop_facts
from copydesk.pipelines.run import Run
from copydesk.sources.library import Library
from copydesk.tools.charts import chart_asset
from copydesk.tools.tables import find_table, points_in

CONTEXT = 200  # characters on each side, which tell apart the places that have one quote
PASSAGES_SEARCHED = 4
MOST_REWORDINGS = 2
RELATED = 0.2  # the share of a quote's words that its rewording still has
CLOSE_REWORDING = 0.4  # the share that shows beyond doubt that the quote was reworded, and not removed
WORD_CHARACTER = "[A-Za-z0-9]"

SAME_MATTER = 0.4  # the share of a sentence's words that a new file's sentence on the same matter has
MOST_FROM_NEW_FILES = 3


@dataclass
class SourceChange:
    """The stored text of a source, and the text that it has now."""

    old: Source
    new: Source

    def moved(self, receipt: Receipt) -> Receipt | None:
        """The receipt for the same words in the new text, however its lines are wrapped. None if they are gone."""
        places = list(_pattern_for(receipt.quote).finditer(self.new.text))
        if not places:
            return None
        best = max(places, key=lambda place: self._shared_context(receipt, place))
        return self.new.receipt(*best.span())

    def replacements(self, lost: Receipt, library: Library) -> list[Receipt]:
        """What stands in place of a quote that is gone: its sentences that stayed, and new ones that are like it."""
        sentences = []
        for passage in library.search(lost.prose, PASSAGES_SEARCHED, among=[self.new.id]):
            sentences += library.whole_sentences(passage)
        sentences = list(dict.fromkeys(sentences))
        stayed = [sentence for sentence in sentences if one_line(sentence.quote) in one_line(lost.quote)]
        added = [sentence for sentence in sentences if self.is_new(sentence)]
        related = [sentence for sentence in added if _likeness(lost, sentence, library) >= RELATED]
        related.sort(key=lambda sentence: -_likeness(lost, sentence, library))
        return sorted(stayed + related[:MOST_REWORDINGS], key=lambda sentence: sentence.start)

    def without_trace(self, quotes: list[Receipt], new_sources: list[Source]) -> list[Receipt]:
        """The quotes that are in none of `new_sources`, and have no close rewording in this source's new text."""
        texts = [one_line(source.text) for source in new_sources]
        gone = [quote for quote in quotes if not any(one_line(quote.quote) in text for text in texts)]
        if not gone:
            return []
        library = Library([self.new])

        def share_left(quote: Receipt) -> float:
            return library.coverage(quote.prose, " ".join(found.prose for found in self.replacements(quote, library)))

        return [quote for quote in gone if share_left(quote) < CLOSE_REWORDING]

    @property
    def keeps_most_text(self) -> bool:
        """Whether the new text still has most of the old one's words."""
        return Library([self.old]).coverage(self.old.text, self.new.text) > 0.5

    def is_new(self, receipt: Receipt) -> bool:
        return receipt.source == self.new.id and one_line(receipt.quote) not in self._old_words

    @cached_property
    def _old_words(self) -> str:
        return one_line(self.old.text)

    def _shared_context(self, receipt: Receipt, place: re.Match[str]) -> int:
        old, new = self.old.text, self.new.text
        before = [text[max(0, at - CONTEXT) : at][::-1] for text, at in ((old, receipt.start), (new, place.start()))]
        after = [text[at : at + CONTEXT] for text, at in ((old, receipt.end), (new, place.end()))]
        return len(commonprefix(before)) + len(commonprefix(after))


class Affected(NamedTuple):
    """A sentence or example that rested on text which has changed or gone, or that a new file speaks of."""

    span: Span
    was: list[Receipt]  # its quotes that are gone; or all of them, if only a new file affects it
    now: list[Receipt]  # what stands in their place
    evidence: list[Receipt]  # `now`, and its receipts that still stand


class ReceiptMover:
    """Points all of a run's receipts at the sources' new text. It needs no model."""

    def __init__(self, run: Run, changed: dict[str, SourceChange], added: list[Source]) -> None:
        self.run = run
        self.state = run.state
        self.changed = changed
        self.added = added

    def move(self, post: Post) -> list[Affected]:
        """Changes the state and `post` in place, and returns the spans that have to be checked again."""
        self._replace_sources()
        self._move_facts()
        self._redraw_charts(post)
        post.references = {self._renamed_places(key): text for key, text in post.references.items()}
        affected = []
        for span in post.spans:
            affected += self._affected(span)
            span.keys = [self._renamed(key) for key in span.keys]
            span.cited, span.nearest = self._followed(span.cited), self._followed(span.nearest)
            span.links = [link.model_copy(update={"cited": self._followed(link.cited)}) for link in span.links]
            span.receipts = self._standing(span.receipts)
        return affected

    def _replace_sources(self) -> None:
        state = self.state
        sources = [self.changed[old.id].new if old.id in self.changed else old for old in state.sources or []]
        state.sources = list({source.id: source for source in sources + self.added}.values())
        state.replaced += list(self.changed)
        added_locations = {source.location for source in self.added}
        state.skipped = [item for item in state.skipped if item.location not in added_locations]
        state.browsed = [self._renamed(source_id) for source_id in state.browsed]
        state.rounds = []
        for change in self.changed.values():
            if (change.new.title, change.new.date) == (change.old.title, change.old.date):
                change.new.work = change.old.work
            if change.new.kind == "author":
                state.notes = change.new.text

    def _redraw_charts(self, post: Post) -> None:
        for asset in self.state.linked_assets:
            if not (asset.chart and asset.receipt.source in self.changed):
                continue
            source, columns = self.changed[asset.receipt.source].new, asset.chart.columns
            try:
                table = find_table(source.text, 0, len(source.text), columns, near=asset.receipt.start)
                chart = asset.chart.model_copy(update={"points": points_in(table, columns)})
                redrawn = chart_asset(chart, source.receipt(table.start, table.end))
            except ValueError as error:
                self.run.emit(Event("warning", f"{asset.path} still shows the old {source.title}. {error}"))
                continue
            self.state.replace_asset(asset, redrawn, post)
            if redrawn.path != asset.path:
                self.run.emit(Event("note", f"Drew the chart “{chart.title}” again. See that its title still holds."))

    def _affected(self, span: Span) -> list[Affected]:
        """`span` in a list, if it is affected. So is a failing sentence that new text bears on, and may now back."""
        held_against = span.nearest if span.fails else span.receipts
        was = self._lost(held_against)
        now = self._followed(was) + self._elsewhere(was)
        if span.fails and not span.literal:
            now += self._new_text_on(span)
        standing, from_new_files = self._standing(held_against), self._in_new_files(span)
        if from_new_files and not was:
            was = standing
        now = list(dict.fromkeys(now + from_new_files))
        if not (was or now):
            return []
        return [Affected(span, was, now, list(dict.fromkeys(standing + now)))]

    def _elsewhere(self, lost: list[Receipt]) -> list[Receipt]:
        """Finds the `lost` quotes in other sources, to which the author may have moved them."""
        library = self.run.library
        found = []
        for receipt in lost:
            for passage in library.search(receipt.prose, PASSAGES_SEARCHED):
                found += [other for other in library.whole_sentences(passage) if other.prose == receipt.prose]
        return [other for other in found if self._is_new(other)]

    def _in_new_files(self, span: Span) -> list[Receipt]:
        """What the new files say on the matter of `span`. It may back the sentence, or supersede what did."""
        is_a_claim = not span.literal and (span.verdict == "supported" or span.fails)
        if not (is_a_claim and self.added):
            return []
        library = self.run.library
        shares = {}
        for passage in library.search(span.plain, PASSAGES_SEARCHED, among=[source.id for source in self.added]):
            for sentence in library.whole_sentences(passage):
                shares[sentence] = library.coverage(span.plain, sentence.prose)
        bearing = [sentence for sentence, share in shares.items() if share >= SAME_MATTER]
        return sorted(bearing, key=lambda sentence: -shares[sentence])[:MOST_FROM_NEW_FILES]

    def _new_text_on(self, span: Span) -> list[Receipt]:
        likeliest = self.run.library.evidence(span.plain)
        return [found for found in likeliest if self._is_new(found)]

    def _move_facts(self) -> None:
        """A fact that has gone leaves the outline, and that must not have its section written again."""
        state = self.state
        assert state.draft and state.outline
        stale = state.stale
        drop_facts(state, {fact.id for fact in state.facts if not self._move_fact(fact)})
        for number, plan in enumerate(state.outline.sections, 1):
            if number not in stale:
                state.draft.sections[number].plan = plan.digest

    def _move_fact(self, fact: Fact) -> bool:
        """Returns whether `fact` still has a source. If its quotes were reworded, it takes their new words."""
        library = self.run.library
        had_lost, said = self._lost(fact.receipts), " ".join(receipt.prose for receipt in fact.receipts)
        fact.receipts = self._followed(fact.receipts)
        if not had_lost:
            return True
        says = " ".join(receipt.prose for receipt in fact.receipts)
        lost_a_figure = set(missing_figures(fact.text, says)) - set(missing_figures(fact.text, said))
        new_text = [found for found in fact.receipts if self._is_new(found)]
        if new_text:
            fact.text = " ".join(receipt.prose for receipt in fact.receipts)
            return True
        lost_words = library.coverage(fact.text, says) < library.coverage(fact.text, said)
        return bool(fact.receipts) and not (lost_a_figure or lost_words)

    def _is_new(self, receipt: Receipt) -> bool:
        return any(change.is_new(receipt) for change in self.changed.values())

    def _moved(self, receipt: Receipt) -> Receipt | None:
        change = self.changed.get(receipt.source)
        return change.moved(receipt) if change else receipt

    def _standing(self, receipts: list[Receipt]) -> list[Receipt]:
        return [moved for moved in map(self._moved, receipts) if moved]

    def _lost(self, receipts: list[Receipt]) -> list[Receipt]:
        return [receipt for receipt in receipts if not self._moved(receipt)]

    def _followed(self, receipts: list[Receipt]) -> list[Receipt]:
        """Each receipt where it stands now, or else what has taken its place."""
        followed = self._standing(receipts)
        for lost in self._lost(receipts):
            followed += self.changed[lost.source].replacements(lost, self.run.library)
        return list(dict.fromkeys(followed))

    def _renamed(self, source_id: str) -> str:
        return self.changed[source_id].new.id if source_id in self.changed else source_id

    def _renamed_places(self, key: str) -> str:
        """A key of `Post.references` has a line for each place, which starts with its source's id."""
        places = [place.partition(" ") for place in key.split("\n")]
        return "\n".join(sorted(self._renamed(source_id) + space + spot for source_id, space, spot in places))


def _pattern_for(quote: str) -> re.Pattern[str]:
    """A pattern for the words of `quote`. It ends where a word does, so "port 74" is not found in "port 7411"."""
    words = r"\s+".join(map(re.escape, quote.split()))
    inside_a_word = f"(?<={WORD_CHARACTER}){WORD_CHARACTER}"
    return re.compile(f"(?!{inside_a_word}){words}(?!{inside_a_word})")


def _likeness(lost: Receipt, sentence: Receipt, library: Library) -> float:
    """The share of one's words that the other has. It is taken both ways, since a quote may be a whole passage."""
    return max(library.coverage(lost.prose, sentence.prose), library.coverage(sentence.prose, lost.prose))
