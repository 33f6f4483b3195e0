"""`copydesk export`. What is slow to import is imported when the command runs."""

import glob
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from copydesk.cli.options import Force, RunName, taking, team_options
from copydesk.domain.errors import BadInput

if TYPE_CHECKING:
    from copydesk.cli.terminal import Terminal
    from copydesk.domain.state import State

RUN_FILES = (
    "final",
    "original",
    "source_finder",
    "researcher",
    "outliner",
    "writer",
    "fact_checker",
    "editor",
    "critic",
)


@taking(flags=team_options)
def export(
    run: RunName,
    to: Annotated[Literal["markdown", "hugo", "devto", "wechat", "html"], Option()],
    output: Annotated[Path, Option("-o", "--output")],
    flags: dict[str, Any],
    force: Force = False,
    slug: str | None = None,
    description: str | None = None,
    tags: Annotated[list[str] | None, Option("--tag", help="Repeats.")] = None,
    canonical_url: str | None = None,
    citations: Annotated[
        Literal["footnotes", "links", "none"] | None,
        Option(help="Default: footnotes; none for your own post as Markdown."),
    ] = None,
) -> None:
    """Write a post in a platform's format."""
    metadata = {"slug": slug, "description": description, "tags": tags or [], "canonical_url": canonical_url}
    export_run(run, to, output, force, flags, citations=citations, **metadata)


def export_run(run: str, to: str, output: Path, force: bool, flags: dict[str, Any], **metadata: Any) -> None:
    from copydesk.cli.session import Session
    from copydesk.cli.terminal import Terminal
    from copydesk.configs.settings import load_settings
    from copydesk.sources.outdated import outdated_warning
    from copydesk.store.folder import Folder

    as_json = flags["as_json"]
    settings = load_settings(flags.get("config"), runs_dir=flags.get("runs_dir"))
    folder = Folder.find(run, settings.runs_dir)
    check_free(output, force, folder.path / "final.md")
    if folder.is_edited():  # only an edit needs the team, to check the new words
        state = Session(flags, run).do(lambda desk: desk.settled(run))
    else:
        state = folder.load_finished()
        outdated = outdated_warning(state)
        if outdated:
            Terminal(to_stderr=True).say(f"⚠ {outdated}", "yellow")
    for source in state.sources or []:
        source.url = settings.public_url(source.location) or source.url
    warnings = publish(state, to, output, Terminal(to_stderr=as_json), **metadata)
    if as_json:
        print(json.dumps({"path": str(output), "warnings": warnings}))


def check_free(output: Path, force: bool, original: Path) -> None:
    if output.is_dir() or output.resolve() == original.resolve():
        raise BadInput(f"{output} is a folder, or the post itself. Name a new file.")
    if _belongs_to_a_run(output.resolve()):
        raise BadInput(f"{output} is one of a run's own files. Name a file outside the run's folder.")
    if output.exists() and not force:
        raise BadInput(f"{output} exists. Add --force to overwrite it.")


def _belongs_to_a_run(path: Path) -> bool:
    """In a run's folder, an export may only be a page, or Markdown under a name that no stage has."""
    if path.parent.name in ("sources", "undo") and _is_a_run(path.parent.parent):
        return True
    if not _is_a_run(path.parent):
        return False
    name = path.name.lower().partition(".")[0]
    is_a_stage = name in RUN_FILES or any(path.parent.glob(f"{glob.escape(name)}.[0-9]*.md"))
    return path.suffix != ".html" and (path.suffix != ".md" or is_a_stage)


def _is_a_run(folder: Path) -> bool:
    return (folder / "state.json").is_file() and any((folder / name).exists() for name in (".lock", "journal.jsonl"))


def publish(
    state: "State", to: str, output: Path, terminal: "Terminal", warn: bool = True, **metadata: Any
) -> list[str]:
    from copydesk import exports
    from copydesk.cli.terminal import Terminal
    from copydesk.store.folder import write_atomically

    assert state.draft
    if state.is_adopted and to == "markdown":  # it goes back to the author's site, so it gains only what they ask for
        metadata["citations"] = metadata.get("citations") or "none"
    # A checked draft is the author's own too, markup and all.
    post = state.draft.model_copy(deep=True)
    if state.kind == "check":
        post.adopted = True
        for span in post.spans:
            span.pinned = True
    article = exports.Article(
        post=post,
        sources=state.sources or [],
        lang=state.lang,
        date=state.created,
        original=_original(state),
        **metadata,
    )
    text, warnings = exports.export(article, to)
    try:
        write_atomically(output.resolve(), exports.encoded(article, to, text))  # a link stays a link
    except OSError as error:
        raise BadInput(f"Cannot write {output}: {error.strerror}. Name another file.") from None
    already_told = [] if warn else article.failures
    for warning in warnings:
        if warning not in already_told:
            Terminal(to_stderr=True).say(f"⚠ {warning}", "yellow")
    terminal.say(f"Wrote {output}")
    return warnings


def _original(state: "State") -> bytes | None:
    if state.kind != "adopted":
        return None
    path = Path(state.run_dir) / "original.md"
    return path.read_bytes() if path.is_file() else state.original.encode()
