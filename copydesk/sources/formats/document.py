"""What the reader of each format returns, and how it says that it cannot."""

from collections.abc import Sequence
from typing import NamedTuple

from copydesk.domain.evidence import Heading
from copydesk.domain.text import decode

WHOLE_FILE = ((0, 1),)  # the `lines` of a text that has lost none

# What programs write into a file's properties when the author has not.
PLACEHOLDERS = {
    "admin", "administrator", "anonymous", "author", "microsoft office user", "openpyxl", "owner", "python-docx",
    "un-named", "unknown", "unspecified", "user", "windows user", "windows 用户", "微软用户",
}  # fmt: skip


class Unreadable(Exception):
    """The message is the reason that the author is given."""


class NeedsBrowser(Unreadable):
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


def text_of(data: bytes) -> str:
    text = decode(data)
    if text is None:
        raise Unreadable("binary, not text")
    return text


def real_author(name: str) -> str:
    name = name.strip()
    return "" if name.lower() in PLACEHOLDERS else name


def byline_in_properties(name: str) -> str:
    """Programs fill this in with whoever was logged in, so one word such as jsmith is no byline."""
    name = real_author(name)
    return "" if name.isascii() and " " not in name else name


def day_of(date: str) -> str:
    """A date as it is printed, but without the time of day that follows one such as 2024-05-31."""
    date = date.strip()
    has_time = date[4:5] == date[7:8] == "-" and date[10:11] in ("T", " ")
    return date[:10] if has_time else date
