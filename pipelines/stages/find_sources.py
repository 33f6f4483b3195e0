"""The SourceFinder's stage: reads what the author gave, searches if asked to, and says what the post will cost."""

from copydesk.agents.source_finder import SourceFinder
from copydesk.agents.writer import Writer
from copydesk.domain.errors import BadInput, Stopped
from copydesk.domain.events import Event
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import tokens_in
from copydesk.pipelines.actions import withhold_from_notes
from copydesk.pipelines.changes import run_again
from copydesk.pipelines.consent import offer_to_run_code
from copydesk.pipelines.pictures import find_with_pictures
from copydesk.pipelines.stage import Stage
from copydesk.sources.notes import notes_as_source

NOTES_TITLE = {"en": "The author's notes", "zh": "作者笔记"}
SEARCHED_TOKENS = 30_000  # a guess at what a search will bring


class FindSources(Stage):
    name = "source_finder"

    async def work(self) -> list[str]:
        finder = await self.hire(SourceFinder)
        if self.state.sources is None:
            found, skipped = await self.read_first(finder)
        else:
            found, skipped = await self.read_more(finder)
        await self.run.reader.addresses.ask(self.run.author, self.state.agenda.unread, found)
        added = self.run.add_sources(found, skipped)
        self.state.note_sources_read()
        if added:
            self.use_new_sources()
        findings = [f"{added} sources read"]
        if skipped:
            findings.append(f"{len(skipped)} skipped")
        return findings

    async def read_first(self, finder: SourceFinder) -> tuple[list[Source], list[Skipped]]:
        state, given = self.state, self.state.agenda.unread
        will_search = bool(self.run.settings.search)
        found, skipped = await find_with_pictures(self.run, finder, given, [])
        if found or will_search or not given:
            await offer_to_run_code(self.run)
            await self.say_cost(sum(tokens_in(source.text) for source in found) + will_search * SEARCHED_TOKENS)
        if will_search and state.kind == "post":
            queries = await finder.queries()
            try:
                more, unread = await finder.find(self.run.reader, [], queries)
            except Stopped as failure:
                if not given:
                    raise
                more, unread = [], [Skipped(location="search", reason=str(failure))]
            found, skipped = found + more, skipped + unread
        browses_later = will_search and state.kind == "report"
        if not found and (given or will_search) and not browses_later:
            reasons = "".join(f"\n  {item.location}: {item.reason}" for item in skipped)
            raise BadInput(f"No source could be read, so nothing was written. Fix or replace them:{reasons}")
        if state.notes:
            state.notes = await withhold_from_notes(self.run, state.notes)
            found.insert(0, notes_as_source(state.notes, NOTES_TITLE[state.lang]))
        if not found and not will_search:
            self.run.emit(Event("warning", "No sources: the post comes from the model's own knowledge, unchecked."))
        return found, skipped

    async def read_more(self, finder: SourceFinder) -> tuple[list[Source], list[Skipped]]:
        """What was there before still stands, so a failure here is only named."""
        agenda = self.state.agenda
        try:
            return await find_with_pictures(self.run, finder, agenda.unread, agenda.queries)
        except (Stopped, BadInput) as failure:
            return [], [Skipped(location="search" if agenda.queries else "the added source", reason=str(failure))]

    async def say_cost(self, source_tokens: int) -> None:
        writer = self.run.team.hire(Writer, self.run.gateway, self.state.brief, take=0)
        sources = min(source_tokens, self.run.settings.reading_limit)
        read, cached, written = writer.expected_tokens(sources, runs_code=bool(self.run.sandbox))
        price = self.run.gateway.price("writer", read, written, cached)
        tokens = f"{round(read + written, -3):,} tokens"
        if price is None:
            self.run.emit(Event("note", f"This will take about {tokens}. The model's price is not known."))
        elif price:
            self.run.emit(Event("note", f"This will cost about ${max(price, 0.01):.2f} ({tokens}). --budget caps it."))

    def use_new_sources(self) -> None:
        """Before there is a draft they are researched. After, they may back the sentences that lack a receipt."""
        state = self.state
        if state.draft:
            for span in state.draft.sentences:
                if span.fails or span.verdict == "unchecked":
                    span.verdict = None
        elif state.research:
            run_again(state, "researcher")
