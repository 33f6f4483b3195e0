"""An adopted post's sources are those that the author gave, and whatever it links to."""

from pathlib import Path

from copydesk.agents.source_finder import SourceFinder
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.pipelines.cited import Cited, read_cited
from copydesk.pipelines.stages.check_facts import Check, tally_of
from copydesk.pipelines.stages.find_sources import FindSources

UNREAD = "unread"  # the key of a sentence none of whose own links could be read


class ReadLinks(FindSources):
    async def work(self) -> list[str]:
        state = self.state
        if state.sources is not None:
            return await super().work()
        assert state.draft
        await self.read_given()
        if state.reads_links:
            await self.read_links(state.draft)
        if not state.sources:
            self.run.emit(Event("warning", "No sources, so nothing is checked. Give some with -s, or with /add."))
        findings = [f"{len(state.sources or [])} sources read"]
        if state.skipped:
            findings.append(f"{len(state.skipped)} skipped")
        return findings

    async def read_given(self) -> None:
        state = self.state
        finder = await self.hire(SourceFinder)
        found, skipped = await finder.find(self.run.reader, state.agenda.unread, [])
        if state.agenda.unread and not found:
            reasons = "".join(f"\n  {item.location}: {item.reason}" for item in skipped)
            raise BadInput(f"None of the sources given with -s could be read. Fix or replace them:{reasons}")
        self.run.add_sources([source for source in found if not self.is_the_post(source)], skipped)
        state.note_sources_read()

    def is_the_post(self, source: Source) -> bool:
        """It is no source for itself, though it or a run's copy of it may lie in their folder."""
        runs_dir = self.run.folder.path.parent.resolve()
        is_in_a_run = Path(source.location).parent.parent == runs_dir
        return source.location == self.state.original_file or is_in_a_run

    async def read_links(self, post: Post) -> None:
        cited = await read_cited(self.run, post, post.join(), Path(self.state.original_file))
        for span in cited.unread:
            span.keys.append(UNREAD)
        for link in cited.dead_links:
            self.run.emit(Event("warning", f"Dead link on line {link.line}: {link.url}"))


class CheckAgainstLinks(Check):
    async def work(self) -> list[str]:
        await super().work()
        post = self.state.draft
        assert post
        Cited(unread=[span for span in post.sentences if UNREAD in span.keys]).excuse_unread()
        return tally_of(post)
