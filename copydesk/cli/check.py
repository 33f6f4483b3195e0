"""`copydesk check`. What is slow to import is imported when the command runs."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from copydesk.cli.options import Force, Sources, taking, team_options
from copydesk.cli.outputs import STANDARD_OUTPUT, check_free
from copydesk.cli.publish import publish
from copydesk.domain.errors import BadInput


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
    from copydesk.cli.auditing.baseline import Baseline
    from copydesk.cli.auditing.posts import check_each, posts_in
    from copydesk.cli.auditing.printing import print_annotation, print_problem, print_tally
    from copydesk.cli.auditing.problems import merged, problems_in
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
