"""The Python API: `run_blog_team`, and the Desk, which has a method for each command."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from agentscope.agent import Agent
from agentscope.middleware import MiddlewareBase
from agentscope.tool import Toolkit
from loguru import logger

from copydesk.agents.role import Role
from copydesk.agents.team import Team
from copydesk.checking.report import Report
from copydesk.configs.settings import load_settings
from copydesk.domain.encoding import warn_of_encoding
from copydesk.domain.errors import BadInput, CopydeskError, Paused, Stopped
from copydesk.domain.events import Author, Emit, Event, ignore
from copydesk.domain.evidence import Skipped
from copydesk.domain.text import Lang, digest
from copydesk.llm.budget import Budget
from copydesk.llm.pool import ModelPool
from copydesk.pipelines import changes
from copydesk.pipelines.adopt.start import adopted_state
from copydesk.pipelines.blog import blog_pipeline
from copydesk.pipelines.brief import Paths, locations, new_state
from copydesk.pipelines.check import check_drafts
from copydesk.pipelines.run import Run, note_trusted_examples
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.translate import translation_of
from copydesk.pipelines.undo import restore_as_command, snapshot_if_settings_change_post
from copydesk.pipelines.verdicts import sandbox_for
from copydesk.sources.files import read_text
from copydesk.sources.outdated import outdated_warning
from copydesk.sources.web.search import check_backend
from copydesk.state.state import State
from copydesk.store.folder import Folder, write_atomically
from copydesk.store.run_flags import resumed_flags, storable_flags
from copydesk.store.runs import list_runs

BRIEF_OPTIONS = ("notes", "voice", "lang", "length", "kind")
OPEN_RUNS = 32  # how many runs of a batch are open at once, since each holds files open
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def run_blog_team(topic: str, sources: Paths = (), **options: Any) -> State:
    """Writes a post. `options` are those of `Desk.brief` and of `Desk`, such as `length` and `model`."""
    return asyncio.run(arun_blog_team(topic, sources, **options))


async def arun_blog_team(topic: str, sources: Paths = (), **options: Any) -> State:
    """The async form of `run_blog_team`."""
    asked = {name: options.pop(name) for name in BRIEF_OPTIONS if name in options}
    desk = Desk(**options)
    return await desk.start(desk.brief(topic, sources, **asked))


class Desk:
    """Opens runs and drives them. `flags` are settings. `author` answers at gates, and without one there are none.

    `team` replaces roles by name, `tools` gives roles a toolkit by name, and `middlewares` are for every role.
    """

    brief = staticmethod(new_state)

    def __init__(
        self,
        author: Author | None = None,
        emit: Emit = ignore,
        stages: Sequence[type[Stage]] = (),
        *,
        team: Mapping[str, type[Role] | Agent] | None = None,
        tools: Mapping[str, Toolkit] | None = None,
        middlewares: Sequence[MiddlewareBase] = (),
        **flags: Any,
    ) -> None:
        self.author = author
        self.emit = emit
        self.stages = stages
        self.team = Team(team or {}, tools or {}, middlewares)
        self.flags = {name: value for name, value in flags.items() if value not in (None, [], ())}
        settings = load_settings(**self.flags)
        self.team.check_names(list(settings.roles))
        self.runs_dir = settings.runs_dir

    async def start(self, state: State, models: ModelPool | None = None, original: bytes | None = None) -> State:
        """Makes a folder for a new run, and runs it. `original` is the content of an adopted post's file."""
        settings = load_settings(**self.flags)
        if settings.search:
            check_backend(settings.search)
        Budget(settings).check_prices()
        warn_of_encoding(state.notes_file, state.notes_encoding, self.emit)
        warn_of_encoding(state.original_file, state.original_encoding, self.emit)
        state.options = storable_flags(self.flags)
        folder = Folder.create(self.runs_dir, state)
        state.run_dir = str(folder.path)
        if original is not None:
            write_atomically(folder.path / "original.md", original)
        folder.save(state)
        try:
            return await self.resume(folder.path, models=models)
        except BadInput:
            if folder.load().sources is None:  # nothing was read, so there is nothing to resume
                folder.remove()
            raise

    async def resume(
        self, run: str | Path = "latest", change: Callable[[State], None] | None = None, models: ModelPool | None = None
    ) -> State:
        """Imports the author's edits, makes `change`, and goes on to the end or the next stop."""
        async with self._open(Folder.find(run, self.runs_dir), models) as opened:
            state = opened.state
            self._warn_if_outdated(state)
            try:
                if opened.import_edits() or state.status == "needs_human_review":
                    state.reopen("post")
                if change:
                    with opened.undoable():
                        change(state)
                else:
                    snapshot_if_settings_change_post(opened)
                state.errors = []
                opened.save()
                await blog_pipeline(opened, self.stages)
                if state.options.pop("auto", None):  # it outlives a crash, but not the end
                    opened.save()
            except (Paused, Stopped, OSError, KeyboardInterrupt, asyncio.CancelledError) as reason:
                _record_stop(opened, reason)
            return state

    async def rerun(self, run: str | Path, stage: str, feedback: str | None = None) -> State:
        """Runs one stage afresh, and then whatever its change touches."""

        def change(state: State) -> None:
            changes.rerun(state, stage, feedback)
            if state.is_adopted and {"researcher", "outliner", "writer"} & set(state.agenda.redo):
                raise BadInput(f"You wrote this post, so it has no {stage} to run again. Use `copydesk revise`.")

        return await self.resume(run, change)

    async def adopt(self, post: str | Path, sources: Paths = (), links: bool = True) -> State:
        """Makes a run of the author's own post. Without `links`, what it links to is not read."""
        state, original = adopted_state(post, sources, links)
        return await self.start(state, original=original)

    async def revise(self, run: str | Path, text: str, section: int | None = None, unpin: bool = False) -> State:
        """Says `text` to the Host or, with a `section`, straight to the Writer.

        With `unpin`, the author's own sentences may be rewritten too.
        """

        def change(state: State) -> None:
            if not state.draft:
                raise BadInput("That run has no post yet. Resume it first.")
            if not text.strip():
                raise BadInput("Say what to change.")
            if section is None:
                state.conversation.numbered = []  # no list is on the screen
                return changes.hear(state, "post", text.strip(), unpin)
            changes.add_feedback(state, "writer", text.strip(), section)
            if unpin:
                changes.unpin(state)

        return await self.resume(run, change)

    async def refresh(self, run: str | Path = "latest") -> State:
        """Reads the sources and the notes again, and mends what their changes touch."""
        folder = Folder.find(run, self.runs_dir)
        has_ended = folder.load(with_sources=False).status in ("done", "needs_human_review")
        if has_ended and folder.is_edited():
            await self.settled(folder.path)  # an edited sentence needs its receipts, or no change can lead to it
        with folder.locked():
            state = folder.load(with_sources=False)
            if "final.md" not in state.written:
                raise BadInput("That run has no finished post yet. Resume it first.")
            state.agenda.run_again("updater")
            folder.save_state(state)
        return await self.resume(folder.path)

    async def undo(self, run: str | Path = "latest") -> State:
        """Takes back the last change to the post, whichever command made it. No model is called."""
        async with self._open(Folder.find(run, self.runs_dir)) as opened:
            restore_as_command(opened, "undo")
            return opened.state

    async def redo(self, run: str | Path = "latest") -> State:
        """Makes again the change that was last undone. No model is called."""
        async with self._open(Folder.find(run, self.runs_dir)) as opened:
            restore_as_command(opened, "redo")
            return opened.state

    async def settled(self, run: str | Path) -> State:
        """A finished run, with the author's edits imported and checked."""
        folder = Folder.find(run, self.runs_dir)
        if folder.is_edited():
            if "updater" in folder.load(with_sources=False).agenda.redo:  # its patches are the author's to approve
                raise BadInput("That run is in the middle of a refresh. Finish it with `copydesk resume`.")
            unattended = copy(self)
            unattended.author = None
            state = await unattended.resume(folder.path)
            if state.errors:
                reason = state.stop_reason.partition(": ")[2]
                raise Stopped(state.errors[0], f"Your edits could not be checked. {reason}")
        return folder.load_finished()

    async def translate(self, run: str | Path, lang: Lang) -> State:
        """Makes a new run with the same post and receipts in the other language."""
        original = await self.settled(run)
        if original.lang == lang:
            raise BadInput(f"That post is in {lang} already. Give the other language with --lang.")
        self._warn_if_outdated(original)
        desk = copy(self)
        desk.flags = resumed_flags(original, self.flags)
        return await desk.start(translation_of(original, lang))

    async def check(self, post: str | Path, sources: Paths = (), links: bool = True) -> tuple[State, dict[str, Any]]:
        """Checks a draft without changing it. Returns its state, and what `check --json` prints."""
        [report] = await self.check_all([post], sources, links)
        if isinstance(report, Skipped):
            raise BadInput(report.reason)
        return report.state, report.as_json()

    async def check_all(
        self, posts: Iterable[str | Path], sources: Paths = (), links: bool = True
    ) -> list[Report | Skipped]:
        """A report on each draft, under one set of limits. A draft that cannot be checked stops no other."""
        settings = load_settings(**self.flags)
        models = ModelPool(settings, self.emit)
        open_run = partial(self._open, shared=models, inherit=False)
        files = [Path(os.path.expanduser(post)) for post in posts]  # noqa: PTH111  (Path's raises on an unknown ~user)
        has_own_roles = bool(self.team.roles or self.team.tools or self.team.middlewares)
        try:
            models.budget.check_prices()
            await sandbox_for(settings)
            return await check_drafts(
                files, locations(sources), settings, open_run, self.emit, not has_own_roles, links
            )
        finally:
            await models.aclose()

    async def batch(self, topics: list[str], done: Callable[[State], None], **brief: Any) -> list[State]:
        """Writes a post on each topic, and calls `done` with each. A topic that an earlier batch began is resumed."""
        begun = {} if self.flags.get("fresh") else _runs_by_key(self.runs_dir)
        models = ModelPool(load_settings(**self.flags), self.emit)
        at_once = asyncio.Semaphore(OPEN_RUNS)

        async def write_one(topic: str) -> State:
            state = State(topic=topic)
            try:
                state = self.brief(topic, **brief)
                state.batch_key = digest(state.brief, state.agenda.unread, state.samples)
                async with at_once:
                    if state.batch_key in begun:
                        state = await self.resume(begun[state.batch_key], models=models)
                    else:
                        state = await self.start(state, models)
            except CopydeskError as error:
                state.status, state.errors, state.stop_reason = "stopped", ["bad_input"], str(error)
            done(state)
            return state

        try:
            models.budget.check_prices()
            self.brief("any topic", **brief)  # a bad option is one error, not one a topic
            return await asyncio.gather(*map(write_one, topics))
        finally:
            await models.aclose()

    def _warn_if_outdated(self, state: State) -> None:
        warning = "" if "updater" in state.agenda.redo else outdated_warning(state)
        if warning:
            self.emit(Event("warning", warning))

    @asynccontextmanager
    async def _open(self, folder: Folder, shared: ModelPool | None = None, inherit: bool = True) -> AsyncIterator[Run]:
        """`shared` are the models of a batch. With `inherit`, the run keeps its flags, except those given now."""
        with folder.locked(), logger.contextualize(run=str(folder.path)):
            state = folder.load()
            note_trusted_examples(state)
            flags = resumed_flags(state, self.flags) if inherit else self.flags
            settings = load_settings(**flags)
            settings.auto = settings.auto or self.author is None or state.kind == "check"  # none of these has gates
            models = shared.under(settings) if shared else ModelPool(settings, self.emit)
            models.budget.check_prices()
            sandbox = await sandbox_for(models.settings)
            state.options = storable_flags(flags)
            state.max_revisions = models.settings.max_revisions
            sheet = folder.path.parent / state.voice_file
            if state.voice_file and sheet.exists():  # the author may have edited it
                state.voice = read_text(sheet)
            author = None if models.settings.auto else self.author
            run = Run(state, folder, models, self.emit, author, self.team, sandbox)
            log = _log_to(folder)
            is_interrupted = False
            try:
                yield run
            except (KeyboardInterrupt, asyncio.CancelledError):
                is_interrupted = True
                raise
            finally:
                await run.aclose(wait=not is_interrupted)
                logger.remove(log)
                if not shared:
                    await models.aclose()


def _record_stop(run: Run, reason: BaseException) -> None:
    """Saves why the run ended early. An interruption is then raised again."""
    if isinstance(reason, OSError):
        name = "disk_full" if reason.errno in NO_ROOM else "disk_error"
        reason = Stopped(name, f"Cannot write to {run.folder.path}: {reason.strerror}. Make room, then resume.")
    state = run.state
    state.status = "paused"
    if isinstance(reason, Stopped):
        state.status, state.errors, state.stop_reason = "stopped", [reason.name], str(reason)
    with suppress(OSError):
        run.folder.save_state(state)
    if not isinstance(reason, Paused | Stopped):
        run.emit(Event("note", f"Interrupted. Go on with: copydesk resume {run.folder.path}"))
        raise reason


def _log_to(folder: Folder) -> int:
    return logger.add(
        folder.path / "run.log",
        level="TRACE",
        format="{time} {message}",
        filter=lambda record: record["extra"].get("run") == str(folder.path),
        diagnose=False,
    )


def _runs_by_key(runs_dir: Path) -> dict[str, Path]:
    runs = {}
    for path in list_runs(runs_dir):
        with suppress(BadInput):
            runs[Folder(path).load(with_sources=False).batch_key] = path
    return runs
