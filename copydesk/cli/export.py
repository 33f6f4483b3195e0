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
    from copydesk.state.state import State


@taking(flags=team_options)
def export(
    run: RunName,
    to: Annotated[Literal["markdown", "hugo", "devto", "wechat", "html"], Option()],
    output: Annotated[Path, Option("-o", "--output", help="A file, or - for standard output.")],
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
    if output != STANDARD_OUTPUT:
        check_free(output, force, folder.path / "final.md")
    elif as_json:
        raise BadInput("-o - and --json both need standard output. Name a file, or leave out --json.")
    if folder.is_edited():  # only an edit needs the team, to check the new words
        state = Session(flags, run, to_stderr=output == STANDARD_OUTPUT).do(lambda desk: desk.settled(run))
    else:
        state = folder.load_finished()
        outdated = outdated_warning(state)
        if outdated:
            Terminal(to_stderr=True).say(f"⚠ {outdated}", "yellow")
    PublicAddresses(settings).apply(state.sources or [])
    warnings = publish(state, to, output, Terminal(to_stderr=as_json), **metadata)
    if as_json:
        print(json.dumps({"path": str(output), "warnings": warnings}))


def publish(
    state: "State", to: str, output: Path, terminal: "Terminal", warn: bool = True, **metadata: Any
) -> list[str]:
    from copydesk import exports
    from copydesk.cli.terminal import Terminal
    from copydesk.exports.article import Article

    assert state.draft
    if state.is_adopted and to == "markdown":  # it goes back to the author's site, so it gains only what they ask for
        metadata["citations"] = metadata.get("citations") or "none"
    # A checked draft is the author's own too, markup and all.
    post = state.draft.model_copy(deep=True)
    if state.kind == "check":
        post.adopted = True
        for span in post.spans:
            span.pinned = True
    article = Article(
        post=post,
        sources=state.sources or [],
        lang=state.lang,
        date=state.created,
        original=_original(state),
        original_encoding=state.original_encoding,
        **metadata,
    )
    text, warnings = exports.export(article, to)
    _write(output, exports.encoded(article, to, text), state, terminal)
    already_told = [] if warn else article.failures
    for warning in warnings:
        if warning not in already_told:
            Terminal(to_stderr=True).say(f"⚠ {warning}", "yellow")
    return warnings


def _write(output: Path, data: bytes, state: "State", terminal: "Terminal") -> None:
    from copydesk.pipelines.adopt.original import record_export, refuse_to_lose_original
    from copydesk.store.folder import write_atomically

    if output == STANDARD_OUTPUT:
        sys.stdout.buffer.write(data)
        return
    try:
        refuse_to_lose_original(output, data, state)
        _keep_what_is_replaced(output, data, state, terminal)
        write_atomically(output.resolve(), data)  # a link stays a link
        record_export(output, data, state)
    except OSError as error:
        raise BadInput(f"Cannot write {output}: {error.strerror}. Name another file.") from None
    terminal.say(f"Wrote {output}")


def _keep_what_is_replaced(output: Path, data: bytes, state: "State", terminal: "Terminal") -> None:
    """The author may have gone on writing in a file that was adopted or exported. A page is only ever generated."""
    from copydesk.store.folder import Folder

    if not output.is_file() or output.suffix == ".html":
        return
    old = output.read_bytes()
    if old not in (data, _original(state)):
        copy = Folder(Path(state.run_dir)).keep_bytes(output.name, old)
        terminal.say(f"A copy of the {output} that this replaces is kept in {copy}", "yellow")


def _original(state: "State") -> bytes | None:
    if state.kind != "adopted":
        return None
    path = Path(state.run_dir) / "original.md"
    return path.read_bytes() if path.is_file() else state.original.encode()
