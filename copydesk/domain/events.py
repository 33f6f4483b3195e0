"""What pipelines tell the outside, and what they ask of it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, Protocol


class Event(NamedTuple):
    kind: Literal["started", "finished", "note", "warning", "progress", "wait", "show", "diff", "stream"]
    text: str
    seconds: float = 0  # how long a stage took, or a wait will take


Emit = Callable[[Event], None]


class Author(Protocol):
    async def ask(self, prompt: str) -> str | None:
        """A line from the author, or None at the end of input."""

    def edit(self, path: Path) -> None:
        """Lets the author change a file, and returns when they have."""


def ignore(event: Event) -> None:
    """For a run that nobody watches."""
