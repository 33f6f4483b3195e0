"""What `check` found wrong, printed as a linter would or as GitHub Actions reads it."""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import counted, one_line
from copydesk.exports.passages import as_seen

Result = dict[str, Any]
FAILING = ("unsupported", "contradicted")
LISTED_BY_LINE = ("sentences", "blocks", "dead_links")

if TYPE_CHECKING:
    from copydesk.cli.terminal import Terminal

LONGEST_CODE = 80  # characters
IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
IN_PROPERTY = IN_MESSAGE | {":": "%3A", ",": "%2C"}


class Problem(NamedTuple):
    file: Path
    line: int
    kind: Literal["sentence", "example", "link", "post"]
    label: str  # such as "contradicted"
    text: str  # the sentence, code or address: what a baseline knows it by
    reason: str
    quotes: tuple[str, ...] = ()


def problems_in(results: dict[Path, Result]) -> list[Problem]:
    problems = []
    for file, result in results.items():
        own = _of_sentences(file, result) + _of_examples(file, result) + _of_links(file, result)
        is_unchecked = any(sentence["verdict"] == "unchecked" for sentence in result["sentences"])
        if is_unchecked and not result["sources"]:
            reason = "No source could be read, so nothing was checked. Give some with -s."
            own.append(Problem(file, 1, "post", "no sources", "", reason))
        problems += sorted(own, key=lambda problem: problem.line)
    return problems


def _of_sentences(file: Path, result: Result) -> list[Problem]:
    sources = {source["id"]: source for source in result["sources"]}
    problems = []
    for sentence in result["sentences"]:
        if sentence["verdict"] in FAILING:
            nearest = [Receipt(**fields) for fields in sentence["nearest"][:2]]
            quotes = tuple(_quoted(receipt, Source(**sources[receipt.source])) for receipt in nearest)
            text, reason = one_line(sentence["text"]), one_line(sentence["reason"])
            problems.append(Problem(file, sentence["line"], "sentence", sentence["verdict"], text, reason, quotes))
    return problems


def _of_examples(file: Path, result: Result) -> list[Problem]:
    failed = [block for block in result.get("blocks", []) if block["status"] == "failed"]
    return [
        Problem(file, block["line"], "example", "example failed", one_line(block["code"]), one_line(block["reason"]))
        for block in failed
    ]


def _of_links(file: Path, result: Result) -> list[Problem]:
    return [
        Problem(file, link["line"], "link", "dead link", link["url"], link["reason"]) for link in result["dead_links"]
    ]


def _quoted(receipt: Receipt, source: Source) -> str:
    place = source.title
    if receipt.page:
        place += f", p. {receipt.page}"
    elif receipt.line:
        place += f", line {receipt.line}"
    return f"{place}: “{as_seen(receipt, source)}”"


def merged(results: dict[Path, Result], name_files: bool) -> Result:
    """One result for all the posts. With `name_files`, its `run_dir` is the folder that holds each post's own."""
    if not name_files:
        return next(iter(results.values()))
    whole: Result = {name: [] for name in ("sources", "skipped", *LISTED_BY_LINE)}
    sources: dict[str, Result] = {}
    for file, result in results.items():
        folder = Path(result["run_dir"])
        whole["run_dir"] = str(folder.parent)
        for source in result["sources"]:
            sources.setdefault(source["id"], source | {"text_file": f"{folder.name}/{source['text_file']}"})
        whole["skipped"] += [entry for entry in result["skipped"] if entry not in whole["skipped"]]
        for name in LISTED_BY_LINE:
            whole[name] += [entry | {"file": str(file)} for entry in result.get(name, [])]
    return whole | {"sources": list(sources.values())}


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
