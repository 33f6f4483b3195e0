"""What the three APIs have in common: a request words a call, and fills in its answer as the stream arrives."""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from typing import Any

from copydesk.configs.settings import merged
from copydesk.llm.call import Call, Json
from copydesk.llm.providers.connection import Connection
from copydesk.llm.providers.errors import ErrorReply, sdk_errors
from copydesk.llm.providers.quirks import Quirks
from copydesk.store.journal import Answer

TOOL_CALL = {"type": "tool_call"}  # holds the place of a tool call among an answer's `thoughts`


class Request(ABC):
    def __init__(self, call: Call, quirks: Quirks, connection: Connection) -> None:
        self.call, self.endpoint, self.connection = call, quirks.endpoint, connection
        # These are copies, since another call may teach `quirks` something while this one is in flight.
        self.quirks, self.effort, self.output_limit = set(quirks.names), quirks.effort, quirks.output_limit(call)
        self.tool_choice = "" if "no_tool_choice" in self.quirks else call.tool_choice
        self.marks_cache = "no_cache_marks" not in self.quirks
        self.answer = Answer(role=call.role, model=self.endpoint.model)
        self.saw_thinking = False

    @abstractmethod
    def body(self) -> Json:
        """The arguments for the SDK. Those that it has no name for go under "extra_body"."""

    @abstractmethod
    def send(self) -> AsyncGenerator[None, None]:
        """Yields after each event. It ends the answer with "stop", "length", "tool_calls" or another `finish`."""

    @property
    def is_writing(self) -> bool:
        """Whether the model is in the middle of its text, where a long silence means that the stream has stalled."""
        return bool(self.answer.text)

    def arguments(self) -> Json:
        """The body, with the author's `extra_body` merged into it at every depth."""
        body = self.body()
        extra = {name: merged(body.get(name), value) for name, value in json.loads(self.endpoint.extra_body).items()}
        text = json.dumps(merged(body, {"extra_body": extra}), ensure_ascii=False)
        return json.loads(text.encode(errors="replace"))  # the SDKs cannot send half of a surrogate pair


class OpenAIRequest(Request):
    """Events are read as plain dicts, because compatible servers add fields and leave others out."""

    @abstractmethod
    def read(self, event: Json) -> None:
        """Adds to the answer an event of the stream, or the whole reply of a server that does not stream."""

    async def send_with(self, create: Callable[..., Any]) -> AsyncGenerator[None, None]:
        from openai import AsyncStream

        arguments = self.arguments()
        with sdk_errors("openai", self.endpoint):
            async with create(**arguments) as response:
                if "json" in response.headers.get("content-type", ""):
                    whole = await response.json()
                    ErrorReply.check(whole)
                    self.read(whole)
                    yield
                    return
                async with await response.parse(to=AsyncStream[object]) as events:
                    async for event in events:
                        self.read(event)
                        yield


def in_received_order(parts: list[Json], tool_calls: list[Json]) -> list[Json]:
    """Puts the tool calls back in their places among an answer's other parts, as reasoning models require."""
    remaining = iter(tool_calls)
    ordered = [next(remaining, None) if part == TOOL_CALL else part for part in parts]
    return [*filter(None, ordered), *remaining]


def closed_schema(schema: Json, all_required: bool = False, without: tuple[str, ...] = ()) -> Json:
    """A copy in which no object takes fields of the model's own, and that lacks the keywords in `without`."""

    def close(part: Json) -> Json:
        return closed_schema(part, all_required, without)

    result = {keyword: value for keyword, value in schema.items() if keyword not in without}
    for keyword in ("properties", "$defs"):
        if keyword in result:
            result[keyword] = {name: close(part) for name, part in result[keyword].items()}
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if keyword in result:
            result[keyword] = [close(part) for part in result[keyword]]
    for keyword in ("items", "additionalProperties"):
        if isinstance(result.get(keyword), dict):
            result[keyword] = close(result[keyword])

    if "properties" in result:
        result["additionalProperties"] = False
        if all_required:
            result["required"] = list(result["properties"])
    return result


def strict_format(name: str, schema: Json) -> Json:
    """The schema as OpenAI's strict mode wants it."""
    return {"name": name, "schema": closed_schema(schema, all_required=True, without=("default",)), "strict": True}
