"""Every model call goes through the gateway, which replays stored answers, retries, and books what was spent."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from loguru import logger

from copydesk.configs.endpoints import Endpoint
from copydesk.domain.errors import Refused, Stopped, TooLong
from copydesk.domain.events import Emit, Event, ignore
from copydesk.domain.off_record import OffRecord
from copydesk.domain.text import counted, tokens_in
from copydesk.llm.budget import Usage
from copydesk.llm.call import Call, Json, OnText
from copydesk.llm.fallback import FallbackModels
from copydesk.llm.pool import ModelPool
from copydesk.llm.providers.errors import Transient, UnknownModel, error_in_answer
from copydesk.llm.windows import Windows, check_not_truncated
from copydesk.store.journal import Answer, Journal

LONGEST_WAIT = 300  # seconds
SHORTEST_CACHED = 1024  # tokens; no provider caches less
GO_ON = "Your answer was cut off. Go on from its last character, and repeat nothing."


class Gateway:
    def __init__(self, models: ModelPool, journal: Journal, emit: Emit = ignore) -> None:
        self.models, self.settings, self.journal, self.emit = models, models.settings, journal, emit
        self.off_record: Callable[[], OffRecord] = OffRecord  # gives what no role but the Host may read
        self.windows = Windows(models, journal)
        self._fallbacks = FallbackModels(models, journal, emit)
        self._asking: dict[str, asyncio.Lock] = {}  # so that equal calls made at once are paid for once
        models.budget.journals.append(journal)

    async def ask(self, call: Call, on_text: OnText | None = None) -> Answer:
        """Returns a whole answer. Cut prose is continued; anything else that is cut is asked again with more room."""
        text, keys, current = "", [], call
        for _ in range(4):
            answer = await self._ask_within_window(current, _continuing(text, on_text))
            keys.append(answer.key)
            if answer.finish != "length" or (call.may_be_cut and answer.text):
                return answer.model_copy(update={"text": text + answer.text})
            if call.schema or answer.tool_calls or not answer.text.strip():
                current = replace(current, room=current.room * 3)
            else:
                text += answer.text
                more = [{"role": "assistant", "content": text}, {"role": "user", "content": GO_ON}]
                current = replace(call, messages=call.messages + more)
        self.journal.forget(keys)
        raise Stopped("answer_cut", f"The {call.role}'s answer was cut off four times. Resume, or use another --model.")

    async def window(self, role: str) -> int:
        """The tokens that the role's prompt and answer may fill. After a `TooLong`, ask again: it has shrunk."""
        return await self.windows.find(self.settings.endpoint(role))

    async def warm(self, role: str, opening: str, tools: Sequence[Json] = ()) -> None:
        """Puts `opening` in the provider's cache, so that calls made at once can all read it from there.

        Providers cache the tools ahead of the opening, so `tools` must be the list that those calls will send.
        """
        if not self.settings.endpoint(role).base_url or tokens_in(opening) < SHORTEST_CACHED:
            return
        messages = [{"role": "system", "content": "Answer in one word."}, {"role": "user", "content": "Ready?"}]
        call = Call(role, messages, 0, room=1, may_be_cut=True, opening=opening, tools=list(tools))
        try:
            await self._replay_or_send(call, None)
        except Stopped as stop:  # the calls that matter will tell the author what is wrong
            logger.trace("The cache was not warmed: {}", stop)

    def price(self, role: str, read: int, written: int, cached: int = 0) -> float | None:
        """Dollars for tokens as `tokens_in` estimates them, if the price is known. `cached` is a part of `read`."""
        endpoint = self._fallbacks.serving(self.settings.endpoint(role))
        usage = Usage(*(round(tokens * endpoint.token_ratio) for tokens in (read, written, cached)))
        return self.models.budget.price(endpoint, usage)

    async def _ask_within_window(self, call: Call, on_text: OnText | None) -> Answer:
        endpoint = self.settings.endpoint(call.role)
        try:
            answer = await self._replay_or_send(call, on_text)
            check_not_truncated(endpoint, call, answer)
        except TooLong as error:
            self.windows.shrink(endpoint, call, error)
            raise
        return answer

    async def _replay_or_send(self, call: Call, on_text: OnText | None) -> Answer:
        endpoint = self.settings.endpoint(call.role)
        call = self._on_the_record(call)
        key = call.key_at(endpoint)
        async with self._asking.setdefault(key, asyncio.Lock()):
            answer = self.journal.answers.get(key)
            if not answer:
                return await self._send_with_retries(endpoint, call, key, on_text)
        self.journal.trace(answer, cached=True)
        if on_text:
            on_text(answer.text)
        return answer

    def _on_the_record(self, call: Call) -> Call:
        """The Host remembers what was said, but shares the team's opening."""
        hidden = self.off_record().hidden
        messages = [message | {"content": hidden(message["content"])} for message in call.messages]
        return replace(call, opening=hidden(call.opening), messages=call.messages if call.role == "host" else messages)

    async def _send_with_retries(self, endpoint: Endpoint, call: Call, key: str, on_text: OnText | None) -> Answer:
        failures = 0
        while True:
            serving = self._fallbacks.serving(endpoint)
            try:
                return await self._send(serving, call, key, on_text)
            except Refused as refusal:
                refusal.prompt = call.prompt
                raise
            except UnknownModel as error:
                await self._fallbacks.replace(serving, error)
            except Transient as error:
                await self._wait(error, failures, retries=0 if call.is_warm_up else self.settings.retries)
                failures += 1

    async def _send(self, endpoint: Endpoint, call: Call, key: str, on_text: OnText | None) -> Answer:
        async with self.models.slot(endpoint, call) as client:
            client.quirks.window = client.quirks.window or self.windows.known(endpoint)
            while True:
                async with self.models.budget.reserve(endpoint, call, client.quirks.output_limit(call)):
                    started = time.time()
                    answer = await client.send(call, on_text)
                    if answer is None:
                        continue
                    error = error_in_answer(endpoint, answer)
                    if not error:
                        self._record(endpoint, answer, key, started)
                        return answer
                    if answer.input_tokens:  # it is billed, but must never be replayed
                        self._record(endpoint, answer, f"discarded {key}", started)
                    raise error

    def _record(self, endpoint: Endpoint, answer: Answer, key: str, started: float) -> None:
        usage = Usage.of(answer)
        answer.key, answer.ended = key, time.time()
        answer.seconds = round(answer.ended - started, 3)
        answer.cost = self.models.budget.price(endpoint, usage)
        self.journal.add(answer)
        logger.trace("{} read {} tokens, wrote {}, in {} s", answer.role, usage.read, usage.written, answer.seconds)
        calls = counted(len(self.journal.paid), "call")
        self.emit(Event("progress", f"{calls}, {self.journal.tokens:,} tokens"))

    async def _wait(self, error: Transient, failures: int, retries: int) -> None:
        wait = self.settings.retry_delay * 2**failures if error.wait is None else error.wait
        if wait > LONGEST_WAIT:
            raise Stopped("provider_unavailable", f"{error} It asks for a wait of {wait:.0f} s. Resume after that.")
        if failures == retries:
            raise Stopped("provider_unavailable", f"{error} {error.advice}")
        self.emit(Event("wait", f"{error} Retry {failures + 1} of {retries}", wait))
        await asyncio.sleep(wait)


def _continuing(earlier: str, on_text: OnText | None) -> OnText | None:
    """Makes a listener for the rest of an answer that was cut off after `earlier`."""
    if not on_text:
        return None
    return lambda text: on_text(earlier + text)
