"""What the commands that use a model share: the terminal, the desk, and the exit code."""

import asyncio
import gc
import json
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from copydesk.cli.briefing import ask_sources, ask_topic, corrected
from copydesk.cli.summary import print_ending, print_model
from copydesk.cli.terminal import Terminal
from copydesk.configs.settings import load_settings
from copydesk.domain.errors import BadInput
from copydesk.domain.state import State
from copydesk.store.folder import Folder
from copydesk.store.run_flags import resumed_flags

if TYPE_CHECKING:
    from copydesk.api.desk import Desk

T = TypeVar("T")
EXIT_CODES = {"needs_human_review": 3, "stopped": 4}


class Session:
    def __init__(self, flags: dict[str, Any], run: str | None = None, to_stderr: bool = False) -> None:
        """`run` is the one that the command goes on with, whose flags still hold."""
        self.started = time.monotonic()
        self.as_json = flags.pop("as_json")
        self.verbose = flags.pop("verbose")
        self.flags = flags
        self.terminal = Terminal(to_stderr=to_stderr or self.as_json)
        self.settings = settings = load_settings(**flags)
        if run:
            stored = Folder.find(run, settings.runs_dir).load(with_sources=False)
            settings = load_settings(**resumed_flags(stored, flags))
        self.checker_is_small = settings.endpoint("fact_checker").small
        print_model(self.terminal, settings)

    def ask_for_brief(self, brief: dict[str, Any], topic: str | None = None) -> str:
        """Asks for the topic and the sources if no topic was given, and again for a path that is mistyped."""
        if topic is None and self.flags.get("auto"):
            raise BadInput('--auto asks nothing, so give the topic: copydesk write "Prompt chaining" --auto')
        if topic is None:
            threading.Thread(target=import_module, args=["copydesk.api"], daemon=True).start()  # while they type
            topic = ask_topic(self.terminal)
            if topic.strip() and "sources" not in brief:
                brief["sources"] = ask_sources(self.terminal)
        if "sources" in brief and sys.stdin.isatty() and not self.settings.auto:
            brief["sources"] = corrected(self.terminal, brief["sources"])
        self.started = time.monotonic()
        return topic

    def do(self, work: Callable[["Desk"], Coroutine[Any, Any, T]], **overrides: Any) -> T:
        gc.disable()  # the imports make many objects and no garbage
        from loguru import logger

        from copydesk.api.desk import Desk

        gc.freeze()
        gc.enable()

        log = logger.add(
            lambda line: self.terminal.say(line.rstrip(), "dim"),
            level="TRACE",
            format="{time:HH:mm:ss} {message}",
            filter=lambda _: self.verbose,
        )
        options: dict[str, Any] = {"author": self.terminal, "emit": self.terminal.emit, **self.flags, **overrides}
        try:
            return asyncio.run(work(Desk(**options)))
        finally:
            logger.remove(log)
            self.terminal.stop()

    def finish(self, state: State) -> None:
        print_ending(self.terminal, state, time.monotonic() - self.started, self.checker_is_small)
        self.print_json(outcome(state))
        sys.exit(EXIT_CODES.get(state.status, 0))

    def print_json(self, value: dict[str, Any]) -> None:
        if self.as_json:
            print(json.dumps(value))


def outcome(state: State) -> dict[str, Any]:
    return {"run_dir": state.run_dir, **state.model_dump(include={"status", "revision_count", "errors"})}
