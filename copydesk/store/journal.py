"""Every completed model call, stored before it is used, and the trace of every call made or replayed."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from copydesk.store.listing import read_journal


class Answer(BaseModel):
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


class Journal:
    def __init__(self, folder: Path, trace_id: str) -> None:
        self.folder, self.trace_id = folder, trace_id
        self.paid: list[Answer] = []
        self.answers: dict[str, Answer] = {}
        for record in read_journal(folder):
            with suppress(ValidationError):
                self._remember(record)

    def add(self, answer: Answer) -> None:
        self._append("journal.jsonl", record := answer.model_dump())
        self._remember(record)
        self.trace(answer, cached=False)

    def forget(self, keys: list[str]) -> None:
        """Stops replaying answers that were of no use, so that a resumed run asks afresh."""
        self._append("journal.jsonl", record := {"forget": keys})
        self._remember(record)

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

    def _remember(self, record: dict[str, Any]) -> None:
        if "forget" in record:
            self.answers = {key: answer for key, answer in self.answers.items() if key not in record["forget"]}
        else:
            self.paid.append(answer := Answer.model_validate(record))
            self.answers[answer.key] = answer

    def _append(self, name: str, record: dict[str, Any]) -> None:
        with (self.folder / name).open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            after_torn_record = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(after_torn_record + json.dumps(record).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
