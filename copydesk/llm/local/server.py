"""A llama.cpp server inside this process, which serves the embedded model on a loopback port."""

import asyncio
import math
import os
import secrets
import socket
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from pydantic import SecretStr

from copydesk.configs.endpoints import EMBEDDED_CONTEXT, Endpoint
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Emit, Event
from copydesk.llm.local.weights import weights

SLOTS = 4  # writing is bound by memory, so answers written together cost little more than one


class LocalServer:
    def __init__(self, endpoint: Endpoint, emit: Emit) -> None:
        import xllamacpp

        path = weights(endpoint.model, emit)
        emit(Event("progress", f"loading {path.name}"))
        context = endpoint.context or EMBEDDED_CONTEXT
        self._queue, self._slots, self._slot_size = asyncio.Lock(), asyncio.Semaphore(SLOTS), context / SLOTS
        self.key = SecretStr(secrets.token_urlsafe())  # the server answers any browser origin
        params = xllamacpp.CommonParams()
        params.model.path, params.api_keys, params.port = str(path), [self.key.get_secret_value()], _free_port()
        params.n_ctx, params.n_parallel, params.cache_ram_mib = context, SLOTS, 256
        params.kv_unified = True  # so that one long call can use the whole context
        params.verbosity, params.warmup = 0, False
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
        try:
            self._server: Any = xllamacpp.Server(params)
        except RuntimeError:
            raise BadInput(f"llama.cpp cannot load {path}. Delete it to fetch it again, or name another.") from None
        self.url = f"{self._server.listening_address}/v1"

    @classmethod
    async def start(cls, endpoint: Endpoint, emit: Emit) -> "LocalServer":
        """Loads the model in a daemon thread, so that Ctrl-C need not wait for a download to end."""
        started: Future[LocalServer] = Future()

        def load() -> None:
            started.set_running_or_notify_cancel()
            try:
                started.set_result(cls(endpoint, emit))
            except Exception as error:
                started.set_exception(error)

        threading.Thread(target=load, daemon=True).start()
        return await asyncio.wrap_future(started)

    @asynccontextmanager
    async def slots(self, tokens: int, alone: bool) -> AsyncIterator[None]:
        """Holds enough of the context for a call. `alone` keeps it on the slot that has its prefix cached."""
        async with AsyncExitStack() as held:
            async with self._queue:
                for _ in range(SLOTS if alone else min(SLOTS, math.ceil(tokens / self._slot_size))):
                    await held.enter_async_context(self._slots)
            yield

    def close(self) -> None:
        self._server = None


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    return cores if cores <= 4 else max(4, cores // 2)  # past that, half are usually hyperthreads


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
