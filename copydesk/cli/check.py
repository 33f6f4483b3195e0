"""`copydesk check`: finds the posts, has them checked, and prints their problems."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from copydesk.cli.export import publish
from copydesk.cli.options import STANDARD_OUTPUT, Force, NoLinks, Sources, check_free, taking, team_options
from copydesk.domain.errors import BadInput
from copydesk.store.runs import is_a_run

SUFFIXES = (".md", ".markdown", ".mdx")
NOT_THE_AUTHORS = ("node_modules", "site-packages")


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
    from copydesk.checking.report import Report, merged_as_json  # these are slow to import
    from copydesk.cli.baseline import Baseline
    from copydesk.cli.problems import print_annotations, print_problem, print_tally, write_patch
    from copydesk.cli.session import Session
    from copydesk.domain.evidence import Skipped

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
