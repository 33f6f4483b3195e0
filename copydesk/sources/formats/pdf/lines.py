"""Sets a page's words in lines, with superscripts and subscripts as they are printed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from copydesk.domain.text import printable
from copydesk.sources.formats.notation import lowered, raised

# In multiples of the type's size.
SPACE = 0.15
CELL_GAP = 1.2

LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\u00ad": "-"})


@dataclass(slots=True)
class Word:
    """Characters in one type with no space among them. Places are in points, along and across the line of writing."""

    text: str
    left: float
    right: float
    base: float
    size: float
    angle: float = 0
    follows_space: bool = True
    follows_border: bool = False  # of a table's cell
    is_bold: bool = False
    is_fixed_width: bool = False


class Cell(NamedTuple):
    """A stretch of a line with no wide gap in it."""

    text: str
    left: float
    right: float


@dataclass(slots=True)
class Line:
    cells: list[Cell]
    base: float
    size: float
    page: int  # from 0
    is_bold: bool = False
    is_code: bool = False
    is_row: bool = False  # of a table
    level: int = 0  # of the heading that it is part of

    @property
    def text(self) -> str:
        if self.is_row:
            return "| " + " | ".join(cell.text for cell in self.cells) + " |"
        return " ".join(cell.text for cell in self.cells)

    @property
    def left(self) -> float:
        return self.cells[0].left

    @property
    def right(self) -> float:
        return self.cells[-1].right

    @property
    def width(self) -> float:
        return self.right - self.left

    def has_size(self, size: float) -> bool:
        return abs(self.size - size) < 0.05 * size

    def is_above(self, other: "Line") -> bool:
        """Whether the other line is further down the same column."""
        overlaps = self.left < other.right and other.left < self.right
        return self.page == other.page and overlaps and self.base > other.base


def lines_of(words: list[Word], page: int) -> list[Line]:
    rows: list[list[Word]] = []
    for word in words:
        if rows and _goes_on(rows[-1], word):
            rows[-1].append(word)
        else:
            rows.append([word])
    lines = [_line(row, page) for row in rows]
    return [line for line in lines if line.cells]


def usual_size(pieces: Iterable[Word | Line]) -> float:
    """The size in which most of the characters are set."""
    sizes: Counter[float] = Counter()
    for piece in pieces:
        sizes[round(piece.size, 1)] += len(piece.text)
    return max(sizes, key=sizes.__getitem__, default=0) or 1


def _goes_on(row: list[Word], word: Word) -> bool:
    first, last = row[0], row[-1]
    size = max(first.size, last.size, word.size)
    is_level = min(abs(word.base - first.base), abs(word.base - last.base)) < 0.55 * size
    return word.angle == last.angle and is_level and word.left > last.left - 2 * size


def _line(row: list[Word], page: int) -> Line:
    usual = usual_size(row)
    full_size = [word for word in row if word.size < 2 * usual] or row  # a dropped capital sets no line
    main = max(full_size, key=lambda word: round(word.size))
    groups = [[row[0]]]
    for word in row[1:]:
        if word.follows_border or word.left - groups[-1][-1].right > CELL_GAP * main.size:
            groups.append([])
        groups[-1].append(word)
    cells = [Cell(_text(group, main), group[0].left, group[-1].right) for group in groups]
    level = [word for word in row if not _shift(word, main)]
    bold = sum(len(word.text) for word in level if word.is_bold)
    is_bold = bold > 0.8 * sum(len(word.text) for word in level)
    is_code = all(word.is_fixed_width for word in row)
    return Line([cell for cell in cells if cell.text], main.base, usual_size(level), page, is_bold, is_code)


def _text(words: list[Word], main: Word) -> str:
    text, edge = "", words[0].left
    for shift, run in groupby(words, lambda word: _shift(word, main)):
        part = ""
        for word in run:
            is_apart = word.follows_space or word.left - edge > SPACE * main.size
            part += f" {word.text}" if is_apart else word.text
            edge = word.right
        if shift:
            part = raised(part) if shift > 0 else lowered(part)
        text += part
    return printable(text.translate(LIGATURES)).strip()


def _shift(word: Word, main: Word) -> int:
    """1 for a superscript, -1 for a subscript, and 0 for a word on the line."""
    rise = (word.base - main.base) / main.size
    if word.size > 0.9 * main.size or -0.08 < rise < 0.2:
        return 0
    return 1 if rise > 0 else -1
