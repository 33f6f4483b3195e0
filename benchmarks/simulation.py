"""The time and price that a finished piece of writing would have on the simulated hosted model.

The writer works again, and gets its answers from its journal. Each takes the simulated time, on a clock that jumps
ahead whenever all work is waiting. So calls overlap just as they would with a hosted model, and no real time passes.
"""

import asyncio
import heapq
import itertools
import selectors
import shutil
import tempfile
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.writers import Writer
from copydesk.configs.endpoints import Endpoint
from copydesk.configs.settings import Settings, load_settings
from copydesk.domain.errors import Stopped
from copydesk.domain.text import tokens_in
from copydesk.llm.call import Call, OnText
from copydesk.llm.pool import ModelPool
from copydesk.llm.providers.client import ModelClient
from copydesk.store.journal import Answer, Journal

TOKENS_WRITTEN_A_SECOND = 60


class Cost(NamedTuple):
    seconds: float  # of the model calls along the critical path, and of all commands
    command_seconds: float  # real ones. They are added whole, as if no call went on meanwhile
    price: float
    calls: int


def seconds_to_read(answer: Answer) -> float:
    return 0.6 + (answer.input_tokens - 0.9 * answer.cached_input_tokens) / 5000


def price(answers: list[Answer]) -> float:
    return sum(a.input_tokens - 0.9 * a.cached_input_tokens + 5 * a.output_tokens for a in answers)


def simulated_cost(writer: Writer) -> Cost:
    recorded = Journal(writer.folder, "")
    clock = Clock()
    models = Replay(load_settings(**writer.flags), recorded, clock)
    with tempfile.TemporaryDirectory() as scratch, clock.runner() as runner:
        _copy_without_answers(recorded, Path(scratch))
        runner.run(writer.write(Path(scratch), models))
        runner.run(models.aclose())
        answers = Journal(Path(scratch), "").paid
    # A tool's result has its seconds in its metadata, and an example's result has them itself.
    commands = sum(result.get("metadata", result).get("seconds", 0) for result in recorded.executions.values())
    return Cost(clock.now + commands, commands, price(answers), len(answers))


def _copy_without_answers(recorded: Journal, folder: Path) -> None:
    """Gives `folder` the files that a writer made and the results of its commands, so that none is run again."""
    for part in filter(Path.is_dir, recorded.folder.iterdir()):
        shutil.copytree(part, folder / part.name)
    journal = Journal(folder, "")
    for key, result in recorded.executions.items():
        journal.add_execution(key, result)
    for name, tokens in recorded.windows.items():
        journal.set_window(name, tokens)


class Clock(selectors.DefaultSelector):
    """Simulated time. It is the event loop's selector, because that is who learns that all tasks are waiting."""

    def __init__(self) -> None:
        super().__init__()
        self.now = 0.0
        self._sleepers: list[tuple[float, int, asyncio.Event]] = []  # a heap, by the time to wake
        self._numbers = itertools.count()

    def runner(self) -> asyncio.Runner:
        return asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(self))

    async def sleep(self, seconds: float) -> None:
        woken = asyncio.Event()
        heapq.heappush(self._sleepers, (self.now + seconds, next(self._numbers), woken))
        await woken.wait()

    def select(self, timeout: float | None = None) -> Any:
        is_idle = timeout != 0 and len(self.get_map()) == 1  # any pipe besides the loop's own is a program's
        if is_idle and self._sleepers:
            self.now, _, woken = heapq.heappop(self._sleepers)
            woken.set()
            timeout = 0
        return super().select(timeout)


class Replay(ModelPool):
    """Models that give a journal's answers at the simulated speed, and start with nothing cached."""

    def __init__(self, settings: Settings, recorded: Journal, clock: Clock) -> None:
        super().__init__(settings)
        self.recorded = recorded
        self.clock = clock
        self.finished: list[str] = []  # prompts, for the cache

    def client(self, endpoint: Endpoint) -> ModelClient:
        client = super().client(endpoint)
        client.send = lambda call, on_text: self._answer(call.key_at(endpoint), call, on_text)
        return client

    async def _answer(self, key: str, call: Call, on_text: OnText | None) -> Answer:
        if key not in self.recorded.answers:
            fix = "Name the model that wrote it or, if the prompts have changed, write it anew."
            raise Stopped("not_recorded", f"{self.recorded.folder} lacks a call of the {call.role}. {fix}")
        answer = self.recorded.answers[key].model_copy()
        prompt = _text_of(call)
        answer.cached_input_tokens = round(answer.input_tokens * self._share_cached(prompt))
        await self.clock.sleep(seconds_to_read(answer))

        lines = answer.text.splitlines(keepends=True) or [""]
        seconds_to_write = answer.output_tokens / TOKENS_WRITTEN_A_SECOND
        for line, so_far in zip(lines, itertools.accumulate(lines), strict=True):
            await self.clock.sleep(seconds_to_write * (len(line) / len(answer.text) if line else 1))
            if on_text and line:
                on_text(so_far)
        self.finished.append(prompt)
        return answer

    def _share_cached(self, prompt: str) -> float:
        """The endpoint's own count is of no use, since it finished the calls in another order, or had seen others."""
        before = max((other for other in self.finished if other <= prompt), default="")
        after = min((other for other in self.finished if other > prompt), default="")
        # No text shares a longer opening with the prompt than its neighbours in the alphabet do.
        return max(tokens_in(commonprefix([prompt, other])) for other in (before, after)) / tokens_in(prompt)


def _text_of(call: Call) -> str:
    turns = [message["content"] + str(message.get("tool_calls", "")) for message in call.messages]
    return "\n".join([call.opening, *turns]).lstrip()
