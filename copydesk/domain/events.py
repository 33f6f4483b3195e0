"""The events that a run reports, and the questions that it asks the author."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, runtime_checkable


class Event(NamedTuple):
    """Something for the terminal, or another listener, to show.

    "speaking" has the Host's answer so far, and "said" has all of it.
    """

    kind: Literal[
        "started", "finished", "note", "warning", "progress", "wait", "show", "diff", "stream", "speaking", "said"
    ]
    text: str
    seconds: float = 0  # how long a stage took, or a wait will take


Emit = Callable[[Event], None]


class Author(Protocol):
    async def ask(self, prompt: str) -> str | None:
        """A line from the author, or None at the end of input."""

    def edit(self, path: Path) -> None:
        """Lets the author change a file, and returns when they have."""


@runtime_checkable
class TakesQuestions(Protocol):
    """An author who can also be asked the questions that copydesk starts, outside the gates."""

    async def answer(self, question: str) -> str | None:
        """The author's line, or None if no person is there to read the question."""


@runtime_checkable
class AtKeyboard(Protocol):
    """An author who may be a person at a terminal, or a script that is piped into one."""

    @property
    def is_person(self) -> bool: ...

    def catching_ctrl_c(self) -> AbstractContextManager[None]:
        """Inside it, Ctrl-C stops the work and raises `Held`."""


def is_person(author: Author | None) -> bool:
    """Whether somebody reads the questions that copydesk starts."""
    return author.is_person if isinstance(author, AtKeyboard) else isinstance(author, TakesQuestions)


async def ask_author(author: Author | None, question: str) -> str | None:
    """The author's answer, "" for Enter, or None if nobody could be asked. Word it so that Enter is the safe answer."""
    return await author.answer(question) if isinstance(author, TakesQuestions) else None


def is_yes(answer: str | None) -> bool:
    return (answer or "").strip().lower() in ("y", "yes", "是", "好", "可以")


def ignore(event: Event) -> None:
    """Drops the event, for a run that nobody watches."""
