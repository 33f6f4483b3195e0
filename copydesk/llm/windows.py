"""How many tokens a model can hold, prompt and answer together."""

import asyncio
from contextlib import suppress

from copydesk.configs.settings import Endpoint
from copydesk.domain.errors import Stopped, TooLong
from copydesk.llm.call import Call
from copydesk.llm.ledger import listing_of
from copydesk.llm.models import Models
from copydesk.store.journal import Journal

ASSUMED_WINDOW, LEAST_WINDOW = 128_000, 1024
# As vLLM, OpenRouter, Groq, Mistral and Anthropic list it.
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")
LIST_NO_WINDOW = ("openai", "azure", "gemini")


class Windows:
    """Those of one run. Each is found once and kept in the journal."""

    def __init__(self, models: Models, journal: Journal) -> None:
        self.models, self.journal = models, journal
        self._finding = asyncio.Lock()

    def known(self, endpoint: Endpoint) -> int | None:
        """Without asking anyone."""
        as_set = endpoint.context if endpoint.context_is_set else None
        return self.journal.windows.get(_name(endpoint), as_set)

    async def find(self, endpoint: Endpoint) -> int:
        async with self._finding:
            window = self.known(endpoint)
            if not window:
                window = await self._served(endpoint) or _listed(endpoint) or ASSUMED_WINDOW
                self.journal.set_window(_name(endpoint), window)
            return window

    def shrink(self, endpoint: Endpoint, call: Call, fault: TooLong) -> None:
        """To a size that `call` does not fit, even where the server counts more tokens than we do."""
        needed = call.tokens_read + call.room
        window = fault.limit if fault.limit and fault.limit < needed else needed * 3 // 4
        window = max(window, LEAST_WINDOW)
        known = self.known(endpoint)
        if not known or window < known:
            self.journal.set_window(_name(endpoint), window)

    async def _served(self, endpoint: Endpoint) -> int | None:
        if endpoint.provider in LIST_NO_WINDOW:
            return None
        entry = {}
        with suppress(Stopped):  # the first call will say what is wrong
            served = await self.models.hosted_wire(endpoint).served_models()
            entry = served.get(endpoint.model, {})
        for name in WINDOW_FIELDS:
            if isinstance(entry.get(name), int) and entry[name] >= LEAST_WINDOW:
                return entry[name]
        return None


def _listed(endpoint: Endpoint) -> int | None:
    listing = listing_of(endpoint)
    return listing.model.context_window if listing else None


def _name(endpoint: Endpoint) -> str:
    """With `context`, so that setting it anew undoes any shrinking."""
    return f"{endpoint.model} at {endpoint.context}" if endpoint.context_is_set else endpoint.model
