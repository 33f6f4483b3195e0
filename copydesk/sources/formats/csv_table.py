"""Reads a CSV or TSV file as a table, so that the cells 120 and 450 cannot be taken for the number 120,450."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from statistics import mode
from typing import NamedTuple

from copydesk.domain.text import one_line
from copydesk.sources.formats.document import Document

SEPARATORS = "\t;|,"  # of two that fit equally the first wins, since a comma is the likeliest to stand inside a cell
NAMED_SEPARATOR = re.compile(r'"?sep=([^"\n])"?\n')  # a first line that tells Excel
SAMPLE = 200  # rows


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(text: str) -> Document:
    """Writes each row on one line, with bars around its cells. A title or a comment above the header stays prose."""
    lines = [f"{line}\n" for line in text.split("\n")]
    named = NAMED_SEPARATOR.match(text)
    if named:
        lines[0] = "\n"
    separator = named[1] if named else max(SEPARATORS, key=lambda candidate: _fit(lines, candidate))
    rows = _without_empty_columns(list(_rows(lines, separator)))
    width = mode(len(row.cells) for row in rows) if rows else 0

    written, starts = [], []
    offset, next_line = 0, 0
    is_above_header = True
    for row in rows:
        is_comment = row.cells[0].startswith("#") and len(row.cells) != width
        is_title = width > 1 and not any(row.cells[1:])
        is_above_header = is_above_header and (is_comment or is_title)
        line = f"{separator} ".join(filter(None, row.cells)) if is_above_header else _with_bars(row.cells)
        if row.line != next_line:
            starts.append((offset, row.line))
        written.append(line)
        offset, next_line = offset + len(line) + 1, row.line + 1
    return Document("\n".join(written), lines=starts, is_code=True)


def _with_bars(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    """A spreadsheet may write thousands of columns that hold nothing."""
    used = {column for row in rows for column, cell in enumerate(row.cells) if cell}
    return [Row(line, [cell for column, cell in enumerate(cells) if column in used]) for line, cells in rows]


def _fit(lines: list[str], separator: str) -> float:
    """Returns the share of rows that this separator splits into the same number of cells."""
    widths = [len(row.cells) for row in islice(_rows(lines, separator), SAMPLE)]
    counts = Counter(width for width in widths if width > 1)
    share = max(counts.values()) / len(widths) if counts else 0
    return share if share > 0.25 or separator == "," else 0  # a few semicolons in a single column are its text


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Yields the rows that are not empty. A line with a stray quotation mark is split as it is, and spoils no other."""
    at = 0
    while at < len(lines):
        remaining = (lines[index] for index in range(at, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, used = next(reader), reader.line_num
        except csv.Error:
            cells, used = lines[at].split(separator), 1
        cells = [one_line(cell) for cell in cells]
        if any(cells):
            yield Row(at + 1, cells)
        at += used
