"""Every completed model call, stored before it is used, and the trace of every call made or replayed."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from copydesk.store.runs import read_journal


class ToolCall(BaseModel):
    id: str = ""
    name: str = ""
    arguments: str = ""  # JSON


class Answer(BaseModel):
    """What a model replied to one call. `key` is the digest of the request."""

    key: str = ""
    role: str = ""
    model: str = ""
    text: str = ""
    finish: str = ""
    odds: float | None = None  # log-odds of Yes over No, where they were asked for
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cost: float | None = None
    seconds: float = 0
    ended: float = 0
    cache_write_tokens: int = 0  # like the cached ones, a part of `input_tokens`
    hour_cache_tokens: int = 0  # the part of `cache_write_tokens` that is kept for an hour, at a higher price
    refusal: str = ""  # the provider's reason, if its moderation stopped the answer
    tool_calls: list[ToolCall] = []
    thoughts: dict[str, Any] = {}  # what the provider wants back beside the results of its tool calls


class Window(BaseModel):
    """The size that prompts are fitted to. It is stored so that a resumed run builds the same prompts."""

    window_of: str
    tokens: int


class Execution(BaseModel):
    """What a program did in the sandbox. It is no model call, so it has no cost and no line in the trace."""

    execution: str
    result: dict[str, Any]


class Forgetting(BaseModel):
    """The keys of answers that must not be replayed."""

    forget: list[str]


class Journal:
    """journal.jsonl, which is only ever appended to, and an index of it in memory."""

    def __init__(self, folder: Path, trace_id: str) -> None:
        self.folder, self.trace_id = folder, trace_id
        self.paid: list[Answer] = []
        self.answers: dict[str, Answer] = {}
        self.windows: dict[str, int] = {}
        self.executions: dict[str, dict[str, Any]] = {}
        for record in read_journal(folder):
            with suppress(ValidationError):  # a damaged record costs only itself
                self._remember(record)

    def add(self, answer: Answer) -> None:
        self._record(answer)
        self.trace(answer, cached=False)

    def forget(self, keys: list[str]) -> None:
        """Stops replaying answers that were of no use, so that a resumed run asks afresh."""
        self._record(Forgetting(forget=keys))

    def add_execution(self, key: str, result: dict[str, Any]) -> None:
        self._record(Execution(execution=key, result=result))

    def set_window(self, name: str, tokens: int) -> None:
        self._record(Window(window_of=name, tokens=tokens))

    def trace(self, answer: Answer, cached: bool) -> None:
        line = answer.model_dump(include={"role", "model", "input_tokens", "output_tokens", "seconds", "cost"})
        replayed = {"seconds": 0, "cost": 0} if cached else {}
        self._append("trace.jsonl", {"trace_id": self.trace_id, **line, **replayed, "cached": cached})

    @property
    def tokens(self) -> int:
        return sum(answer.input_tokens + answer.output_tokens for answer in self.paid)

    @property
    def cost(self) -> float:
        return sum(answer.cost or 0 for answer in self.paid)

    def _record(self, entry: BaseModel) -> None:
        record = entry.model_dump()
        self._append("journal.jsonl", record)
        self._remember(record)

    def _remember(self, record: object) -> None:
        match record:
            case {"forget": _}:
                for key in Forgetting.model_validate(record).forget:
                    self.answers.pop(key, None)
            case {"window_of": _}:
                window = Window.model_validate(record)
                self.windows[window.window_of] = window.tokens
            case {"execution": _}:
                execution = Execution.model_validate(record)
                self.executions[execution.execution] = execution.result
            case {"key": _}:
                answer = Answer.model_validate(record)
                self.paid.append(answer)
                self.answers[answer.key] = answer

    def _append(self, name: str, record: dict[str, Any]) -> None:
        with (self.folder / name).open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            after_torn_record = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(after_torn_record + json.dumps(record).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
