"""Asks the author for a topic and for sources."""

import asyncio
import os
from difflib import get_close_matches
from pathlib import Path

from copydesk.cli.completion import quoted, split_words
from copydesk.cli.terminal import Terminal
from copydesk.domain.errors import BadInput

LEAVING = ("exit", "quit", "退出")
SOURCES_PROMPT = "Sources (files, folders or URLs; Enter for none)> "


def ask_topic(terminal: Terminal) -> str:
    topic = asyncio.run(terminal.ask("Topic> ")) or ""
    if topic.strip().lower() in LEAVING:
        raise SystemExit(0)
    return topic


def ask_sources(terminal: Terminal) -> list[str]:
    line = asyncio.run(terminal.ask(SOURCES_PROMPT, takes_paths=True)) or ""
    return corrected(terminal, _sources_in(line))


def corrected(terminal: Terminal, sources: list[str]) -> list[str]:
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
