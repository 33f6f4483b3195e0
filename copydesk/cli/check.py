"""`copydesk check`. What is slow to import is imported when the command runs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from copydesk.cli.options import Force, Sources, taking, team_options
from copydesk.cli.publish import check_free, publish
from copydesk.domain.text import one_line

if TYPE_CHECKING:
    from copydesk.cli.terminal import Terminal


@taking(flags=team_options)
def check(
    post: Path,
    flags: dict[str, Any],
    sources: Sources = None,
    html: Annotated[Path | None, Option(help="Also write the page that shows the receipts.")] = None,
    force: Force = False,
) -> None:
    """Audit any Markdown draft against its links and sources."""
    from copydesk.cli.session import Session

    session = Session(flags)
    if html:
        check_free(html, force, post)
    state, result = session.do(lambda desk: desk.check(post, sources or []))
    problems = print_findings(session.terminal, post, result)
    if html:
        publish(state, "html", html, session.terminal, warn=False)
    session.print_json(result)
    sys.exit(1 if problems else 0)


def print_findings(terminal: "Terminal", post: Path, result: dict[str, Any]) -> int:
    """Prints as a linter would, and returns the number of problems."""
    titles = {source["id"]: source["title"] for source in result["sources"]}
    failing = [sentence for sentence in result["sentences"] if "reason" in sentence]
    for sentence in failing:
        terminal.say(f"{post}:{sentence['line']}: {sentence['verdict']}: {one_line(sentence['text'])}", "bold")
        terminal.say(f"    {one_line(sentence['reason'])}", "yellow")
        for receipt in sentence["nearest"][:2]:
            page = f", p. {receipt['page']}" if "page" in receipt else ""
            terminal.say(f"    {titles[receipt['source']]}{page}: “{one_line(receipt['quote'])}”", "dim")
    for link in result["dead_links"]:
        terminal.say(f"{post}:{link['line']}: dead link: {link['url']} ({link['reason']})", "bold")
    verdicts = [sentence["verdict"] for sentence in result["sentences"]]
    counts = [f"{verdicts.count(verdict)} {verdict.replace('_', ' ')}" for verdict in dict.fromkeys(verdicts)]
    terminal.say(", ".join([*counts, f"{len(result['dead_links'])} dead links"]))
    if not result["sources"]:
        terminal.say("No source could be read, so nothing was checked. Give some with -s.", "yellow")
    return len(failing) + len(result["dead_links"]) + bool(verdicts and not result["sources"])
