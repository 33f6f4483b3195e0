"""Context windows: how many tokens a model is given, prompt and answer together."""

import asyncio
from contextlib import suppress

from copydesk.configs.endpoints import Endpoint
from copydesk.domain.errors import Stopped, TooLong
from copydesk.domain.text import tokens_in
from copydesk.llm.budget import Usage, listed_price
from copydesk.llm.call import Call
from copydesk.llm.pool import ModelPool
from copydesk.store.journal import Answer, Journal

ASSUMED_WINDOW, LEAST_WINDOW, OLLAMA_LEAST_WINDOW = 128_000, 1024, 4096
# The names that vLLM, OpenRouter, Groq, Mistral and Anthropic give the window in their lists of models.
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")
LIST_NO_WINDOW = ("openai", "azure", "gemini")
NEVER_TRUNCATE = ("openai", "anthropic", "gemini", "deepseek", "azure")  # they refuse a long prompt instead


class Windows:
    """Each window is found once and kept in the run's journal, so that a resumed run builds the same prompts."""

    def __init__(self, models: ModelPool, journal: Journal) -> None:
        self.models, self.journal = models, journal
        self._finding = asyncio.Lock()

    def known(self, endpoint: Endpoint) -> int | None:
        """The window, if the journal or the settings have it."""
        return self.journal.windows.get(_name(endpoint), endpoint.context)

    async def find(self, endpoint: Endpoint) -> int:
        async with self._finding:
            window = self.known(endpoint)
            if not window:
                window = await self._look_up(endpoint)
                self.journal.set_window(_name(endpoint), window)
            return window

    def shrink(self, endpoint: Endpoint, call: Call, error: TooLong) -> None:
        """Makes the window too small for `call`, even where the server counts more tokens than we do."""
        needed = call.estimated_tokens + call.room
        window = error.limit if error.limit and error.limit < needed else needed * 3 // 4
        window = max(window, LEAST_WINDOW)
        known = self.known(endpoint)
        if not known or window < known:
            self.journal.set_window(_name(endpoint), window)

    async def _look_up(self, endpoint: Endpoint) -> int:
        """Some models cost more for every token of a long prompt. Their window ends where that price starts."""
        served, listed = await self._served(endpoint), listed_price(endpoint, Usage(1, 1))
        if not listed:
            return served or ASSUMED_WINDOW
        dearer_tiers = getattr(listed.model_price.input_mtok, "tiers", [])
        return min([served or listed.model.context_window or ASSUMED_WINDOW, *(tier.start for tier in dearer_tiers)])

    async def _served(self, endpoint: Endpoint) -> int | None:
        if endpoint.provider in LIST_NO_WINDOW:
            return None
        entry = {}
        with suppress(Stopped):  # the first call will say what is wrong
            served = await self.models.client(endpoint).connection.served_models()
            entry = served.get(endpoint.model, {})
        for name in WINDOW_FIELDS:
            if isinstance(entry.get(name), int) and entry[name] >= LEAST_WINDOW:
                return entry[name]
        return None


def check_not_truncated(endpoint: Endpoint, call: Call, answer: Answer) -> None:
    """Ollama cuts a prompt to its window, or to half of it, and shows that only in its count of tokens."""
    if endpoint.provider in NEVER_TRUNCATE:
        return
    sent, read = tokens_in(call.prompt), answer.input_tokens
    fills_a_window = read >= 2000 and any(abs(2**power - read) < 100 for power in range(11, 18))
    if sent > 2048 and read < (0.9 if fills_a_window else 0.5) * sent:
        detail = f"{answer.model} read {read} tokens of a prompt of about {sent}."
        raise TooLong(detail, answer.key, limit=max(read, OLLAMA_LEAST_WINDOW))


def _name(endpoint: Endpoint) -> str:
    """The name holds the `context` setting, so that setting it anew undoes any shrinking."""
    return f"{endpoint.model} at {endpoint.context}" if endpoint.context else endpoint.model
