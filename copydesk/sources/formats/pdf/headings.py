"""Finds a PDF's headings: those that its outline lists, or else those that are numbered, or large and bold."""

import re
from collections import defaultdict
from typing import Any

from copydesk.domain.text import length_of
from copydesk.sources.formats.pdf.lines import Line
from copydesk.sources.formats.printed import without_radicals

NUMBERED = re.compile(r"((?:\d{1,2}|[A-Z]|[IVX]+)(?:\.\d{1,2})*)\.? +[^\W\d_a-z]")
LONGEST = 20  # words
LONGEST_LABEL = 12  # characters of the "Chapter 12" that an outline may leave out


def mark_headings(pages: list[list[Line]], outline: dict[int, list[tuple[int, str]]], body_size: float) -> None:
    lines = [line for page in pages for line in page]
    for number, entries in outline.items():
        for level, title in entries:
            _mark_listed(pages[number], level, title)
    if not any(line.level for line in lines):
        _mark_numbered(lines, body_size)
    if not any(line.level for line in lines):
        _mark_large(lines, body_size)
    _mark_alike(lines, body_size)


def outline_of(pdf: Any) -> dict[int, list[tuple[int, str]]]:
    """The level and the title of each bookmark, by page."""
    outline = defaultdict(list)
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        page = target.get_index() if target else None
        if page is not None and page < len(pdf):
            outline[page].append((bookmark.level + 1, bookmark.get_title()))
    return outline


def _mark_listed(lines: list[Line], level: int, title: str) -> None:
    wanted = _letters(title)
    matches = []
    for at in range(len(lines)):
        for run in (lines[at : at + 1], lines[at : at + 2]):
            printed = _letters("".join(line.text for line in run))
            if wanted and printed.endswith(wanted) and len(printed) <= len(wanted) + LONGEST_LABEL:
                matches.append(run)
    unmarked = [run for run in matches if not any(line.level for line in run)]
    for line in max(unmarked, key=lambda run: (run[-1].size, run[-1].is_bold, -len(run)), default=[]):
        line.level, line.is_row = level, False


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, without_radicals(text).lower()))


def _mark_numbered(lines: list[Line], body_size: float) -> None:
    for line in lines:
        text = " ".join(cell.text for cell in line.cells)
        number = NUMBERED.match(text)
        is_entry = len(line.cells) > 2 or ". . ." in text or "..." in text  # of a table, or of the contents
        if number and _stands_out(line, body_size) and not is_entry:
            line.level, line.is_row = number[1].count(".") + 1, False


def _mark_large(lines: list[Line], body_size: float) -> None:
    large = [line for line in lines if line.is_bold and line.size > 1.15 * body_size and len(line.cells) == 1]
    sizes = sorted({line.size for line in large}, reverse=True)
    for line in large:
        line.level = sizes.index(line.size) + 1


def _mark_alike(lines: list[Line], body_size: float) -> None:
    """Headings without a number, such as "Abstract", and the second lines of long ones."""
    levels = {(line.size, line.is_bold): line.level for line in reversed(lines) if line.level}
    previous = None
    for line in lines:
        if not line.level and not line.is_row and _stands_out(line, body_size):
            if previous and previous.level and wraps(previous, line):
                line.level = previous.level
            elif line.size > 1.05 * body_size and len(line.cells) == 1 and not line.text.endswith((".", ",")):
                line.level = levels.get((line.size, line.is_bold), 0)
        previous = line


def wraps(line: Line, following: Line) -> bool:
    """Whether the following line is more of the same heading."""
    is_close = line.is_above(following) and line.base - following.base < 1.5 * line.size
    return is_close and following.has_size(line.size) and following.is_bold == line.is_bold


def _stands_out(line: Line, body_size: float) -> bool:
    is_heavy = line.is_bold and line.size > 0.97 * body_size
    return (is_heavy or line.size > 1.15 * body_size) and length_of(line.text) <= LONGEST
