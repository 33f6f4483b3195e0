"""The stages that replace the usual ones when the post is the author's own."""

from pathlib import Path

from copydesk.agents.arranger import Arranger
from copydesk.agents.router import Destination, everywhere
from copydesk.agents.source_finder import SourceFinder
from copydesk.agents.writer import Assignment
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event
from copydesk.domain.evidence import Source
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post
from copydesk.drafts.patches import digest_of
from copydesk.pipelines.adopt.rewrite_scope import RewriteScope
from copydesk.pipelines.cited_sources import excuse_dead_links, read_cited
from copydesk.pipelines.outline_sync import set_draft
from copydesk.pipelines.pictures import find_with_pictures
from copydesk.pipelines.stages.check_facts import Check, tally_of
from copydesk.pipelines.stages.find_sources import FindSources
from copydesk.pipelines.stages.route import Route
from copydesk.pipelines.stages.write import Write
from copydesk.state.agenda import Request

UNREAD = "unread"  # the key of a sentence all of whose links are dead

NEW_SECTION = 150  # words


class ReadLinks(FindSources):
    """Reads the given sources, and what the post links to."""

    async def work(self) -> list[str]:
        state = self.state
        if state.sources is not None:
            return await super().work()
        assert state.draft
        await self.read_given()
        if state.reads_links:
            await self.read_links(state.draft)
        if not state.sources:
            self.run.emit(Event("warning", "No sources, so the sentences are unchecked. Give some with -s or /add."))
        findings = [f"{len(state.sources or [])} sources read"]
        if state.skipped:
            findings.append(f"{len(state.skipped)} skipped")
        return findings

    async def read_given(self) -> None:
        state = self.state
        finder = await self.hire(SourceFinder)
        found, skipped = await find_with_pictures(self.run, finder, state.agenda.unread, [])
        if state.agenda.unread and not found:
            reasons = "".join(f"\n  {item.location}: {item.reason}" for item in skipped)
            raise BadInput(f"None of the sources given with -s could be read. Fix or replace them:{reasons}")
        self.run.add_sources([source for source in found if not self.is_the_post(source)], skipped)
        state.note_sources_read()

    def is_the_post(self, source: Source) -> bool:
        """Whether `source` is the post or a run's copy of it. Either may lie in a folder of sources."""
        runs_dir = self.run.folder.path.parent.resolve()
        is_in_a_run = Path(source.location).parent.parent == runs_dir
        return source.location == self.state.original_file or is_in_a_run

    async def read_links(self, post: Post) -> None:
        faults = await read_cited(self.run, post, Path(self.state.original_file))
        for span in faults.with_dead_links:
            span.keys.append(UNREAD)
        for link in faults.dead_links:
            self.run.emit(Event("warning", f"Dead link on line {link.line}: {link.url}"))


class CheckAgainstLinks(Check):
    """Checks the post. A sentence whose own links are dead is unchecked, and does not fail."""

    async def work(self) -> list[str]:
        await super().work()
        post = self.state.draft
        assert post
        excuse_dead_links(span for span in post.sentences if UNREAD in span.keys)
        return tally_of(post)


class Rearrange(Route):
    """Changes the title, the headings or the order of the sections, and rewrites none of them."""

    async def change_plan(self, feedback: str, destination: Destination) -> list[Request]:
        state, old = self.state, self.state.draft
        assert old
        arranger = await self.hire(Arranger)
        post, to_write = await arranger.afresh().arrange(feedback, old)  # earlier requests must not be met twice
        set_draft(state, post)
        assert state.outline
        for number, point in to_write.items():
            plan = state.outline.sections[number - 1]
            plan.point, plan.length = point, NEW_SECTION
        state.outline.title = post.title or state.topic
        self.run.emit(Event("note", f"The text as it was is kept in {self.run.folder.keep('writer.md')}."))
        if destination.requests == everywhere(feedback, old):  # it named no text, so it was about the sections
            return []
        return _following(destination.requests, old, post)


def _following(requests: list[Request], old: Post, new: Post) -> list[Request]:
    """Moves each request to the sections that its blocks now stand in."""
    moved = []
    for request in requests:
        meant = request.blocks or [digest_of(block) for block in old.sections[request.section].blocks]
        for number, section in enumerate(new.sections):
            digests = [digest_of(block) for block in section.blocks]
            own = [digest for digest in digests if digest in meant]
            is_whole = own == digests and not request.blocks
            if own:
                moved.append(request.model_copy(update={"section": number, "blocks": [] if is_whole else own}))
    return moved


class Rewrite(Write):
    """Rewrites only the blocks that the author asked about."""

    def assignment(self, outline: Outline, post: Post, requests: list[Request]) -> Assignment:
        self.scope = RewriteScope(post, requests)
        job = super().assignment(outline, self.scope.post, requests)
        job.settled = sorted(self.scope.settled)
        return job

    def end_round(self, job: Assignment, post: Post) -> None:
        self.scope.restore(post)
        job.post = self.scope.original
        super().end_round(job, post)
        self.state.agenda.has_run("editor")  # its polish is not the author's voice
        self.state.agenda.run_again("reviewer")
        if post.join() == job.post.join():
            self.run.emit(Event("note", "The Writer changed nothing. Say more exactly where, or edit final.md."))
        else:
            self.run.emit(Event("note", f"The text as it was is kept in {self.run.folder.keep('writer.md')}."))


ADOPTED_STAGES = (ReadLinks, CheckAgainstLinks, Rearrange, Rewrite)
