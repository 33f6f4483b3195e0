"""The Updater's stage. Like any stage it changes all or nothing, and a second try finds its calls in the journal."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from copydesk.agents.together import together
from copydesk.domain.events import Event
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.drafts.apparatus import set_afterword
from copydesk.pipelines.changes import forget_measures
from copydesk.pipelines.refresh.approval import approved, show_shaken
from copydesk.pipelines.refresh.mending import Paragraph, Patch, paragraphs_of
from copydesk.pipelines.refresh.moving import Move, Shaken
from copydesk.pipelines.refresh.rereading import read_news
from copydesk.pipelines.stage import Stage


class Refresh(Stage):
    name = "updater"

    async def work(self) -> list[str]:
        state, post = self.state, self.state.draft
        assert post
        changed, added, skipped, unreached = await read_news(self.run)
        self.run.add_sources([], skipped)
        unread = [f"{unreached} could not be read"] if unreached else []
        if not (changed or added):
            return ["no source that was read has changed", *unread] if unread else ["no source has changed"]
        for editions in changed.values():
            self.run.emit(Event("note", f"Changed: {editions.new.location}"))
        for source in added:
            self.run.emit(Event("note", f"Added: {source.location}"))
        before = state.model_copy(deep=True)
        before.agenda.has_run(self.name)

        findings = [f"{len(changed)} of {len(state.sources or [])} sources changed", *unread]
        if added:
            findings.append(f"{len(added)} added")
            _reopen_unchecked(post)
        shaken = Move(self.run, changed, added).make(post)
        findings.append(f"{len(shaken)} of {len(post.sentences)} sentences affected")
        if shaken:
            findings += await self.mend(post, shaken, [editions.old for editions in changed.values()])
            forget_measures(state)
            state.reopen("post")
        self.run.folder.snapshot(before)
        return findings

    async def mend(self, post: Post, shaken: list[Shaken], old_sources: list[Source]) -> list[str]:
        paragraphs = paragraphs_of(self.run, post, shaken)
        await together(paragraph.check() for paragraph in paragraphs)
        show_shaken(self.run, shaken, old_sources)
        proposed = await together(self.patches_for(paragraph) for paragraph in paragraphs)
        patches = await approved(self.run, _leaving_no_section_empty(chain(*proposed)))
        for patch in patches:
            patch.apply()
        for paragraph in paragraphs:
            if not any(paragraph.section is section for section in post.sections):
                set_afterword(post, paragraph.section.spans)
        flagged = sum(item.span.fails for item in shaken) - len(patches)
        return [f"{len(patches)} patched", f"{flagged} flagged"]

    async def patches_for(self, paragraph: Paragraph) -> list[Patch]:
        """The author's own sentences change only when they are there to approve."""
        failing = [item for item in paragraph.shaken if item.span.fails]
        if not self.run.author:
            failing = [item for item in failing if not item.span.pinned]
        return await paragraph.patches(failing) if failing else []


def _reopen_unchecked(post: Post) -> None:
    """They had no source to be held against, and now may have one."""
    for span in post.sentences:
        if span.verdict == "unchecked":
            span.verdict = None


def _leaving_no_section_empty(patches: Iterable[Patch]) -> list[Patch]:
    """A section's last sentence stays, flagged, for the author to decide on."""
    cuts: Counter[int] = Counter()
    kept = []
    for patch in patches:
        if not patch.new:
            cuts[id(patch.section)] += 1
        if patch.new or cuts[id(patch.section)] < len(patch.section.sentences):
            kept.append(patch)
    return kept
