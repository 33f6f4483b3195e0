"""One request to one OpenAI-compatible model, bent to what that model turns out to accept."""

import asyncio
import json
import math
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import httpx2
import openai

from copydesk.configs.settings import Endpoint
from copydesk.domain.errors import Refused, TooLong
from copydesk.domain.text import printable, tokens_in
from copydesk.llm.faults import MODERATION, OVERFLOW, Transient, classify
from copydesk.store.journal import Answer

THINKING_ROOM = 6000
# Reasoning between tags that open the answer, or before a closing tag that was never opened.
THINKING = re.compile(r"\A\s*<think>.*?(?:</think>\s*|\Z)|\A(?:(?!<think>).)*?(?<!`)</think>\s*", re.S)
FINAL = f"{MODERATION}|{OVERFLOW}"
# What a 400 mentions, and the habit that is dropped (or taken up) because of it. The first that applies wins.
QUIRKS = {
    "short_answers": r"tokens'? is too large|range of max_tokens",
    "max_completion_tokens": "max_completion_tokens",
    "no_temperature": "temperature",
    "no_thinking": "enable_thinking",
    "no_stream_options": "stream_options|include_usage",
    "no_logprobs": "logprobs",
    "no_json_schema": "response_format|json_schema|json_object|json mode|structured output",
    "no_json_object": "response_format|json_object|json mode",
}


@dataclass(frozen=True)
class Call:
    role: str
    messages: list[dict[str, str]]
    temperature: float
    room: int  # tokens for the answer
    schema: dict[str, Any] | None = None
    yes_or_no: bool = False  # ask for the odds of the first token
    may_be_cut: bool = False  # the caller wants no more than `room`, whole or not
    take: int = 0

    @property
    def prompt(self) -> str:
        return "\n".join(message["content"] for message in self.messages)

    @property
    def most_tokens_read(self) -> int:
        """The estimate, with room for a tokenizer that does badly on this text."""
        return round(1.5 * tokens_in(self.prompt)) + 20


