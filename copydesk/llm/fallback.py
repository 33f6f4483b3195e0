"""When an endpoint does not serve a model, a stored run falls back to another, and a new run is told the choices."""

import asyncio
from difflib import SequenceMatcher

from copydesk.configs.endpoints import Endpoint, default_model
from copydesk.domain.errors import Stopped
from copydesk.domain.events import Emit, Event
from copydesk.llm.pool import ModelPool
from copydesk.llm.providers.errors import UnknownModel
from copydesk.store.journal import Journal

MOST_LISTED = 15


class FallbackModels:
    def __init__(self, models: ModelPool, journal: Journal, emit: Emit) -> None:
        self.models, self.emit = models, emit
        self._served_before = {answer.model for answer in journal.paid}
        self._names: dict[tuple[str | None, str], str] = {}
        self._choosing = asyncio.Lock()

    def serving(self, endpoint: Endpoint) -> Endpoint:
        """Returns the endpoint with its fallback model, if it has needed one."""
        fallback = self._names.get((endpoint.base_url, endpoint.model))
        return endpoint.model_copy(update={"model": fallback}) if fallback else endpoint

    async def replace(self, gone: Endpoint, error: UnknownModel) -> None:
        """Only a model that has served this run is replaced. Any other name may be a slip, and stops the run."""
        if not gone.base_url:
            raise error
        async with self._choosing:
            if (gone.base_url, gone.model) in self._names:
                return
            served = list(await self.models.client(gone).connection.served_models())
            fallback = self._choose(gone, served)
            if not fallback:
                raise _with_choices(gone, error, served)
            self.models.budget.check_price(gone.model_copy(update={"model": fallback}))
            self._names[gone.base_url, gone.model] = fallback
            news = f"{gone.model} is no longer served, so this run goes on with {fallback}."
            self.emit(Event("warning", f"{news} What it has paid for is kept. To choose another, resume with --model."))

    def _choose(self, gone: Endpoint, served: list[str]) -> str | None:
        is_fallback = gone.model in self._names.values()
        if gone.model in served or gone.model not in self._served_before or is_fallback:
            return None
        default = default_model(self.models.settings, gone.provider)
        if default != gone.model and (default in served or (gone.provider and not served)):
            return default
        return served[0] if len(served) == 1 else None


def _with_choices(gone: Endpoint, error: UnknownModel, served: list[str]) -> Stopped:
    others = [name for name in served if name != gone.model]
    if not others:
        return error
    others.sort(key=lambda name: -SequenceMatcher(None, name, gone.model).ratio())
    listed = ", ".join(others[:MOST_LISTED])
    if len(others) > MOST_LISTED:
        listed += f" and {len(others) - MOST_LISTED} more"
    prefix = "" if gone.provider in ("", "openai") else f"{gone.provider}:"
    return Stopped(error.name, f"{error.said} It serves {listed}. Pick one, as in --model {prefix}{others[0]}")
