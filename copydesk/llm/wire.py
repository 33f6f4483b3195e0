"""Requests to one model, bent to what that model turns out to accept."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import httpx2

from copydesk.configs.settings import Endpoint, merged
from copydesk.domain.errors import Refused, TooLong
from copydesk.domain.events import Emit, Event, ignore
from copydesk.domain.text import printable, tokens_in
from copydesk.llm.anthropic_messages import AnthropicMessages
from copydesk.llm.call import Call, OnText
from copydesk.llm.dialect import Dialect, Json
from copydesk.llm.faults import OUT_OF_ROOM, Rejected, Transient, classify
from copydesk.llm.habits import Habits
from copydesk.llm.openai_chat import OpenAIChat
from copydesk.llm.openai_responses import OpenAIResponses
from copydesk.llm.server import NETWORK_ERRORS, served_models, url_of
from copydesk.llm.stream import Complaint, Garbled, post, read_event
from copydesk.store.journal import Answer

PATIENCE = 10  # times the stall limit, before an answer's first word: the model may be thinking
BROKE_OFF = ("", "error", "insufficient_system_resource", "abort", "aborted")
OLLAMA_LEAST_WINDOW = 4096


class Wire:
    def __init__(
        self,
        endpoint: Endpoint,
        client: httpx2.AsyncClient,
        stall_seconds: float | None,
        address: str = "",
        emit: Emit = ignore,
    ) -> None:
        self.endpoint, self.client, self.stall_seconds, self.emit = endpoint, client, stall_seconds, emit
        self.habits = Habits(endpoint)
        self._address = address or endpoint.address.get_secret_value()
        self._server = endpoint.base_url or "the embedded model"
        self._unanswered: set[asyncio.Timeout] = set()

    def room_for(self, call: Call) -> int:
        return self.habits.room_for(call)

    async def served_models(self) -> dict[str, Json]:
        return await served_models(self.client, url_of(self.endpoint, self._address, "models"))

    async def send(self, call: Call, on_text: OnText | None = None) -> Answer | None:
        """None if the model's complaint taught us a habit, and the call should be sent again."""
        dialect = self._dialect_for(call)
        try:
            await self._listen(dialect, on_text)
        except Complaint as complaint:
            if not re.search(OUT_OF_ROOM, complaint.body, re.I):
                self._learn_or_raise(complaint, dialect)
                return None
            dialect.answer.finish, dialect.answer.output_tokens = "length", dialect.room
        except TimeoutError:
            seconds = (self.stall_seconds or 0) * (1 if dialect.answer.text else PATIENCE)
            raise Transient(f"{self._server} was silent for {seconds:g} s.") from None
        except (*NETWORK_ERRORS, Garbled) as error:
            raise Transient(f"No whole answer came from {self._server} ({type(error).__name__}).") from None
        return self._finished(call, dialect.answer)

    def _dialect_for(self, call: Call) -> Dialect:
        if self.endpoint.provider == "anthropic":
            return AnthropicMessages(call, self.habits)
        if call.tools and "responses_for_tools" in self.habits.quirks:
            return OpenAIResponses(call, self.habits)
        return OpenAIChat(call, self.habits)

    async def _listen(self, dialect: Dialect, on_text: OnText | None) -> None:
        answer = dialect.answer
        async with asyncio.timeout(None) as silence, aclosing(self._events(dialect)) as events:
            self._allow(silence, PATIENCE)
            self._unanswered.add(silence)
            try:
                async for event in events:
                    heard = answer.text
                    read_event(dialect, event)
                    self._allow(silence, 1 if answer.text else PATIENCE)
                    if answer.text:
                        self._unanswered.discard(silence)
                    if on_text and answer.text != heard:
                        on_text(printable(without_thinking(answer.text)))
            finally:
                self._unanswered.discard(silence)
        for queued in self._unanswered:  # a server that takes one call at a time has just moved on
            self._allow(queued, PATIENCE)

    def _allow(self, silence: asyncio.Timeout, stalls: int) -> None:
        if self.stall_seconds and not silence.expired():
            silence.reschedule(asyncio.get_running_loop().time() + stalls * self.stall_seconds)

    def _events(self, dialect: Dialect) -> AsyncGenerator[Any, None]:
        body = merged(dialect.body(), json.loads(self.endpoint.extra_body))
        return post(self.client, url_of(self.endpoint, self._address, dialect.path), body)

    def _learn_or_raise(self, complaint: Complaint, dialect: Dialect) -> None:
        fault = classify(self.endpoint, complaint.status, complaint.body, complaint.headers)
        if isinstance(fault, TooLong) and fault.limit:
            self.habits.window = fault.limit
            if self.room_for(dialect.call) < dialect.room:  # only the room for thinking was too much
                return
        if isinstance(fault, Rejected) and complaint.status in (400, 422):
            had_effort = self.habits.effort
            lesson = self.habits.learn(complaint.body, dialect.quirks, dialect.room)
            if lesson == "no_effort" and had_effort and self.endpoint.reasoning_effort:
                self.emit(Event("warning", f"Going on without `reasoning_effort`. {fault.said}"))
            if lesson:
                return
        raise fault from None

    def _finished(self, call: Call, answer: Answer) -> Answer:
        if answer.finish.startswith("content_filter"):
            raise Refused(f"The moderation of {self._server} stopped an answer.")
        if answer.finish in BROKE_OFF:
            raise Transient(f"The answer from {self._server} broke off.")
        answer.input_tokens = answer.input_tokens or call.tokens_read
        answer.output_tokens = answer.output_tokens or tokens_in(answer.text)

        said = without_thinking(answer.text)
        spent_in_silence = answer.finish == "length" and not said and not call.only_warms
        if said != answer.text or spent_in_silence:
            self.habits.thinks = True
        answer.text = printable(said)
        return answer


def without_thinking(text: str) -> str:
    """Reasoning stands between tags that open the answer, or before a closing tag that was never opened."""
    before, closing, after = text.partition("</think>")
    if before.lstrip().startswith("<think>"):
        return after.lstrip()
    is_mentioned = "<think>" in before or before.endswith("`")
    return after.lstrip() if closing and not is_mentioned else text


def check_not_truncated(call: Call, answer: Answer) -> None:
    """Ollama cuts a prompt to its window, or to half of it, and shows it only in the count."""
    sent, read = tokens_in(call.prompt), answer.input_tokens
    fills_a_window = read >= 2000 and any(abs(2**power - read) < 100 for power in range(11, 18))
    if sent > 2048 and read < (0.9 if fills_a_window else 0.5) * sent:
        detail = f"{answer.model} read {read} tokens of a prompt of about {sent}."
        raise TooLong(detail, answer.key, limit=max(read, OLLAMA_LEAST_WINDOW))
