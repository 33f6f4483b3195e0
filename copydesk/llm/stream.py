"""One HTTP request, and the JSON events that come back."""

import json
from collections.abc import AsyncGenerator, Mapping
from typing import Any

import httpx2

from copydesk.llm.dialect import Dialect, Json


class Complaint(Exception):
    """A server's error, as it came. It may echo a key, so only `faults.classify` quotes it."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status)
        self.status, self.body, self.headers = status, body, headers or {}


class Garbled(Exception):
    """What came is not what the API describes."""


async def post(client: httpx2.AsyncClient, url: str, body: Json) -> AsyncGenerator[Any, None]:
    content = json.dumps(body)  # as ASCII, which can carry any string
    async with client.stream("POST", url, content=content, headers={"Content-Type": "application/json"}) as reply:
        if not reply.is_success:
            await reply.aread()
            raise Complaint(reply.status_code, reply.text, reply.headers)
        if "json" in reply.headers.get("content-type", ""):  # an error, or a server that does not stream
            yield _parsed(await reply.aread())
            return
        async for event in httpx2.EventSource(reply):
            if event.data.strip() not in ("", "[DONE]"):
                yield _parsed(event.data)


def read_event(dialect: Dialect, event: Any) -> None:
    try:
        error = dialect.error_in(event)
        if error:
            raise Complaint(200, json.dumps(error, ensure_ascii=False))
        dialect.read(event)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise Garbled from None


def _parsed(data: str | bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        raise Garbled from None
