"""When a project is moved or copied with its runs, a run's paths go with it."""

import os
from pathlib import Path

from copydesk.domain.state import State


def follow_move(state: State, home: Path) -> None:
    """`home` is where the run's folder is now. A path changes only if its file came along."""
    old_root, new_root = Path(state.home or home), home
    state.home = str(home)
    if old_root == new_root:
        return
    while old_root.name and old_root.name == new_root.name:
        old_root, new_root = old_root.parent, new_root.parent

    def moved(location: str) -> str:
        if not Path(location).is_relative_to(old_root):
            return location
        there = new_root / Path(location).relative_to(old_root)
        return str(there) if os.path.lexists(there) else location

    state.given = [moved(location) for location in state.given]
    state.notes_file, state.original_file = moved(state.notes_file), moved(state.original_file)
    for source in state.sources or []:
        source.location = moved(source.location)
    state.skipped = [item.model_copy(update={"location": moved(item.location)}) for item in state.skipped]
