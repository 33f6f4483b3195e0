"""Undo and redo, at a gate or as commands. Both restore a snapshot of the state, and call no model."""

from typing import Literal

from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event
from copydesk.domain.post import Post
from copydesk.drafts.alignment import wording
from copydesk.edits.diff import diff_of
from copydesk.pipelines.changes import leave_unanswered
from copydesk.pipelines.run import Run
from copydesk.pipelines.supervisor import decide_next_agent, examples_digest
from copydesk.state.state import State

Direction = Literal["undo", "redo"]
RESULT_OF_A_CHECK = ("verdict", "receipts", "nearest", "reason", "basis", "fingerprint", "example")


def restore_at_gate(run: Run, direction: Direction) -> None:
    """Takes the last change back, or makes it again. The author then sees the post at its gate."""
    restored = _last_snapshot(run, direction)
    restored.reopen("post")
    _switch_to(run, restored, direction)


def restore_as_command(run: Run, direction: Direction) -> None:
    """Takes the last change back, or makes it again, and writes final.md. A run that had ended is still ended."""
    state = run.state
    if direction == "redo" and run.folder.is_edited():
        raise BadInput("You have edited the post since the undo, so there is nothing to redo. Use `copydesk resume`.")
    if direction == "undo" and "updater" in state.agenda.redo:  # a refresh that was left has changed nothing yet
        state.agenda.has_run("updater")
        state.errors = []
        run.save()
        return
    if direction == "undo" and state.conversation.unanswered:  # nor has a line that the Host never answered
        leave_unanswered(state)
        state.errors = []
        run.save()
        return
    run.import_edits()  # they are the last change
    restored = _last_snapshot(run, direction)
    if "post" in state.approvals and restored.review:
        restored.approvals.setdefault("post", "auto")
    replaced = state.markdown
    _switch_to(run, restored, direction)
    if decide_next_agent(state):
        state.status = "paused"
        is_checked = state.draft is not None and all(span.verdict for span in state.draft.sentences)
        run.folder.save(state, is_final=is_checked and "final.md" in state.written)
    run.emit(Event("diff", diff_of(replaced, state.markdown)))


def snapshot_if_settings_change_post(run: Run) -> None:
    """Lets the author undo a plain `resume` whose new flags, such as --max-revisions, set the team to work again."""
    state, agenda = run.state, run.state.agenda
    is_at_rest = state.written.get("final.md") == [state.markdown]
    is_asked_for = agenda.requests or agenda.redo or state.stale  # then the command that asked took a snapshot
    if is_at_rest and not is_asked_for and decide_next_agent(state) in ("writer", "examples"):
        run.folder.snapshot(state)


def _last_snapshot(run: Run, direction: Direction) -> State:
    """The newest snapshot, with those parts of the present state that are no part of a change."""
    state = run.state
    snapshots = run.folder.snapshots(direction)
    if not snapshots:
        raise BadInput(f"There is nothing to {direction}.")
    restored = run.folder.load(snapshots[-1])
    restored.written, restored.shown, restored.options = state.written, state.shown, state.options
    restored.agenda.takes = dict(state.agenda.takes)  # or a new `rerun` would replay the one that was undone
    restored.errors = []
    state.conversation.outlast_undo(restored.conversation)
    _reuse_verdicts(state, restored)
    return restored


def _reuse_verdicts(present: State, restored: State) -> None:
    """A snapshot may hold edits that were checked only after it was taken. They need no second check."""
    if not (present.draft and restored.draft) or present.sources != restored.sources:
        return
    checked = {wording(span): span for span in present.draft.spans}
    for span in restored.draft.spans:
        known = checked.get(wording(span))
        if known and not (span.verdict or span.example):
            for name in RESULT_OF_A_CHECK:
                setattr(span, name, getattr(known, name))
    is_read_since = "reviewer" in restored.agenda.redo and "reviewer" not in present.agenda.redo
    if is_read_since and restored.draft.join() == present.draft.join():
        restored.errata = present.errata
        restored.agenda.has_run("reviewer")
    if examples_digest(restored, restored.draft) == present.examined:
        restored.examined = present.examined


def _switch_to(run: Run, restored: State, direction: Direction) -> None:
    """Makes `restored` the state, and keeps the present one for the opposite direction."""
    folder, state = run.folder, run.state
    snapshot = folder.path / folder.snapshots(direction)[-1]
    if _authors_words(state.draft) - _authors_words(restored.draft):
        kept = folder.keep_bytes("writer.md", state.markdown.encode())
        run.emit(Event("note", f"That takes words of yours out of the post. They are kept in {kept}."))
    folder.put_on("redo" if direction == "undo" else "undo", state)
    state.become(restored)
    run.save()
    snapshot.unlink()


def _authors_words(post: Post | None) -> set[str]:
    if not post:
        return set()
    pinned = {span.plain or span.text for span in post.spans if span.pinned}
    return (pinned | {post.front_matter}) - {""}
