"""Many posts at once, under one set of limits."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copydesk.configs.settings import load_settings
from copydesk.domain.errors import BadInput, CopydeskError
from copydesk.domain.state import State
from copydesk.domain.text import digest
from copydesk.llm.door import Models
from copydesk.store.folder import Folder
from copydesk.store.listing import list_runs

if TYPE_CHECKING:
    from copydesk.api.desk import Desk

OPEN_RUNS = 32  # each holds files open


async def write_all(
    desk: "Desk", topics: list[str], done: Callable[[State], None], brief: dict[str, Any]
) -> list[State]:
    """A topic that an earlier batch began is resumed."""
    begun = {} if desk.flags.get("fresh") else _runs_by_key(desk.runs_dir)
    models = Models(load_settings(**desk.flags), desk.emit)
    at_once = asyncio.Semaphore(OPEN_RUNS)

    async def write_one(topic: str) -> State:
        state = State(topic=topic)
        try:
            state = desk.brief(topic, **brief)
            state.batch_key = digest(state.brief, state.agenda.unread, state.samples)
            async with at_once:
                if state.batch_key in begun:
                    state = await desk.resume(begun[state.batch_key], models=models)
                else:
                    state = await desk.start(state, models)
        except CopydeskError as error:
            state.status, state.errors, state.stop_reason = "stopped", ["bad_input"], str(error)
        done(state)
        return state

    try:
        models.ledger.check_prices()
        desk.brief("any topic", **brief)  # a bad option is one error, not one a topic
        return await asyncio.gather(*map(write_one, topics))
    finally:
        await models.aclose()


def _runs_by_key(runs_dir: Path) -> dict[str, Path]:
    runs = {}
    for path in list_runs(runs_dir):
        with suppress(BadInput):
            runs[Folder(path).load(with_sources=False).batch_key] = path
    return runs
