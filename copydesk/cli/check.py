"""`copydesk check`: finds the posts, has them checked, and prints their problems."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from copydesk.checking.patch import diff_of_fixes, patch_root
from copydesk.checking.report import Problem, Report, merged_as_json
from copydesk.cli.baseline import Baseline
from copydesk.cli.export import publish
from copydesk.cli.options import STANDARD_OUTPUT, Force, NoLinks, Sources, check_free, taking, team_options
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Skipped
from copydesk.domain.text import counted
from copydesk.store.folder import write_atomically
from copydesk.store.runs import is_a_run

if TYPE_CHECKING:
    from copydesk.cli.terminal import Terminal

SUFFIXES = (".md", ".markdown", ".mdx")
NOT_THE_AUTHORS = ("node_modules", "site-packages")
LONGEST_CODE = 80  # characters of an example that are printed
MOST_ANNOTATIONS = 10  # of one level. GitHub shows no more for a step
UNCHECKED = "With no sources, the sentences were read for errors but held against nothing. Give some with -s."
IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}  # the escapes of a GitHub annotation
IN_PROPERTY = IN_MESSAGE | {":": "%3A", ",": "%2C"}


@taking(flags=team_options)
def check(
    posts: Annotated[list[Path], Argument(metavar="POST...", help="Markdown files, or folders of them.")],
    flags: dict[str, Any],
    sources: Sources = None,
    no_links: NoLinks = False,
    patch: Annotated[Path | None, Option(metavar="FILE", help="Write the proved fixes there, for git apply.")] = None,
    html: Annotated[Path | None, Option(help="Also write the page that shows the receipts.")] = None,
    force: Force = False,
    style: Annotated[Literal["text", "github"], Option("--format", help="github: workflow annotations.")] = "text",
    baseline: Annotated[Path | None, Option(metavar="FILE", help="Fail only on what this file doesn't list.")] = None,
    update_baseline: Annotated[bool, Option("--update-baseline", help="Write today's problems there.")] = False,
) -> None:
    """Check Markdown drafts against themselves, their links and their sources."""
    from copydesk.cli.session import Session  # slow to import

    session = Session(flags)
    files = posts_in(posts, leave_out=[session.settings.runs_dir, *map(Path, sources or [])])
    if update_baseline and not baseline:
        raise BadInput("--update-baseline needs a file to write. Add --baseline FILE.")
    known = Baseline.read(baseline, may_be_missing=update_baseline)
    if html and len(files) > 1:
        raise BadInput(f"--html makes the page of one post, and there are {len(files)}. Name one post.")
    for option, output in {"--html": html, "--patch": patch}.items():
        if output == STANDARD_OUTPUT:
            raise BadInput(f"The problems go to standard output, so {option} needs the name of a file.")
        if output:
            for file in files:
                check_free(output, force, file)

    outcomes = session.do(lambda desk: desk.check_all(files, sources or [], links=not no_links))
    reports = [outcome for outcome in outcomes if isinstance(outcome, Report)]
    unread = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    if unread and len(files) == 1:
        raise BadInput(unread[0].reason)
    for post in unread:
        session.terminal.say(f"{post.location}: not checked: {post.reason}", "red")
    if html:
        publish(reports[0].state, "html", html, session.terminal, warn=False)

    problems = [problem for report in reports for problem in report.problems()]
    if update_baseline:
        known.update([report.file for report in reports], problems)
        session.terminal.say(f"Wrote {baseline}")
    new_problems = known.without_known(problems)
    doubts = [doubt for report in reports for doubt in report.doubts()]
    if style == "github":
        print_annotations(session.terminal, new_problems, "error")
        print_annotations(session.terminal, doubts, "warning")
    else:
        for problem in new_problems + doubts:
            print_problem(session.terminal, problem)
    print_tally(session.terminal, reports, known=len(problems) - len(new_problems))
    if patch:
        write_patch(session.terminal, patch, reports)
    if session.as_json:
        names_one_file = len(files) == 1 and not posts[0].is_dir()
        session.print_json(reports[0].as_json() if names_one_file else merged_as_json(reports, unread))
    if unread:
        sys.exit(2)
    sys.exit(1 if new_problems else 0)


def posts_in(named: list[Path], leave_out: list[Path]) -> list[Path]:
    """Each post once, in order. Inside a folder, whatever is hidden or in `leave_out` is passed over."""
    left_out = {os.path.realpath(path) for path in leave_out}
    posts: dict[str, Path] = {}
    for path in named:
        refuse_url(path)
        if not os.path.exists(path):  # noqa: PTH110  (Path's raises on a name that is too long)
            raise BadInput(f"There is no file or folder {str(path)!r}. Check the path.")
        found = list(_markdown_files(path, left_out)) if path.is_dir() else [path]
        if not found:
            raise BadInput(f"{path} holds no Markdown file ({', '.join(SUFFIXES)}). Name the folder of your posts.")
        for post in found:
            posts.setdefault(os.path.realpath(post), post)
    return list(posts.values())


def refuse_url(post: Path) -> None:
    if post.parts and post.parts[0].lower() in ("http:", "https:"):
        raise BadInput("A post must be a Markdown file on this machine, not a URL. Give that page's file.")


def _markdown_files(folder: Path, left_out: set[str]) -> Iterator[Path]:
    if is_a_run(folder):  # its other files are about the post
        yield from folder.glob("final.md")
        return
    for entry in sorted(folder.iterdir()):
        is_passed_over = entry.name.startswith(".") or entry.name in NOT_THE_AUTHORS or entry.is_symlink()
        if is_passed_over or os.path.realpath(entry) in left_out:
            continue
        if entry.is_dir():
            yield from _markdown_files(entry, left_out)
        elif entry.suffix.lower() in SUFFIXES and entry.is_file() and entry.read_bytes().strip():
            yield entry


def write_patch(terminal: "Terminal", patch: Path, reports: list[Report]) -> None:
    from copydesk.cli.terminal import quoted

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


def print_problem(terminal: "Terminal", problem: Problem) -> None:
    place = f"{problem.file}:{problem.line}: {problem.label}"
    if problem.kind == "link":
        terminal.say(f"{place}: {problem.text} ({problem.reason})", "bold")
        return
    terminal.say(f"{place}: {_shown(problem)}".removesuffix(": "), "bold")
    terminal.say(f"    {problem.reason}", "yellow")
    for detail in details_of(problem):
        terminal.say(f"    {detail}", "dim")


def print_annotations(terminal: "Terminal", problems: list[Problem], level: str) -> None:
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


def print_tally(terminal: "Terminal", reports: list[Report], known: int) -> None:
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
    from copydesk.checking.proofs import place_in  # slow to import
    from copydesk.exports.passages import as_seen

    if problem.erratum:
        return problem.erratum.details
    return [f"{place_in(source, receipt)}: “{as_seen(receipt, source)}”" for receipt, source in problem.quotes]
