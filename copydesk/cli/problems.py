"""What `copydesk check` puts out: problems, annotations, the tally and the patch of fixes."""

import os
from collections import Counter
from pathlib import Path

from copydesk.checking.patch import diff_of_fixes, patch_root
from copydesk.checking.proofs import place_in
from copydesk.checking.report import Problem, Report
from copydesk.cli.terminal import Terminal, quoted
from copydesk.domain.errors import BadInput
from copydesk.domain.text import counted
from copydesk.exports.passages import as_seen
from copydesk.store.folder import write_atomically

LONGEST_CODE = 80  # characters of an example that are printed
MOST_ANNOTATIONS = 10  # of one level. GitHub shows no more for a step
UNCHECKED = "With no sources, the sentences were read for errors but held against nothing. Give some with -s."
IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}  # the escapes of a GitHub annotation
IN_PROPERTY = IN_MESSAGE | {":": "%3A", ",": "%2C"}


def write_patch(terminal: Terminal, patch: Path, reports: list[Report]) -> None:
    root = patch_root(reports)
    diffs = b""
    for report in reports:
        try:
            diffs += diff_of_fixes(report, root)
        except UnicodeError:
            terminal.say(f"The encoding of {report.file} cannot hold its fixes. Save it as UTF-8.", "yellow")
    try:
        write_atomically(patch, diffs)
    except OSError as error:
        raise BadInput(f"Cannot write {patch}: {error.strerror}. Name another file.") from None
    if not diffs:
        terminal.say(f"There is no proved fix, so {patch} is empty.")
    elif root == Path.cwd().resolve():
        terminal.say(f"Take the fixes with: git apply {quoted(str(patch))}")
    else:
        terminal.say(f"Take the fixes with: git -C {quoted(str(root))} apply {quoted(str(patch.resolve()))}")


def print_problem(terminal: Terminal, problem: Problem) -> None:
    place = f"{problem.file}:{problem.line}: {problem.label}"
    if problem.kind == "link":
        terminal.say(f"{place}: {problem.text} ({problem.reason})", "bold")
        return
    terminal.say(f"{place}: {_shown(problem)}".removesuffix(": "), "bold")
    terminal.say(f"    {problem.reason}", "yellow")
    for detail in details_of(problem):
        terminal.say(f"    {detail}", "dim")


def print_annotations(terminal: Terminal, problems: list[Problem], level: str) -> None:
    """Each problem gets one. If GitHub would not show them all, the last that it shows says so."""
    for number, problem in enumerate(problems, 1):
        lines = [_shown(problem), problem.reason, *details_of(problem)]
        if number == MOST_ANNOTATIONS < len(problems):
            lines.append(f"GitHub shows no more annotations. The step's log has {len(problems) - number} more.")
        elif number > MOST_ANNOTATIONS:
            lines.insert(0, f"{problem.file}:{problem.line}")  # the log shows only the message
        file = Path(os.path.relpath(problem.file)).as_posix().translate(str.maketrans(IN_PROPERTY))
        message = "\n".join(filter(None, lines)).translate(str.maketrans(IN_MESSAGE))
        terminal.say(f"::{level} file={file},line={problem.line},title={problem.label}::{message}")


def print_tally(terminal: Terminal, reports: list[Report], known: int) -> None:
    verdicts: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    for report in reports:
        verdicts.update(report.draft.post.tally)
        statuses.update(span.example.status for span in report.draft.post.spans if span.example)
    parts = [f"{count} {verdict.replace('_', ' ')}" for verdict, count in verdicts.items()]
    parts += [f"{counted(count, 'example')} {status}" for status, count in statuses.items()]
    errata = Counter(erratum.label for report in reports for erratum in report.errata)
    if any(report.draft.is_reviewed for report in reports):
        parts += [counted(errata["error"], "proved error"), counted(errata["doubt"], "doubt")]
    parts.append(counted(sum(len(report.draft.dead_links) for report in reports), "dead link"))
    tally = ", ".join(parts)
    if len(reports) > 1:
        tally = f"{len(reports)} posts: {tally}"
    if known:
        tally += f"; {known} in the baseline"
    terminal.say(tally)
    if any(report.lacks_sources and report.draft.is_reviewed for report in reports):
        terminal.say(UNCHECKED, "yellow")


def _shown(problem: Problem) -> str:
    if problem.kind == "example" and len(problem.text) > LONGEST_CODE:
        return problem.text[:LONGEST_CODE] + "…"
    return problem.text


def details_of(problem: Problem) -> list[str]:
    if problem.erratum:
        return problem.erratum.details
    return [f"{place_in(source, receipt)}: “{as_seen(receipt, source)}”" for receipt, source in problem.quotes]
