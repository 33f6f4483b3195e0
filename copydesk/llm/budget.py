"""What calls cost, and whether the limits on money and tokens let the next one start."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from copydesk.configs.endpoints import Endpoint
from copydesk.configs.settings import Price, Settings
from copydesk.domain.errors import BadInput, Stopped
from copydesk.llm.call import Call
from copydesk.store.journal import Answer, Journal

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


class Usage(NamedTuple):
    """The tokens of one call."""

    read: int
    written: int
    cached: int = 0  # the part of `read` that came from the provider's cache
    stored: int = 0  # the part of `read` that went into the cache
    stored_for_an_hour: int = 0  # the part of `stored` that has Anthropic's higher price

    @classmethod
    def of(cls, answer: Answer) -> "Usage":
        cached = min(answer.cached_input_tokens, answer.input_tokens)
        stored = min(answer.cache_write_tokens, answer.input_tokens - cached)
        return cls(answer.input_tokens, answer.output_tokens, cached, stored, min(answer.hour_cache_tokens, stored))


class Reservation(NamedTuple):
    tokens: int
    cost: float


class Budget:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.journals: list[Journal] = []  # of every run under these limits
        self._in_flight: list[Reservation] = []
        self._changed = asyncio.Condition()

    def check_prices(self) -> None:
        for role in self.settings.roles:
            self.check_price(self.settings.endpoint(role))

    def check_price(self, endpoint: Endpoint) -> None:
        if self.settings.budget is not None and self.price(endpoint, Usage(1, 1)) is None:
            raise BadInput(
                f"--budget needs a price for {endpoint.model}. Put it in copydesk.toml, in USD per million tokens:"
                f'\n[prices]\n"{endpoint.model}" = {{ input = 1.0, output = 4.0 }}'
            )

    def price(self, endpoint: Endpoint, usage: Usage) -> float | None:
        """The cost in dollars, or None if the model's price is not known."""
        if endpoint.model in self.settings.prices:
            return _configured_price(self.settings.prices[endpoint.model], usage)
        if not endpoint.base_url:
            return 0
        listed = listed_price(endpoint, usage)
        return float(listed.total_price) if listed else None

    @asynccontextmanager
    async def reserve(self, endpoint: Endpoint, call: Call, output_limit: int) -> AsyncIterator[None]:
        """Holds a call's worst case while it is in flight. Waits if other calls may yet leave room for it."""
        read = call.most_tokens_at(endpoint)
        stored = read if call.opening or call.tools else 0  # at worst, it all goes into the cache at a surcharge
        usage = Usage(read, output_limit, 0, stored, stored if endpoint.caches_for_an_hour else 0)
        cost = self.price(endpoint, usage) if self.settings.budget is not None else 0
        worst = Reservation(read + output_limit, cost or 0)
        async with self._changed:
            while limit := self._limit_passed_by([*self._in_flight, worst]):
                if not self._in_flight:
                    raise Stopped("budget_exceeded", f"The next call could pass {limit}. Resume with a higher limit.")
                await self._changed.wait()
            self._in_flight.append(worst)
        try:
            yield
        finally:
            self._in_flight.remove(worst)
            async with self._changed:
                self._changed.notify_all()

    def _limit_passed_by(self, calls: list[Reservation]) -> str | None:
        max_tokens, budget = self.settings.max_tokens, self.settings.budget
        if max_tokens:
            used = sum(journal.tokens for journal in self.journals)
            if used + sum(call.tokens for call in calls) > max_tokens:
                return f"--max-tokens {max_tokens} ({used} used)"
        if budget is not None:
            spent = sum(journal.cost for journal in self.journals)
            if spent + sum(call.cost for call in calls) > budget:
                return f"--budget {budget:g} (${spent:.4f} spent)"
        return None


def listed_price(endpoint: Endpoint, usage: Usage) -> "PriceCalculation | None":
    """The model's entry in the public table of prices and windows, with what `usage` costs by it."""
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.read,
        output_tokens=usage.written,
        cache_read_tokens=usage.cached,
        cache_write_tokens=usage.stored,
        cache_write_1h_tokens=usage.stored_for_an_hour,
    )
    with suppress(LookupError):
        return genai_prices.calc_price(counts, endpoint.model, provider_api_url=endpoint.base_url)
    with suppress(LookupError):
        return genai_prices.calc_price(counts, endpoint.model)
    return None


def _configured_price(price: Price, usage: Usage) -> float:
    cached_rate = price.input if price.cached_input is None else price.cached_input
    stored_rate = price.input if price.cache_write is None else price.cache_write
    millionths = (
        (usage.read - usage.cached - usage.stored) * price.input
        + usage.cached * cached_rate
        + (usage.stored - usage.stored_for_an_hour) * stored_rate
        + usage.stored_for_an_hour * 2 * price.input
        + usage.written * price.output
    )
    return millionths / 1e6
