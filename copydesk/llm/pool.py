"""What the runs in one process share: connections, the embedded model, and the limits."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import copy

from pydantic import SecretStr

from copydesk.configs.endpoints import Endpoint
from copydesk.configs.settings import Settings
from copydesk.domain.events import Emit, ignore
from copydesk.llm.budget import Budget
from copydesk.llm.call import Call
from copydesk.llm.local.server import LocalServer
from copydesk.llm.providers.client import ModelClient
from copydesk.llm.providers.connection import Connection, base_url_of


class ModelPool:
    def __init__(self, settings: Settings, emit: Emit = ignore) -> None:
        self.settings = settings
        self.emit = emit
        self.budget = Budget(settings)
        self.learning_voice = asyncio.Lock()
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._loading = asyncio.Lock()
        self._clients: dict[Endpoint, ModelClient] = {}
        self._connections: dict[tuple[object, ...], Connection] = {}
        self._local: dict[str, LocalServer] = {}

    def under(self, settings: Settings) -> "ModelPool":
        """The same connections and limits, for a run that has settings of its own, such as its model."""
        for role in settings.roles:
            self.budget.check_price(settings.endpoint(role))
        view = copy(self)
        view.settings = settings
        return view

    @asynccontextmanager
    async def slot(self, endpoint: Endpoint, call: Call) -> AsyncIterator[ModelClient]:
        """Waits for a call's turn. The embedded model starts on its first call, so a replay never loads it."""
        if endpoint.base_url:
            async with self._slots:
                yield self.client(endpoint)
            return
        async with self._loading:
            if endpoint.model not in self._local:
                self._local[endpoint.model] = await LocalServer.start(endpoint, self.emit)
        server = self._local[endpoint.model]
        async with self._slots, server.slots(call.most_tokens_at(endpoint) + call.room, alone=call.yes_or_no):
            yield self.client(endpoint.model_copy(update={"address": SecretStr(server.url), "key": server.key}))

    def client(self, endpoint: Endpoint) -> ModelClient:
        server = endpoint.provider, base_url_of(endpoint), endpoint.address, endpoint.key
        if server not in self._connections:
            self._connections[server] = Connection(endpoint)
        if endpoint not in self._clients:
            stall_seconds = self.settings.stall_seconds if endpoint.base_url else None  # a CPU reads for minutes
            self._clients[endpoint] = ModelClient(endpoint, self._connections[server], stall_seconds, self.emit)
        return self._clients[endpoint]

    async def aclose(self) -> None:
        for connection in self._connections.values():
            await connection.http.aclose()
        for server in self._local.values():
            server.close()