class Wire:
    def __init__(self, endpoint: Endpoint, client: openai.AsyncOpenAI, stall_seconds: float | None) -> None:
        self.endpoint, self.client, self.stall_seconds = endpoint, client, stall_seconds
        self.quirks: set[str] = set()

    def room_for(self, call: Call) -> int:
        thinks = self.quirks & {"thinks", "max_completion_tokens"}
        return min(call.room + THINKING_ROOM * bool(thinks), 4096 if "short_answers" in self.quirks else 32_000)

    async def send(self, call: Call) -> Answer | None:
        """None if the model's complaint taught us a quirk, and the call should be sent again."""
        known = set(self.quirks)
        try:
            async with asyncio.timeout(self.stall_seconds) as stall:
                return await self._collect(call, stall)
        except openai.APIStatusError as error:
            body = json.dumps(error.body, ensure_ascii=False)
            named = [quirk for quirk, words in QUIRKS.items() if quirk not in known and re.search(words, body, re.I)]
            if error.status_code in (400, 422) and named and not re.search(FINAL, body, re.I):
                self.quirks.add(named[0])
                return None
            raise classify(self.endpoint, error.status_code, body, error.response.headers) from None
        except TimeoutError:
            raise Transient(f"{self.endpoint.base_url} was silent for {self.stall_seconds:g} s.") from None
        except (openai.APIConnectionError, httpx2.HTTPError, ValueError) as error:
            cause = type(error.__cause__ or error).__name__
            raise Transient(f"No whole answer came from {self.client.base_url} ({cause}).") from None

    def _body(self, call: Call) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_completion_tokens" in self.quirks else "max_tokens"
        body: dict[str, Any] = {"messages": call.messages, "stream": True, limit: self.room_for(call)}
        if "no_temperature" not in self.quirks:
            body["temperature"] = call.temperature
        if "no_stream_options" not in self.quirks:
            body["stream_options"] = {"include_usage": True}
        if "no_thinking" in self.quirks:
            body["enable_thinking"] = False
        if call.yes_or_no and "no_logprobs" not in self.quirks:
            body |= {"logprobs": True, "top_logprobs": 10}
        if call.schema and not self.endpoint.base_url:
            from xllamacpp import json_schema_to_grammar

            body["grammar"] = json_schema_to_grammar(json.loads(json.dumps(call.schema), object_hook=_closed))
        elif call.schema and "no_json_schema" not in self.quirks:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": call.role, "schema": call.schema}}
        elif call.schema and "no_json_object" not in self.quirks:
            body["response_format"] = {"type": "json_object"}
        return body

    async def _events(self, call: Call) -> AsyncIterator[dict[str, Any]]:
        create = self.client.chat.completions.with_streaming_response.create
        body = self._body(call)
        async with create(
            model=self.endpoint.model, messages=body.pop("messages"), stream=True, extra_body=body
        ) as reply:
            if "json" in reply.headers.get("content-type", ""):  # an error, or a server that does not stream
                yield json.loads(await reply.read())
                return
            async for event in httpx2.EventSource(reply.http_response):
                if event.data.strip() not in ("", "[DONE]"):
                    yield json.loads(event.data)

    async def _collect(self, call: Call, stall: asyncio.Timeout) -> Answer:
        answer = Answer(role=call.role, model=self.endpoint.model)
        usage: dict[str, Any] = {}
        async for event in self._events(call):
            if self.stall_seconds:
                stall.reschedule(asyncio.get_running_loop().time() + self.stall_seconds)
            choice = (event.get("choices") or [{}])[0]
            if error := event.get("error") or choice.get("error"):
                raise classify(self.endpoint, 200, json.dumps(error, ensure_ascii=False), {})
            delta = choice.get("delta") or choice.get("message") or {}
            content = delta.get("content") or ""
            answer.text += content if isinstance(content, str) else "".join(p.get("text") or "" for p in content)
            answer.finish = choice.get("finish_reason") or answer.finish
            usage = event.get("usage") or usage
            if delta.get("reasoning_content") or delta.get("reasoning") or answer.text.startswith("<think>"):
                self.quirks.add("thinks")
            if answer.odds is None and (tokens := (choice.get("logprobs") or {}).get("content")):
                answer.odds = _odds(tokens[0].get("top_logprobs") or [])
        if answer.finish == "content_filter":
            raise Refused(f"The moderation of {self.endpoint.base_url} stopped an answer.")
        if answer.finish in ("", "error", "insufficient_system_resource", "abort", "aborted"):
            raise Transient(f"The answer from {self.client.base_url} broke off.")
        answer.input_tokens = usage.get("prompt_tokens") or tokens_in(call.prompt)
        answer.output_tokens = usage.get("completion_tokens") or tokens_in(answer.text)
        details = usage.get("prompt_tokens_details") or {}
        answer.cached_input_tokens = usage.get("prompt_cache_hit_tokens") or details.get("cached_tokens") or 0
        answer.text = printable(THINKING.sub("", answer.text, count=1))
        return answer


def check_not_truncated(call: Call, answer: Answer) -> None:
    """Ollama cuts a prompt to its window, or to half of it, and shows it only in the count."""
    sent, read = tokens_in(call.prompt), answer.input_tokens
    fills_a_window = read >= 2000 and any(abs(2**power - read) < 100 for power in range(11, 18))
    if sent > 2048 and read < (0.9 if fills_a_window else 0.5) * sent:
        raise TooLong(f"{answer.model} read {read} tokens of a prompt of about {sent}.", answer.key)


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """Left open, a small model spends most of its answer on fields of its own."""
    return schema | {"additionalProperties": False} if "properties" in schema else schema


def _odds(top: list[dict[str, Any]]) -> float | None:
    yes, no = (sum(math.exp(t["logprob"]) for t in top if t["token"].strip().lower() == w) for w in ("yes", "no"))
    return math.log((yes + 1e-9) / (no + 1e-9)) if yes or no else None
