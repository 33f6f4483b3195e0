"""What the reader of each format returns or raises, and the helpers that several readers share."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from copydesk.domain.encoding import decoded, encoding_of
from copydesk.domain.evidence import Heading
from copydesk.markdown import Splice

WHOLE_FILE = ((0, 1),)  # the `lines` of a text that has lost none

# What programs write into a file's properties when the author has not.
PLACEHOLDERS = {
    "admin", "administrator", "anonymous", "author", "microsoft office user", "openpyxl", "owner", "python-docx",
    "un-named", "unknown", "unspecified", "user", "windows user", "windows 用户", "微软用户",
}  # fmt: skip


# Some fonts give the radical for the character that looks like it. Unicode folds only the Kangxi radicals.
RADICALS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}
RADICALS |= {0x2F3E: "户"}  # NFKC gives the old form, 戶
RADICALS |= {
    ord(radical): character
    for radical, character in zip(
        "⺟⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
        "母民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
        strict=True,
    )
}


class Unreadable(Exception):
    """A source cannot be read. The message is the reason that the author is given."""


class NeedsBrowser(Unreadable):
    """A web page shows its text only after its scripts have run."""

    pass


class Document(NamedTuple):
    text: str
    title: str = ""
    url: str | None = None
    pages: list[int] | None = None
    scans: Sequence[int] = ()  # the pages that are pictures of text, and were not read
    is_shell: bool = False  # a web page with scripts and next to no text
    author: str = ""
    date: str = ""
    headings: Sequence[Heading] = ()
    lines: Sequence[tuple[int, int]] = ()  # as `Source.lines`
    is_code: bool = False
    encoding: str = "utf-8"


def text_of(data: bytes) -> str:
    return text_and_encoding(data)[0]


def text_and_encoding(data: bytes) -> tuple[str, str]:
    encoding = encoding_of(data)
    if encoding is None:
        raise Unreadable("binary, not text")
    return decoded(data, encoding), encoding


def real_author(name: str) -> str:
    """Returns the name, unless it is one that a program fills in, such as "Administrator"."""
    name = name.strip()
    return "" if name.lower() in PLACEHOLDERS else name


def byline_in_properties(name: str) -> str:
    """Returns the author in a file's properties. One word, such as jsmith, is a login and not a byline."""
    name = real_author(name)
    return "" if name.isascii() and " " not in name else name


def day_of(date: str) -> str:
    """A date as it is printed, but without the time of day that follows one such as 2024-05-31."""
    date = date.strip()
    has_time = date[4:5] == date[7:8] == "-" and date[10:11] in ("T", " ")
    return date[:10] if has_time else date


def without_radicals(text: str) -> str:
    """Replaces Chinese radicals by the characters that they look like. The length stays, so offsets hold."""
    return text.translate(RADICALS)


def spliced(text: str, changes: Iterable[Splice]) -> Document:
    """Replaces ranges of a file's text, and records on which of the file's lines the rest stood.

    Blank lines at both ends are dropped. Of two ranges that overlap, the first wins.
    """
    pieces: list[str] = []
    lines: list[tuple[int, int]] = []
    done, length, line = 0, 0, 1
    shown_line = 0  # the line that counting would give, with no further entry in `lines`
    ordered = sorted(changes, key=lambda change: (change.start, -change.end))
    for change in [*ordered, Splice(len(text), len(text))]:
        start, end = max(change.start, done), max(change.end, done)
        piece = text[done:start] + (change.text if change.start >= done else "")
        blank_lines = 0 if length else len(piece) - len(piece.lstrip("\n"))
        piece = piece[blank_lines:]
        if piece:
            if line + blank_lines != shown_line:
                lines.append((length, line + blank_lines))
            pieces.append(piece)
            length += len(piece)
            shown_line = line + blank_lines + piece.count("\n")
        line += text.count("\n", done, end)
        done = end
    return Document("".join(pieces).rstrip("\n"), lines=lines)


def gap(text: str, start: int, end: int) -> Splice:
    """Removes a range, and leaves one space where it had one on each side."""
    has_both = text[end : end + 1] == " " and (start == 0 or text[start - 1] in " \n")
    return Splice(start, end + 1 if has_both else end)
