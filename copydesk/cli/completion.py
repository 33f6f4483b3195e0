"""Splits a typed line into words, and finds what Tab offers: the commands of a gate, and paths."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

IS_WINDOWS = os.name == "nt"

COMMANDS = "/help /why /edit /show /diff /undo /redo /add /search /drop /accept /unpin /auto".split()  # noqa: SIM905
TYPED_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\ |\S)+""")


def split_words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if IS_WINDOWS:
        lexer.escape, lexer.quotes = "", '"'
    try:
        return list(lexer)
    except ValueError:  # an apostrophe in a name, and no quotation
        return line.split()


def quoted(word: str) -> str:
    """As `split_words` reads it back, and as the shell does."""
    if IS_WINDOWS:
        return f'"{word}"' if " " in word else word
    is_plain = word.replace("~", "").translate(str.maketrans("", "", "/.-_")).isalnum()
    return word if is_plain else shlex.quote(word)


def command_of(line: str) -> list[str]:
    """A program and its arguments. A bare path needs no quotes, even with spaces in it."""
    words = [line] if shutil.which(line) else split_words(line)
    return [shutil.which(words[0]) or words[0], *words[1:]]  # on Windows, `code` is code.cmd


class GateCompleter(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        command, space, argument = document.text_before_cursor.partition(" ")
        if command == "/add" and space:  # all the rest is one path
            for path in paths_starting(argument):
                yield Completion(path, -len(argument), display=Path(path).name)
        elif command.startswith("/") and not space:
            for name in COMMANDS:
                if name.startswith(command.lower()):
                    yield Completion(name, -len(command))


class SourcesCompleter(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        words = TYPED_WORD.findall(line)
        typed = words[-1] if words and line.endswith(words[-1]) else ""
        for path in paths_starting("".join(split_words(typed))):
            yield Completion(quoted(path), -len(typed), display=Path(path).name)


def paths_starting(typed: str) -> list[str]:
    """Each as it would be typed, a folder with its slash. Hidden ones come only after a dot."""
    start = os.path.split(typed)[1]
    folder = typed.removesuffix(start)
    try:
        entries = sorted(Path(folder).expanduser().iterdir())
    except (OSError, RuntimeError, ValueError):
        return []

    paths = []
    for entry in entries:
        is_hidden = entry.name.startswith(".") and not start.startswith(".")
        if entry.name.lower().startswith(start.lower()) and entry.name.isprintable() and not is_hidden:
            ending = os.sep if os.path.isdir(entry) else ""  # noqa: PTH112 (it never raises)
            paths.append(folder + entry.name + ending)
    return paths
