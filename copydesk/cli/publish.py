"""`copydesk export`. What is slow to import is imported when the command runs."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from copydesk.cli.options import Force, RunName, taking, team_options
from copydesk.domain.errors import BadInput

if TYPE_CHECKING:
    from copydesk.cli.terminal import Terminal
    from copydesk.domain.state import State


@taking(flags=team_options)
def export(
    run: RunName,
    to: Annotated[Literal["hugo", "devto", "wechat", "html"], Option()],
    output: Annotated[Path, Option("-o", "--output")],
    flags: dict[str, Any],
    force: Force = False,
    slug: str | None = None,
    description: str | None = None,
    tags: Annotated[list[str] | None, Option("--tag", help="Repeats.")] = None,
    canonical_url: str | None = None,
) -> None:
    """Write a post in a platform's format."""
    export_run(
        run, to, output, force, flags, slug=slug, description=description, tags=tags or [], canonical_url=canonical_url
    )


def export_run(run: str, to: str, output: Path, force: bool, flags: dict[str, Any], **metadata: Any) -> None:
    from copydesk.cli.session import Session
    from copydesk.cli.terminal import Terminal
    from copydesk.configs.settings import load_settings
    from copydesk.store.folder import Folder

    as_json = flags["as_json"]
    settings = load_settings(flags.get("config"), runs_dir=flags.get("runs_dir"))
    folder = Folder.find(run, settings.runs_dir)
    check_free(output, force, folder.path / "final.md")
    # Only an edit needs the team, to check the new words.
    state = Session(flags, run).do(lambda desk: desk.settled(run)) if folder.is_edited() else folder.load_finished()
    for source in state.sources or []:
        source.url = settings.public_url(source.location) or source.url
    warnings = publish(state, to, output, Terminal(to_stderr=as_json), **metadata)
    if as_json:
        print(json.dumps({"path": str(output), "warnings": warnings}))


def check_free(output: Path, force: bool, original: Path) -> None:
    if output.is_dir() or output.resolve() == original.resolve():
        raise BadInput(f"{output} is a folder, or the post itself. Name a new file.")
    if output.exists() and not force:
        raise BadInput(f"{output} exists. Add --force to overwrite it.")


def publish(
    state: "State", to: str, output: Path, terminal: "Terminal", warn: bool = True, **metadata: Any
) -> list[str]:
    from copydesk import exports
    from copydesk.store.folder import write_atomically

    assert state.draft
    article = exports.Article(
        post=state.draft, sources=state.sources or [], lang=state.lang, date=state.created, **metadata
    )
    text, warnings = exports.export(article, to)
    write_atomically(output, text)
    for warning in warnings if warn else []:
        terminal.say(f"⚠ {warning}", "yellow")
    terminal.say(f"Wrote {output}")
    return warnings
