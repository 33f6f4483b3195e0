"""A typed line as words. On Windows a backslash is part of a path, and elsewhere it escapes a space."""

import os
import shlex
import shutil

IS_WINDOWS = os.name == "nt"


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
