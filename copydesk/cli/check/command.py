"""`copydesk check`: finds the posts and has each checked. What is slow to import is imported when it runs."""

import asyncio
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from copydesk.cli.export import publish
from copydesk.cli.options import STANDARD_OUTPUT, Force, Sources, check_free, taking, team_options
from copydesk.configs.settings import load_settings
from copydesk.domain.errors import BadInput
from copydesk.state.state import State
from copydesk.store.runs import is_a_run

if TYPE_CHECKING:
    from copydesk.api import Desk

Checked = tuple[State, dict[str, Any]]

POSTS_AT_ONCE = 8
SUFFIXES = (".md", ".markdown", ".mdx")
NOT_THE_AUTHORS = ("node_modules", "site-packages")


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


async def check_each(desk: "Desk", posts: list[Path], sources: list[str]) -> list[Checked | str]:
    """Several at a time, under one set of limits. A post that cannot be checked gives why, and stops no other."""
    from copydesk.domain.concurrency import together
    from copydesk.llm.pool import ModelPool
    from copydesk.sources.reader import located

    for source in sources:
        located(source)  # a mistyped source is one error, not one a post
    models = ModelPool(load_settings(**desk.flags), desk.emit)
    turns = asyncio.Semaphore(POSTS_AT_ONCE)

    async def check(post: Path) -> Checked | str:
        async with turns:
            try:
                return await desk.check(post, sources, models=models, siblings=posts)
            except BadInput as error:
                return str(error)

    try:
        models.budget.check_prices()
        return await together(check(post) for post in posts)
    finally:
        await models.aclose()


@taking(flags=team_options)
def check(
    posts: Annotated[list[Path], Argument(metavar="POST...", help="Markdown files, or folders of them.")],
    flags: dict[str, Any],
    sources: Sources = None,
    html: Annotated[Path | None, Option(help="Also write the page that shows the receipts.")] = None,
    force: Force = False,
    style: Annotated[Literal["text", "github"], Option("--format", help="github: workflow annotations.")] = "text",
    baseline: Annotated[Path | None, Option(metavar="FILE", help="Fail only on what this file doesn't list.")] = None,
    update_baseline: Annotated[bool, Option("--update-baseline", help="Write today's problems there.")] = False,
) -> None:
    """Audit Markdown drafts against their links and sources."""
    from copydesk.cli.check.baseline import Baseline

    pass
    from copydesk.cli.check.report import merged, print_annotation, print_problem, print_tally, problems_in
    from copydesk.cli.session import Session

    session = Session(flags)
    files = posts_in(posts, leave_out=[session.settings.runs_dir, *map(Path, sources or [])])
    if update_baseline and not baseline:
        raise BadInput("--update-baseline needs a file to write. Add --baseline FILE.")
    known = Baseline.read(baseline, may_be_missing=update_baseline)
    if html and len(files) > 1:
        raise BadInput(f"--html makes the page of one post, and there are {len(files)}. Name one post.")
    if html == STANDARD_OUTPUT:
        raise BadInput("The problems go to standard output, so --html needs the name of a file.")
    if html:
        check_free(html, force, files[0])

    outcomes = session.do(lambda desk: check_each(desk, files, sources or []))
    results = {}
    unread = []
    for file, outcome in zip(files, outcomes, strict=True):
        if isinstance(outcome, str) and len(files) == 1:
            raise BadInput(outcome)
        if isinstance(outcome, str):
            session.terminal.say(f"{file}: not checked: {outcome}", "red")
            unread.append({"location": str(file), "reason": outcome})
            continue
        state, results[file] = outcome
        if html:
            publish(state, "html", html, session.terminal, warn=False)

    problems = problems_in(results)
    if update_baseline:
        known.update(list(results), problems)
        session.terminal.say(f"Wrote {baseline}")
    new_problems = known.without_known(problems)
    print_one = print_annotation if style == "github" else print_problem
    for problem in new_problems:
        print_one(session.terminal, problem)
    print_tally(session.terminal, list(results.values()), known=len(problems) - len(new_problems))
    whole = merged(results, name_files=len(files) > 1 or posts[0].is_dir())
    session.print_json(whole | {"skipped": whole["skipped"] + unread})
    if unread:
        sys.exit(2)
    sys.exit(1 if new_problems else 0)
