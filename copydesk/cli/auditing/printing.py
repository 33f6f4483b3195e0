"""Prints problems as a linter would, or as GitHub Actions reads them."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from copydesk.cli.auditing.problems import Problem, Result
from copydesk.domain.text import counted

if TYPE_CHECKING:
    from copydesk.cli.terminal import Terminal

LONGEST_CODE = 80  # characters
IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
IN_PROPERTY = IN_MESSAGE | {":": "%3A", ",": "%2C"}


def print_problem(terminal: "Terminal", problem: Problem) -> None:
    place = f"{problem.file}:{problem.line}: {problem.label}"
    if problem.kind == "link":
        terminal.say(f"{place}: {problem.text} ({problem.reason})", "bold")
        return
    terminal.say(f"{place}: {_shown(problem)}".removesuffix(": "), "bold")
    terminal.say(f"    {problem.reason}", "yellow")
    for quote in problem.quotes:
        terminal.say(f"    {quote}", "dim")


def print_annotation(terminal: "Terminal", problem: Problem) -> None:
    """One line, whatever the draft or the model put in it."""
    file = Path(os.path.relpath(problem.file)).as_posix().translate(str.maketrans(IN_PROPERTY))
    lines = filter(None, [_shown(problem), problem.reason, *problem.quotes])
    message = "\n".join(lines).translate(str.maketrans(IN_MESSAGE))
    terminal.say(f"::error file={file},line={problem.line},title={problem.label}::{message}")


def print_tally(terminal: "Terminal", results: list[Result], known: int) -> None:
    counts: Counter[str] = Counter()
    examples: Counter[str] = Counter()
    for result in results:
        counts.update(sentence["verdict"].replace("_", " ") for sentence in result["sentences"])
        examples.update(block["status"] for block in result.get("blocks", []))
    parts = [f"{count} {verdict}" for verdict, count in counts.items()]
    parts += [f"{counted(count, 'example')} {status}" for status, count in examples.items()]
    parts.append(counted(sum(len(result["dead_links"]) for result in results), "dead link"))
    tally = ", ".join(parts)
    if len(results) > 1:
        tally = f"{len(results)} posts: {tally}"
    if known:
        tally += f"; {known} in the baseline"
    terminal.say(tally)


def _shown(problem: Problem) -> str:
    if problem.kind == "example" and len(problem.text) > LONGEST_CODE:
        return problem.text[:LONGEST_CODE] + "…"
    return problem.text
