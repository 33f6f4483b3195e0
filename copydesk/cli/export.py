"""`copydesk export`. What is slow to import is imported when the command runs."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from copydesk.cli.options import STANDARD_OUTPUT, Force, RunName, check_free, taking, team_options
from copydesk.domain.errors import BadInput

if TYPE_CHECKING:
    from copydesk.cli.terminal import Terminal
    from copydesk.exports.article import Exported
    from copydesk.state.state import State


@taking(flags=team_options)
def export(
    run: RunName,
    to: Annotated[Literal["markdown", "hugo", "devto", "wechat", "html", "site"], Option()],
    output: Annotated[Path, Option("-o", "--output", help="A file, - for standard output, or your blog's folder.")],
    flags: dict[str, Any],
    force: Force = False,
    slug: str | None = None,
    description: str | None = None,
    tags: Annotated[list[str] | None, Option("--tag", help="Repeats.")] = None,
    canonical_url: str | None = None,
    citations: Annotated[
        Literal["footnotes", "links", "none"] | None,
        Option(help="Default: links where a source has an address; none for your own post as Markdown."),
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
    from copydesk.sources.public_addresses import PublicAddresses
    from copydesk.store.folder import Folder

    as_json = flags["as_json"]
    settings = load_settings(flags.get("config"), runs_dir=flags.get("runs_dir"))
    folder = Folder.find(run, settings.runs_dir)
    if output != STANDARD_OUTPUT and to != "site":
        check_free(output, force, folder.path / "final.md")
    elif output == STANDARD_OUTPUT and as_json:
        raise BadInput("-o - and --json both need standard output. Name a file, or leave out --json.")
    if folder.is_edited():  # only an edit needs the team, to check the new words
        state = Session(flags, run, to_stderr=output == STANDARD_OUTPUT).do(lambda desk: desk.settled(run))
    else:
        state = folder.load_finished()
        outdated = outdated_warning(state)
        if outdated:
            Terminal(to_stderr=True).say(f"⚠ {outdated}", "yellow")
    PublicAddresses(settings).apply(state.sources or [])
    exported = publish(state, to, output, Terminal(to_stderr=as_json), force=force, **metadata)
    if as_json:
        files = list(map(str, exported.files))
        print(json.dumps({"path": str(exported.path), "files": files, "warnings": exported.warnings}))


def publish(
    state: "State", to: str, output: Path, terminal: "Terminal", warn: bool = True, force: bool = False, **metadata: Any
) -> "Exported":
    """Writes the post and its files. The caller has made sure that a file named as `output` may be replaced."""
    from copydesk import exports
    from copydesk.cli.terminal import Terminal
    from copydesk.pipelines.export_article import article_of

    if state.is_adopted and to == "markdown":  # it goes back to the author's site, so it gains only what they ask for
        metadata["citations"] = metadata.get("citations") or state.citations or "none"
    article = article_of(state, **metadata)
    exported = exports.export(article, to, None if output == STANDARD_OUTPUT else output)
    data = exports.encoded(article, to, exported)
    if exported.path:
        files = {path: content for path, content in exported.files.items() if not _holds(path, content)}
        for path in [*files, *([exported.path] if to == "site" else [])]:
            check_free(path, force)
        _write(files | {exported.path: data}, state, terminal)
    else:
        sys.stdout.buffer.write(data)
    already_told = [] if warn else article.failures
    for warning in exported.warnings:
        if warning not in already_told:
            Terminal(to_stderr=True).say(f"⚠ {warning}", "yellow")
    return exported


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def _write(files: dict[Path, bytes], state: "State", terminal: "Terminal") -> None:
    """Writes none of the files if one of them would lose the author's work."""
    from copydesk.pipelines.adopt.original import record_export, refuse_to_lose_original
    from copydesk.store.folder import write_atomically

    try:
        for path, data in files.items():
            refuse_to_lose_original(path, data, state)
        for path, data in files.items():
            _keep_what_is_replaced(path, data, state, terminal)
            write_atomically(path.resolve(), data)  # a link stays a link
            record_export(path, data, state)
            terminal.say(f"Wrote {path}")
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Give -o another place.") from None


def _keep_what_is_replaced(output: Path, data: bytes, state: "State", terminal: "Terminal") -> None:
    """The author may have gone on working on a file that was adopted or exported. A page is only ever generated."""
    from copydesk.pipelines.export_article import original_bytes
    from copydesk.store.folder import Folder

    if not output.is_file() or output.suffix == ".html":
        return
    old = output.read_bytes()
    if old not in (data, original_bytes(state)):
        copy = Folder(Path(state.run_dir)).keep_bytes(output.name, old)
        terminal.say(f"A copy of the {output} that this replaces is kept in {copy}", "yellow")
