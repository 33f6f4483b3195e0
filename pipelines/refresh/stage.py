"""The Updater's stage. Like any stage it changes all or nothing, and a second try finds its calls in the journal."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from copydesk.citations.references import escape
from copydesk.domain.concurrency import together
from copydesk.domain.errors import Paused
from copydesk.domain.events import Event
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.post import Post
from copydesk.drafts.placeholders import unwrapped
from copydesk.edits.strip_citations import set_afterword
from copydesk.exports.passages import as_seen
from copydesk.pipelines.changes import drop_code_requests
from copydesk.pipelines.gate import APPROVAL, LEAVING
from copydesk.pipelines.refresh.patches import Paragraph, Patch, paragraphs_of
from copydesk.pipelines.refresh.receipts import Affected, ReceiptMover
from copydesk.pipelines.refresh.sources import read_updates
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Stage

ALL = ("a", "all", "/auto", "全部")
NO = ("n", "no", "skip", "不", "否", "跳过")
CHOICES = "Enter applies a patch, `no` skips it, `all` applies the rest, and `exit` leaves with nothing changed."


class Refresh(Stage):
    name = "updater"

    async def work(self) -> list[str]:
        state, post = self.state, self.state.draft
        assert post
        changed, added, skipped, unread_count = await read_updates(self.run)
        self.run.add_sources([], skipped)
        unread = [f"{unread_count} could not be read"] if unread_count else []
        if not (changed or added):
            return ["no source that was read has changed", *unread] if unread else ["no source has changed"]
        for change in changed.values():
            self.run.emit(Event("note", f"Changed: {change.new.location}"))
        for source in added:
            self.run.emit(Event("note", f"Added: {source.location}"))
        before = state.model_copy(deep=True)
        before.agenda.has_run(self.name)
        text_before = post.join()

        findings = [f"{len(changed)} of {len(state.sources or [])} sources changed", *unread]
        if added:
            findings.append(f"{len(added)} added")
            _reopen_unchecked(post)
        affected = ReceiptMover(self.run, changed, added).move(post)
        findings.append(f"{len(affected)} of {len(post.sentences)} sentences affected")
        if affected:
            findings += await self.mend(post, affected, [change.old for change in changed.values()])
            drop_code_requests(state)
            state.reopen("post")
        # A patch may be at odds with the rest of the post, and a proof may have lost its source.
        if post.join() != text_before or state.errata:
            state.agenda.run_again("reviewer")
        self.run.folder.snapshot(before)
        return findings

    async def mend(self, post: Post, affected: list[Affected], old_sources: list[Source]) -> list[str]:
        paragraphs = paragraphs_of(self.run, post, affected)
        await together(paragraph.check() for paragraph in paragraphs)
        _show_affected(self.run, affected, old_sources)
        proposed = await together(self.patches_for(paragraph) for paragraph in paragraphs)
        patches = await _approved(self.run, _leaving_no_section_empty(chain(*proposed)))
        for patch in patches:
            patch.apply()
        for paragraph in paragraphs:
            if not any(paragraph.section is section for section in post.sections):
                set_afterword(post, paragraph.section.spans)
        flagged = sum(item.span.fails for item in affected) - len(patches)
        return [f"{len(patches)} patched", f"{flagged} flagged"]

    async def patches_for(self, paragraph: Paragraph) -> list[Patch]:
        """Drafts patches. The author's own sentences get one only if the author is there to approve it."""
        failing = [item for item in paragraph.affected if item.span.fails]
        if not self.run.author:
            failing = [item for item in failing if not item.span.pinned]
        return await paragraph.patches(failing) if failing else []


def _show_affected(run: Run, affected: list[Affected], old_sources: list[Source]) -> None:
    sources = {source.id: source for source in old_sources} | run.library.sources
    entries = ["## What the changes bear on"]
    for item in affected:
        span = item.span
        if span.example:
            entries.append(f"**to be checked again**: {escape(span.example.label)}")
        else:
            entries.append(f"**{span.verdict}**: {escape(span.plain)}")
        was, now = _quoted(item.was, sources), _quoted(item.now, sources)
        entries.append(f"> Was: {was or '(nothing)'}\n>\n> Now: {now or '(gone)'}")
    run.emit(Event("show", "\n\n".join(entries)))


async def _approved(run: Run, patches: list[Patch]) -> list[Patch]:
    """The patches that the author takes. In an unattended run, that is all of them."""
    author = run.author
    if author and patches:
        run.emit(Event("note", CHOICES))
    chosen = []
    for number, patch in enumerate(patches, 1):
        run.emit(Event("diff", _diff_of(patch)))
        answer = "yes"
        while author:
            answer = _choice_in(await author.ask(f"patch {number} of {len(patches)}> "))
            if answer:
                break
            run.emit(Event("warning", CHOICES))
        if answer == "all":
            author = None
        if answer != "no":
            chosen.append(patch)
    return chosen


def _choice_in(line: str | None) -> str:
    """`yes`, `no`, `all`, or an empty string for any other line. Raises Paused if the author leaves."""
    if line is None or LEAVING.fullmatch(line.strip()):
        raise Paused
    word = line.strip().lower()
    if word in ALL:
        return "all"
    if word in NO:
        return "no"
    return "yes" if APPROVAL.fullmatch(word) else ""


def _diff_of(patch: Patch) -> str:
    new = unwrapped(patch.new.text) if patch.new else "(cut)"
    return f"-{unwrapped(patch.old.text)}\n+{new}"


def _quoted(receipts: list[Receipt], sources: dict[str, Source]) -> str:
    return escape(" … ".join(as_seen(receipt, sources[receipt.source]) for receipt in receipts))


def _reopen_unchecked(post: Post) -> None:
    """Marks for checking the sentences that had no source to be held against, since they may have one now."""
    for span in post.sentences:
        if span.verdict == "unchecked":
            span.verdict = None


def _leaving_no_section_empty(patches: Iterable[Patch]) -> list[Patch]:
    """Leaves out a cut that would empty its section. That sentence stays, flagged, for the author to decide on."""
    cuts: Counter[int] = Counter()
    kept = []
    for patch in patches:
        if not patch.new:
            cuts[id(patch.section)] += 1
        if patch.new or cuts[id(patch.section)] < len(patch.section.sentences):
            kept.append(patch)
    return kept
