"""Sends calls to one model: picks the API, watches for a stalled stream, and learns the model's quirks."""

import asyncio
import re
from contextlib import aclosing

from copydesk.configs.endpoints import Endpoint
from copydesk.domain.errors import TooLong
from copydesk.domain.events import Emit, Event
from copydesk.domain.text import printable, tokens_in
from copydesk.llm.call import Call, OnText
from copydesk.llm.providers.anthropic_messages import AnthropicMessages
from copydesk.llm.providers.connection import Connection
from copydesk.llm.providers.errors import (
    ABOUT_IMAGES,
    OUT_OF_ROOM,
    ErrorReply,
    PictureRejected,
    Rejected,
    Transient,
    UnknownModel,
    classify,
    error_in_answer,
)
from copydesk.llm.providers.openai_chat import OpenAIChat
from copydesk.llm.providers.openai_responses import OpenAIResponses
from copydesk.llm.providers.quirks import NO_TOOLS, Quirks
from copydesk.llm.providers.request import Request
from copydesk.store.journal import Answer

PATIENCE = 10  # times the stall limit, while the model is not writing: it may be thinking, or the call queued


class ModelClient:
    def __init__(self, endpoint: Endpoint, connection: Connection, stall_seconds: float | None, emit: Emit) -> None:
        self.endpoint, self.connection, self.stall_seconds, self.emit = endpoint, connection, stall_seconds, emit
        self.quirks = Quirks(endpoint)
        self._unanswered: set[asyncio.Timeout] = set()

    async def send(self, call: Call, on_text: OnText | None = None) -> Answer | None:
        """Returns None if the server's error showed a quirk, and the call should be sent again."""
        request = self._request_for(call)
        try:
            await self._listen(request, on_text)
        except ErrorReply as reply:
            if not re.search(OUT_OF_ROOM, reply.body, re.I):
                self._learn_or_raise(reply, request)
                return None
            request.answer.finish, request.answer.output_tokens = "length", request.output_limit
        except TimeoutError:
            seconds = (self.stall_seconds or 0) * (1 if request.is_writing else PATIENCE)
            raise Transient(f"{self.endpoint.server} was silent for {seconds:g} s.") from None
        if call.tool_choice == "none" and request.answer.tool_calls:  # some servers ignore the choice, as Ollama does
            self.quirks.names.add("no_tool_choice")
            request.answer.finish = "malformed"
        return self._finished(request)

    def _request_for(self, call: Call) -> Request:
        quirks = self.quirks.names
        cannot_forbid_tools = call.tool_choice == "none" and "no_tool_choice" in quirks
        if call.tools and ("no_tools" in quirks or cannot_forbid_tools):
            call = call.without_tools()
        if self.endpoint.provider == "anthropic":
            return AnthropicMessages(call, self.quirks, self.connection)
        if call.tools and "responses_for_tools" in quirks:
            return OpenAIResponses(call, self.quirks, self.connection)
        return OpenAIChat(call, self.quirks, self.connection)

    async def _listen(self, request: Request, on_text: OnText | None) -> None:
        answer, heard = request.answer, ""
        async with aclosing(request.send()) as events, asyncio.timeout(None) as silence:
            self._allow(silence, PATIENCE)
            self._unanswered.add(silence)
            try:
                async for _ in events:
                    self._allow(silence, 1 if request.is_writing else PATIENCE)
                    if answer.text:
                        self._unanswered.discard(silence)
                    if on_text and answer.text != heard:
                        heard = answer.text
                        on_text(printable(_without_thinking(heard)))
            finally:
                self._unanswered.discard(silence)
        for queued in self._unanswered:  # a server that takes one call at a time has just moved on
            self._allow(queued, PATIENCE)

    def _allow(self, silence: asyncio.Timeout, stalls: int) -> None:
        if self.stall_seconds and not silence.expired():
            silence.reschedule(asyncio.get_running_loop().time() + stalls * self.stall_seconds)

    def _learn_or_raise(self, reply: ErrorReply, request: Request) -> None:
        error = classify(self.endpoint, reply)
        is_about_images = reply.status != 429 and re.search(
            ABOUT_IMAGES, reply.body.replace(self.endpoint.model, ""), re.I
        )
        if request.call.images and (is_about_images or isinstance(error, TooLong)):
            raise PictureRejected(reply.described(self.endpoint)) from None
        if isinstance(error, TooLong) and error.limit:
            self.quirks.window = error.limit
            if self.quirks.output_limit(request.call) < request.output_limit:  # only the room to think was too much
                return
        has_tools, before, quirk = bool(request.call.tools), set(self.quirks.names), None
        rejects_tools = has_tools and re.search(NO_TOOLS, reply.body, re.I)  # OpenRouter says 404, and llama.cpp 500
        if rejects_tools or (isinstance(error, Rejected) and reply.status in (400, 422)):
            quirk = self.quirks.learn(reply.body, request.quirks, request.output_limit, has_tools)
        if not quirk and request.call.images and isinstance(error, Rejected) and not isinstance(error, UnknownModel):
            raise PictureRejected(error.said) from None  # some servers only say that content must be a string
        if not quirk:
            raise error from None

        lost = {"no_tools": "tools", "no_effort": self.endpoint.reasoning_effort and "`reasoning_effort`"}.get(quirk)
        if lost and quirk not in before:
            self.emit(Event("warning", f"Going on without {lost}. {reply.described(self.endpoint)}"))

    def _finished(self, request: Request) -> Answer:
        answer, said = request.answer, _without_thinking(request.answer.text)
        if not error_in_answer(self.endpoint, answer):  # not every server counts tokens
            answer.input_tokens = answer.input_tokens or request.call.estimated_tokens
            answer.output_tokens = answer.output_tokens or tokens_in(answer.text)
        spent_in_silence = answer.finish == "length" and not said and not request.call.is_warm_up
        if request.saw_thinking or said != answer.text or spent_in_silence:
            self.quirks.thinks = True
        answer.text = printable(said)
        return answer


def _without_thinking(text: str) -> str:
    """Reasoning stands between tags that open the answer, or before a closing tag that was never opened."""
    before, closing, after = text.partition("</think>")
    if before.lstrip().startswith("<think>"):
        return after.lstrip()
    is_mentioned = "<think>" in before or before.endswith("`")
    return after.lstrip() if closing and not is_mentioned else text
