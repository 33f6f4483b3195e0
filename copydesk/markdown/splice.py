"""Changes to a text by offset, which leave every other byte as it was."""

from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def in_order(changes: Iterable[Splice]) -> list[Splice]:
    """Sorts by offset. Of the changes that start at one offset, insertions come first, and then the longest."""
    return sorted(changes, key=lambda change: (change.start, change.end > change.start, -change.end))


def splice(text: str, changes: Iterable[Splice]) -> str:
    """`text` with each range replaced. Ranges that overlap are all removed, and only the first one's text is put in."""
    pieces = []
    done = 0
    for change in in_order(changes):
        if change.start >= done:
            pieces += [text[done : change.start], change.text]
        done = max(done, change.end)
    return "".join(pieces) + text[done:]
