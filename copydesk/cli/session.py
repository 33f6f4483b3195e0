"""What the commands that use a model share: the questions before the work, the Desk, and the closing lines."""

import asyncio
import gc
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from copydesk.cli.terminal import Terminal, quoted, split_words
from copydesk.configs.endpoints import PICKED_BY_KEY
from copydesk.configs.settings import Settings, load_settings
from copydesk.domain.errors import BadInput
from copydesk.domain.post import Post
from copydesk.state.state import State
from copydesk.store.folder import Folder
from copydesk.store.journal import Journal
from copydesk.store.run_flags import resumed_flags

PROVIDER_NAMES = {
    "openai": "OpenAI",
    "anthropic": "Anthropic",
    "gemini": "Gemini",
    "deepseek": "DeepSeek",
    "azure": "Azure OpenAI",
}

if TYPE_CHECKING:
    from copydesk.api import Desk

T = TypeVar("T")
EXIT_CODES = {"needs_human_review": 3, "stopped": 4}

LEAVING = ("exit", "quit", "退出")
SOURCES_PROMPT = "Sources (files, folders or URLs; Enter for none)> "


class Session:
    """One command's terminal and settings."""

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
            topic = _ask_topic(self.terminal)
            if topic.strip() and "sources" not in brief:
                brief["sources"] = _ask_sources(self.terminal)
        if "sources" in brief and sys.stdin.isatty() and not self.settings.auto:
            brief["sources"] = _corrected(self.terminal, brief["sources"])
        self.started = time.monotonic()
        return topic

    def do(self, work: Callable[["Desk"], Coroutine[Any, Any, T]], **overrides: Any) -> T:
        """Runs `work` with a Desk that talks to this terminal."""
        gc.disable()  # the imports make many objects and no garbage
        from loguru import logger

        from copydesk.api import Desk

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
            with suppress(BrokenPipeError):  # the exit code still tells how the run ended
                print(json.dumps(value))


def outcome(state: State) -> dict[str, Any]:
    """What `--json` prints of a run."""
    return {"run_dir": state.run_dir, **state.model_dump(include={"status", "revision_count", "errors"})}


def print_model(terminal: Terminal, settings: Settings) -> None:
    endpoint = settings.endpoint("writer")
    if not endpoint.base_url:
        keys = ", ".join(str(settings.providers[name].api_key_env) for name in PICKED_BY_KEY)
        advice = f"set one of {keys}, or give --model and --base-url"
        if settings.started_on or settings.model:  # a key alone would change nothing
            advice = "give --model"
        news = f"Using the embedded model ({endpoint.model}), which is small and slow."
        terminal.say(f"{news} For a stronger one, {advice}.", "yellow")
        return

    maker = f"{PROVIDER_NAMES[endpoint.provider]}'s " if endpoint.provider in PROVIDER_NAMES else ""
    news = f"Using {maker}{endpoint.model} at {endpoint.base_url}"
    if endpoint.key.get_secret_value():
        news += f", with {endpoint.key_env}"
    terminal.say(f"{news}.", "dim")


def print_ending(terminal: Terminal, state: State, seconds: float, checker_is_small: bool) -> None:
    if state.status == "stopped":
        Terminal(to_stderr=True).say(f"Stopped: {state.stop_reason}", "red")
    if state.status in ("paused", "stopped"):
        terminal.say(f"Saved. Go on with: copydesk resume {quoted(state.run_dir)}")
        return
    if not state.draft:
        return

    colour = "green" if state.status == "done" else "yellow"
    terminal.say(f"\n{state.status}: {Path(state.run_dir) / 'final.md'}", f"bold {colour}")
    length = f"{state.draft.length:,} {state.unit}"
    terminal.say(" · ".join([length, _support(state, state.draft), *_spending(state), f"{seconds:.0f} s"]))
    if checker_is_small and state.sources:
        terminal.say("A small model checked this, and it passes some false sentences. Read the receipts.", "yellow")
    for point in state.open_points:
        terminal.say(f"  ⚠ {point}", "yellow")
    for erratum in state.open_errata:
        if not erratum.is_proved:
            terminal.say(f"  ? doubt: {erratum.summary}")
    for risk in state.review.risks if state.review else []:
        terminal.say(f"  Risk: {risk}", "yellow")


def _support(state: State, post: Post) -> str:
    if not state.sources:
        return "no sources, so unchecked"
    tally = post.tally
    claims = len(post.sentences) - tally["not_a_claim"]
    support = f"{tally['supported']} of {claims} factual sentences supported"
    if tally["vouched"]:
        support += f", {tally['vouched']} vouched for"
    return support


def _spending(state: State) -> list[str]:
    journal = Journal(Path(state.run_dir), state.trace_id)
    parts = [f"{journal.tokens:,} tokens"]
    if journal.cost:
        parts.append(f"${journal.cost:.4f}")
    return parts


def _ask_topic(terminal: Terminal) -> str:
    topic = asyncio.run(terminal.ask("Topic> ")) or ""
    if topic.strip().lower() in LEAVING:
        raise SystemExit(0)
    return topic


def _ask_sources(terminal: Terminal) -> list[str]:
    line = asyncio.run(terminal.ask(SOURCES_PROMPT, takes_paths=True)) or ""
    return _corrected(terminal, _sources_in(line))


def _corrected(terminal: Terminal, sources: list[str]) -> list[str]:
    """Asks again until every path exists, with the line ready to be mended."""
    while True:
        fault = _first_fault(sources)
        if not fault:
            return sources
        terminal.say(fault, "yellow")
        line = asyncio.run(terminal.ask(SOURCES_PROMPT, takes_paths=True, typed=" ".join(map(quoted, sources))))
        if line is None:
            raise BadInput(fault)
        sources = _sources_in(line)


def _sources_in(line: str) -> list[str]:
    line = line.strip()
    if line and _exists(line):
        return [line]
    if line.lower() in LEAVING:
        raise SystemExit(0)
    return split_words(line.replace(", ", " "))


def _first_fault(sources: list[str]) -> str:
    for source in sources:
        if "://" not in source and not _exists(source):
            return f"There is no file or folder {source!r}. {_advice(Path(source))}"
    return ""


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (Path's forms can raise)


def _advice(missing: Path) -> str:
    try:
        names = [entry.name for entry in missing.parent.expanduser().iterdir()]
    except (OSError, RuntimeError, ValueError):
        names = []
    close = get_close_matches(missing.name, names, n=1)
    return f"Did you mean {missing.with_name(close[0])}?" if close else "Check the path; a URL starts with https://."
