"""Spending: what calls cost, and whether the next one may start."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from copydesk.configs.settings import Endpoint, Price, Settings
from copydesk.domain.errors import BadInput, Stopped
from copydesk.store.journal import Journal

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


class Spending(NamedTuple):
    tokens: int
    cost: float


class Ledger:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.journals: list[Journal] = []  # of every run under these limits
        self._in_flight: list[Spending] = []
        self._priced: set[Endpoint] = set()
        self._changed = asyncio.Condition()

    def check_prices(self) -> None:
        for role in self.settings.roles:
            self.check_price(self.settings.endpoint(role))

    def check_price(self, endpoint: Endpoint) -> None:
        if self.settings.budget is not None and self.price(endpoint, 1, 1) is None:
            raise BadInput(
                f"--budget needs a price for {endpoint.model}. Put it in copydesk.toml, in USD per million tokens:"
                f'\n[prices]\n"{endpoint.model}" = {{ input = 1.0, output = 4.0 }}'
            )

    def price(self, endpoint: Endpoint, read: int, written: int, cached: int = 0, stored: int = 0) -> float | None:
        """In dollars. Of the tokens `read`, `cached` came from the provider's cache and `stored` went into it."""
        cached = min(cached, read)
        stored = min(stored, read - cached)
        own = self.settings.prices.get(endpoint.model)
        if own:
            return _own_price(own, read, written, cached, stored)
        if not endpoint.base_url:
            return 0
        listed = listing_of(endpoint, read, written, cached, stored)
        return float(listed.total_price) if listed else None

    @asynccontextmanager
    async def reserve(self, endpoint: Endpoint, read: int, written: int, stored: int = 0) -> AsyncIterator[None]:
        """Holds a call's worst case while it is in flight. Waits if other calls may yet leave room for it."""
        cost = self.price(endpoint, read, written, stored=stored) if self.settings.budget is not None else 0
        if endpoint not in self._priced:  # the price list loads while the first call is in flight
            self._priced.add(endpoint)
            asyncio.get_running_loop().call_later(0.5, self.price, endpoint, 1, 1)
        worst = Spending(read + written, cost or 0)
        async with self._changed:
            while self._limit_passed_by([*self._in_flight, worst]):
                if not self._in_flight:
                    limit = self._limit_passed_by([worst])
                    raise Stopped("budget_exceeded", f"The next call could pass {limit}. Resume with a higher limit.")
                await self._changed.wait()
            self._in_flight.append(worst)
        try:
            yield
        finally:
            self._in_flight.remove(worst)
            async with self._changed:
                self._changed.notify_all()

    def _limit_passed_by(self, calls: list[Spending]) -> str | None:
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


def listing_of(
    endpoint: Endpoint, read: int = 1, written: int = 1, cached: int = 0, stored: int = 0
) -> "PriceCalculation | None":
    """The model's entry in the public table of prices and windows, and what such a call costs by it."""
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached, cache_write_tokens=stored)
    with suppress(LookupError):
        return calc_price(usage, endpoint.model, provider_api_url=endpoint.base_url)
    with suppress(LookupError):
        return calc_price(usage, endpoint.model)
    return None


def _own_price(price: Price, read: int, written: int, cached: int, stored: int) -> float:
    cached_rate = price.input if price.cached_input is None else price.cached_input
    stored_rate = price.input if price.cache_write is None else price.cache_write
    plain = read - cached - stored
    return (plain * price.input + cached * cached_rate + stored * stored_rate + written * price.output) / 1e6
