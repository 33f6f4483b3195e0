"""Notices that a run's files have changed on disk, at the cost of a `stat` for each that has not."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Source
from copydesk.domain.text import one_line
from copydesk.sources.files import read_path
from copydesk.sources.notes import read_notes
from copydesk.state.state import State

MOST_NAMED = 3


def outdated_warning(state: State) -> str:
    """Empty if the local sources and the notes are as the run read them."""
    local = [source for source in state.sources or [] if Path(source.location).is_absolute()]
    changed = (source.location for source in local if _has_changed(source, Path(state.run_dir)))
    names = list(islice(changed, MOST_NAMED + 1))
    if _notes_have_changed(state):
        names.insert(0, state.notes_file)
    if not names:
        return ""
    if len(names) > MOST_NAMED:
        names[MOST_NAMED:] = ["and more"]
    return f"Changed since the run read it: {', '.join(names)}. The old text is used until you run `copydesk refresh`."


def _has_changed(source: Source, run_dir: Path) -> bool:
    """A file that cannot be read has no newer text to offer."""
    with suppress(OSError, BadInput):
        file = Path(source.location).stat()
        if max(file.st_mtime, file.st_ctime) >= (run_dir / source.text_file).stat().st_mtime:
            return any(one_line(now.text) != one_line(source.text) for now in read_path(source.location)[0])
    return False


def _notes_have_changed(state: State) -> bool:
    with suppress(BadInput):
        notes = read_notes(state.notes_file)[0] if state.notes_file else state.notes
        return one_line(state.conversation.publishable(notes)) != one_line(state.notes)
    return False
