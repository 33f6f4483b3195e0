"""What the runs in one process share: connections, the embedded model, and the limits."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from copy import copy
from typing import TypeVar

import httpx2

from copydesk.configs.settings import Endpoint, Settings
from copydesk.domain.events import Emit, ignore
from copydesk.llm.call import Call
from copydesk.llm.embedded import Embedded
from copydesk.llm.ledger import Ledger
from copydesk.llm.server import connect
from copydesk.llm.wire import Wire

T = TypeVar("T")


class Models:
    def __init__(self, settings: Settings, emit: Emit = ignore) -> None:
        self.settings = settings
        self.emit = emit
        self.ledger = Ledger(settings)
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._loading = asyncio.Lock()
        self.learning_voice = asyncio.Lock()
        self._wires: dict[Endpoint, Wire] = {}
        self._clients: dict[tuple[str, str, str], httpx2.AsyncClient] = {}
        self._embedded: dict[str, Embedded] = {}

    def under(self, settings: Settings) -> "Models":
        """For a run with settings of its own, such as its model. Connections and limits are still shared."""
        for role in settings.roles:
            self.ledger.check_price(settings.endpoint(role))
        view = copy(self)
        view.settings = settings
        return view

    @asynccontextmanager
    async def line_to(self, endpoint: Endpoint, call: Call) -> AsyncIterator[Wire]:
        """Waits for a call's turn. The embedded model starts on its first call, so a replay never loads it."""
        if endpoint.base_url:
            async with self._slots:
                yield self.hosted_wire(endpoint)
            return
        async with self._loading:
            if endpoint.model not in self._embedded:
                self._embedded[endpoint.model] = await _in_thread(lambda: Embedded(endpoint, self.emit))
        embedded = self._embedded[endpoint.model]
        async with self._slots, embedded.seats(call.most_tokens_read + call.room, alone=call.yes_or_no):
            yield self._wire(endpoint, embedded.base_url, embedded.key, None)  # a CPU reads for minutes in silence

    def hosted_wire(self, endpoint: Endpoint) -> Wire:
        address = endpoint.address.get_secret_value() or str(endpoint.base_url)
        return self._wire(endpoint, address, endpoint.key.get_secret_value(), self.settings.stall_seconds)

    def _wire(self, endpoint: Endpoint, address: str, key: str, stall_seconds: float | None) -> Wire:
        server = endpoint.provider, address, key
        if server not in self._clients:
            self._clients[server] = connect(endpoint, address, key)
        if endpoint not in self._wires:
            self._wires[endpoint] = Wire(endpoint, self._clients[server], stall_seconds, address, self.emit)
        return self._wires[endpoint]

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()
        for embedded in self._embedded.values():
            embedded.close()


async def _in_thread(work: Callable[[], T]) -> T:
    """Like asyncio.to_thread, but Ctrl-C need not wait for a download to end."""
    future: Future[T] = Future()

    def run() -> None:
        future.set_running_or_notify_cancel()
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
