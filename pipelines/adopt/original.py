"""Protects the files that posts were adopted from, when an export would replace one."""

from contextlib import suppress
from pathlib import Path

from copydesk.domain.encoding import decode
from copydesk.domain.errors import BadInput
from copydesk.edits.merging import includes_edits
from copydesk.state.state import State
from copydesk.store.folder import Folder, write_atomically

LAST_EXPORT = "original.exported.md"  # in the run's folder: what was last exported over the adopted file


def refuse_to_lose_original(output: Path, data: bytes, state: State) -> None:
    """Raises BadInput if writing `data` to `output` would replace another post, or changes that the run lacks."""
    if not output.is_file():
        return
    if _is_original_of(state, output):
        _refuse_if_changed(output, data, state)
        return
    for copy in Path(state.run_dir).resolve().parent.glob("*/original.md"):
        other = _stored_state(copy.parent)
        if other and _is_original_of(other, output):
            raise BadInput(
                f"{output} is the original of another post, run {copy.parent.name}, and this is “{state.topic}”. "
                "Export that run, or name another file."
            )


def record_export(output: Path, data: bytes, state: State) -> None:
    """Remembers an export over the run's own original, so that the next one does not take it for the author's edit."""
    if _is_original_of(state, output):
        write_atomically(Path(state.run_dir) / LAST_EXPORT, data)


def _refuse_if_changed(output: Path, data: bytes, state: State) -> None:
    folder = Path(state.run_dir)
    now = decode(output.read_bytes()) or ""
    last_export = folder / LAST_EXPORT
    last_known = (decode(last_export.read_bytes()) or "") if last_export.is_file() else state.original
    if now in (state.original, last_known) or includes_edits(last_known, decode(data) or "", now):
        return
    raise BadInput(
        f"{output} has changed since this run last saw it, and the export would lose those changes. "
        f"Make them in {folder / 'final.md'} too, or adopt {output} again, or name another file."
    )


def _is_original_of(state: State, file: Path) -> bool:
    original = Path(state.original_file)
    return original.is_file() and original.samefile(file)


def _stored_state(run: Path) -> State | None:
    """None for a damaged run, which must not stop the export of another."""
    with suppress(BadInput):
        return Folder(run).load(with_sources=False)
    return None
