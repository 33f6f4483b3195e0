"""The questions that copydesk starts itself, outside the gates."""

import asyncio
import io
import sys

import pytest

from copydesk.cli.terminal import Terminal
from copydesk.domain.events import ask_author


class Stream(io.TextIOWrapper):
    def __init__(self, text, is_terminal):
        super().__init__(io.BytesIO(text.encode()), encoding="utf-8")
        self.isatty = lambda: is_terminal


@pytest.mark.parametrize(
    ("typed", "is_piped_in", "is_piped_out", "expected"),
    [
        (" yes \n", False, False, "yes"),
        ("\n", False, False, ""),
        ("", False, False, None),
        ("yes\n", True, False, None),
        ("yes\n", False, True, None),
    ],
)
def test_only_a_person_at_a_terminal_is_asked(monkeypatch, typed, is_piped_in, is_piped_out, expected):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys, "stdin", Stream(typed, not is_piped_in))
    monkeypatch.setattr(sys, "stdout", Stream("", not is_piped_out))
    assert asyncio.run(ask_author(Terminal(), "Is it public?")) == expected
    assert sys.stdin.read() == (typed if is_piped_in or is_piped_out else "")


def test_an_author_that_only_serves_the_gates_is_not_asked():
    class Scripted:
        async def ask(self, prompt):
            raise AssertionError(prompt)

    assert asyncio.run(ask_author(Scripted(), "Is it public?")) is None
    assert asyncio.run(ask_author(None, "Is it public?")) is None
