"""What happens when an endpoint does not know a model: a stored run moves to another, and a new one is told which."""

import asyncio
from difflib import SequenceMatcher

from copydesk.configs.endpoints import default_model
from copydesk.configs.settings import Endpoint
from copydesk.domain.errors import Stopped
from copydesk.domain.events import Emit, Event
from copydesk.llm.faults import UnknownModel
from copydesk.llm.models import Models
from copydesk.store.journal import Journal

MOST_LISTED = 15


class Successors:
    def __init__(self, models: Models, journal: Journal, emit: Emit) -> None:
        self.models, self.emit = models, emit
        self._served_before = {answer.model for answer in journal.paid}
        self._names: dict[tuple[str | None, str], str] = {}
        self._choosing = asyncio.Lock()

    def serving(self, endpoint: Endpoint) -> Endpoint:
        """The endpoint, with its model's successor if it has needed one."""
        successor = self._names.get((endpoint.base_url, endpoint.model))
        return endpoint.model_copy(update={"model": successor}) if successor else endpoint

    async def replace(self, gone: Endpoint, fault: UnknownModel) -> None:
        """Only a model that has served this run is replaced. Any other name may be a slip, and stops the run."""
        if not gone.base_url:
            raise fault
        async with self._choosing:
            if (gone.base_url, gone.model) in self._names:
                return
            served = list(await self.models.hosted_wire(gone).served_models())
            successor = self._choose(gone, served)
            if not successor:
                raise _with_choices(gone, fault, served)
            self.models.ledger.check_price(gone.model_copy(update={"model": successor}))
            self._names[gone.base_url, gone.model] = successor
            news = f"{gone.model} is no longer served, so this run goes on with {successor}."
            self.emit(Event("warning", f"{news} What it has paid for is kept. To choose another, resume with --model."))

    def _choose(self, gone: Endpoint, served: list[str]) -> str | None:
        is_successor = gone.model in self._names.values()
        if gone.model in served or gone.model not in self._served_before or is_successor:
            return None
        default = default_model(self.models.settings, gone.provider)
        if default != gone.model and (default in served or (gone.provider and not served)):
            return default
        return served[0] if len(served) == 1 else None


def _with_choices(gone: Endpoint, fault: UnknownModel, served: list[str]) -> Stopped:
    others = [name for name in served if name != gone.model]
    if not others:
        return fault
    others.sort(key=lambda name: -SequenceMatcher(None, name, gone.model).ratio())
    listed = ", ".join(others[:MOST_LISTED])
    if len(others) > MOST_LISTED:
        listed += f" and {len(others) - MOST_LISTED} more"
    prefix = "" if gone.provider in ("", "openai") else f"{gone.provider}:"
    return Stopped(fault.name, f"{fault.said} It serves {listed}. Pick one, as in --model {prefix}{others[0]}")
