"""Opens a run's folder for work, and records why the work stopped."""

import asyncio
import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from loguru import logger

from copydesk.agents.team import Team
from copydesk.configs.settings import load_settings
from copydesk.domain.errors import Paused, Stopped
from copydesk.domain.events import Author, Emit, Event
from copydesk.llm.door import Models
from copydesk.pipelines.context import Run
from copydesk.pipelines.examples import sandbox_for
from copydesk.sources.files import read_text
from copydesk.store.folder import Folder
from copydesk.store.run_flags import resumed_flags, storable_flags

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@asynccontextmanager
async def opened_run(
    folder: Folder,
    flags: dict[str, Any],
    emit: Emit,
    author: Author | None,
    team: Team,
    shared: Models | None = None,
    inherit: bool = True,
) -> AsyncIterator[Run]:
    """`shared` are the models of a batch. With `inherit`, the run keeps the flags that `flags` do not replace."""
    with folder.locked(), logger.contextualize(run=str(folder.path)):
        state = folder.load()
        flags = resumed_flags(state, flags) if inherit else flags
        settings = load_settings(**flags)
        models = shared.under(settings) if shared else Models(settings, emit)
        models.ledger.check_prices()
        sandbox = await sandbox_for(models.settings)
        state.options = storable_flags(flags)
        state.max_revisions = models.settings.max_revisions
        sheet = folder.path.parent / state.voice_file
        if state.voice_file and sheet.exists():  # the author may have edited it
            state.voice = read_text(sheet)
        run = Run(state, folder, models, emit, None if models.settings.auto else author, team, sandbox)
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


def record_stop(run: Run, reason: BaseException) -> None:
    """An interruption is raised again, once the run is saved."""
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
