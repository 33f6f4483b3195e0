"""The one door to models. Replay, retries, cut answers, limits and the trace live here and nowhere else."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from loguru import logger

from copydesk.configs.settings import Endpoint
from copydesk.domain.errors import Refused, Stopped, TooLong
from copydesk.domain.events import Emit, Event, ignore
from copydesk.domain.text import counted, tokens_in
from copydesk.llm.call import Call, OnText
from copydesk.llm.faults import Transient, UnknownModel
from copydesk.llm.models import Models
from copydesk.llm.successors import Successors
from copydesk.llm.windows import Windows
from copydesk.llm.wire import check_not_truncated
from copydesk.store.journal import Answer, Journal

LONGEST_WAIT = 300
SHORTEST_CACHED = 1024  # tokens; no provider caches less
NEVER_CUT_A_PROMPT = ("openai", "anthropic", "gemini", "deepseek", "azure")  # they refuse it instead
GO_ON = "Your answer was cut off. Go on from its last character, and repeat nothing."


class Door:
    def __init__(self, models: Models, journal: Journal, emit: Emit = ignore) -> None:
        self.models, self.settings, self.journal, self.emit = models, models.settings, journal, emit
        self.windows, self._successors = Windows(models, journal), Successors(models, journal, emit)
        self._asking: dict[str, asyncio.Lock] = {}
        models.ledger.journals.append(journal)

    async def ask(self, call: Call, on_text: OnText | None = None) -> Answer:
        """A whole answer. Cut prose is continued; anything else that is cut is asked again with more room."""
        text, keys, current = "", [], call
        for _ in range(4):
            answer = await self._fitting(current, _after(text, on_text))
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

    async def warm(self, role: str, opening: str) -> None:
        """Puts `opening` in the provider's cache, so that calls made at once can all read it from there."""
        if not self.settings.endpoint(role).base_url or tokens_in(opening) < SHORTEST_CACHED:
            return
        messages = [{"role": "system", "content": "Answer in one word."}, {"role": "user", "content": "Ready?"}]
        with suppress(Stopped):  # the calls that matter will say what is wrong
            await self._stored_or_new(Call(role, messages, 0, room=1, may_be_cut=True, opening=opening), None)

    def price(self, role: str, read: int, written: int, cached: int = 0) -> float | None:
        """In dollars, if the model's price is known. `cached` is a part of `read`."""
        return self.models.ledger.price(self._successors.serving(self.settings.endpoint(role)), read, written, cached)

    async def _fitting(self, call: Call, on_text: OnText | None) -> Answer:
        endpoint = self.settings.endpoint(call.role)
        try:
            answer = await self._stored_or_new(call, on_text)
            if endpoint.provider not in NEVER_CUT_A_PROMPT:
                check_not_truncated(call, answer)
        except TooLong as fault:
            self.windows.shrink(endpoint, call, fault)
            raise
        return answer

    async def _stored_or_new(self, call: Call, on_text: OnText | None) -> Answer:
        endpoint = self.settings.endpoint(call.role)
        key = call.key_at(endpoint)
        async with self._asking.setdefault(key, asyncio.Lock()):
            answer = self.journal.answers.get(key)
            if not answer:
                return await self._with_retries(endpoint, call, key, on_text)
        self.journal.trace(answer, cached=True)
        if on_text:
            on_text(answer.text)
        return answer

    async def _with_retries(self, endpoint: Endpoint, call: Call, key: str, on_text: OnText | None) -> Answer:
        failures = 0
        while True:
            serving = self._successors.serving(endpoint)
            try:
                return await self._send(serving, call, key, on_text)
            except Refused as refusal:
                refusal.prompt = call.prompt
                raise
            except UnknownModel as fault:
                await self._successors.replace(serving, fault)
            except Transient as fault:
                await self._wait(fault, failures, retries=0 if call.only_warms else self.settings.retries)
                failures += 1

    async def _send(self, endpoint: Endpoint, call: Call, key: str, on_text: OnText | None) -> Answer:
        read = call.most_tokens_read
        stored = read if call.opening or call.tools else 0  # at worst, it all goes into the cache at a surcharge
        async with self.models.line_to(endpoint, call) as wire:
            wire.habits.window = wire.habits.window or self.windows.known(endpoint)
            answer = None
            while answer is None:
                async with self.models.ledger.reserve(endpoint, read, wire.room_for(call), stored):
                    started = time.time()
                    answer = await wire.send(call, on_text)
                    if answer:
                        self._record(endpoint, answer, key, started)
        return answer

    def _record(self, endpoint: Endpoint, answer: Answer, key: str, started: float) -> None:
        read, written = answer.input_tokens, answer.output_tokens
        answer.key, answer.ended = key, time.time()
        answer.seconds = round(answer.ended - started, 3)
        cached, stored = answer.cached_input_tokens, answer.cache_write_tokens
        answer.cost = self.models.ledger.price(endpoint, read, written, cached, stored)
        self.journal.add(answer)
        logger.trace("{} read {} tokens, wrote {}, in {} s", answer.role, read, written, answer.seconds)
        calls = counted(len(self.journal.paid), "call")
        self.emit(Event("progress", f"{calls}, {self.journal.tokens:,} tokens"))

    async def _wait(self, fault: Transient, failures: int, retries: int) -> None:
        wait = self.settings.retry_delay * 2**failures if fault.wait is None else fault.wait
        if wait > LONGEST_WAIT:
            raise Stopped("provider_unavailable", f"{fault} It asks for a wait of {wait:.0f} s. Resume after that.")
        if failures == retries:
            raise Stopped("provider_unavailable", f"{fault} Check that it is up and that --base-url is right.")
        self.emit(Event("wait", f"{fault} Retry {failures + 1} of {retries}", wait))
        await asyncio.sleep(wait)


def _after(earlier: str, on_text: OnText | None) -> OnText | None:
    """A listener for the rest of an answer that was cut off after `earlier`."""
    if not on_text:
        return None
    return lambda text: on_text(earlier + text)
