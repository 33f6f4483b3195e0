"""Makes a finished run into the article that is exported, and finds the local files that it may take along."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from copydesk.exports.article import Article, LinkedFile, Unavailable
from copydesk.sources.draft_links import why_not_linkable
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.pictures import is_picture_file, open_picture
from copydesk.state.state import State

STATIC_FOLDERS = ("static", "public", "source", "assets", ".")  # what the generators serve at a site's root


def article_of(state: State, **options: Any) -> Article:
    """`options` are the author's choices, such as `slug` and `citations`."""
    assert state.draft
    post = state.draft.model_copy(deep=True)
    if state.kind == "check":  # a checked draft is the author's own too, markup and all
        post.adopted = True
        for span in post.spans:
            span.pinned = True
    adopted_from = state.original_file or state.translated_file
    return Article(
        post=post,
        sources=state.sources or [],
        errata=state.errata if state.kind == "check" else state.open_errata,
        lang=state.lang,
        date=state.created,
        file=Path(adopted_from) if adopted_from else None,
        original=original_bytes(state),
        original_encoding=state.original_encoding,
        suggested_description=state.description,
        suggested_tags=state.tags,
        cautions=[asset.warning for asset in state.linked_assets if asset.warning],
        find_file=partial(find_file, state),
        off_record=state.conversation.off_record,
        **options | {"citations": options.get("citations") or state.citations},
    )


def original_bytes(state: State) -> bytes | None:
    """The file that a post was adopted from, as it was then."""
    if state.kind != "adopted":
        return None
    path = Path(state.run_dir) / "original.md"
    return path.read_bytes() if path.is_file() else state.original.encode()


def find_file(state: State, address: str, is_authors: bool) -> LinkedFile | None:
    """A model may copy any address from a source, so its links reach only the run's assets and the notes' files."""
    run = Path(state.run_dir).resolve()
    for asset in state.assets:
        if address == asset.path:
            path = run / asset.path
            return LinkedFile(path, path.read_bytes() if path.is_file() else asset.data)
    drafts = [state.notes_file] if state.notes_file and address in state.notes else []
    if is_authors:
        drafts += [state.original_file, state.translated_file, str(run / "final.md")]
        drafts += [str(run.parent / name / "final.md") for name in state.translated_runs]
    for draft in map(Path, filter(None, drafts)):
        file = next(filter(os.path.isfile, _places(address, draft)), None)
        if not file:
            continue
        file = file.resolve()
        reason = why_not_linkable(file, draft)
        if reason:
            raise Unavailable(reason)
        if not is_authors and is_picture_file(str(file)):
            with suppress(Unreadable):  # the team showed it, so nobody has looked at its metadata
                return LinkedFile(file, open_picture(str(file)).data)
        try:
            return LinkedFile(file, file.read_bytes())
        except OSError as error:
            raise Unavailable(f"it cannot be read ({error.strerror})") from None
    return None


def _places(address: str, draft: Path) -> list[Path]:
    """A site's page has the post's name, so an address may also be relative to a folder of that name."""
    if address.startswith("/"):
        return [parent / static / address.lstrip("/") for parent in draft.parents for static in STATIC_FOLDERS]
    return [Path(os.path.normpath(folder / address)) for folder in (draft.parent, draft.with_suffix(""))]
