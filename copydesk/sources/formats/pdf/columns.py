"""Tells columns of prose, which are read one after the other, from the columns of a table."""

from dataclasses import replace
from itertools import accumulate, groupby, pairwise, takewhile

from copydesk.domain.text import HAN, length_of
from copydesk.sources.formats.pdf.lines import Cell, Line

FEWEST_LINES = 3  # of a column of prose
MOST_MERGED_ROWS = 30
FEWEST_WORDS = 4  # in one of its lines
SET_APART = 1.3  # the space above a heading, against that below it


def in_reading_order(lines: list[Line]) -> list[Line]:
    """Most programs draw a page in the order of reading. Some draw it line by line, across the columns."""
    gutter = _gutter(lines)
    if gutter is None:
        return lines
    headings = {id(line) for line in _headings_under_columns(lines, gutter)}
    ordered = []
    for is_across, group in groupby(lines, lambda line: _crosses(line, gutter) or id(line) in headings):
        run = list(group)
        left = _side(run, gutter, is_left=True)
        right = _side(run, gutter, is_left=False)
        if not is_across and _is_prose(left) and _is_prose(right):
            run = in_reading_order(left) + in_reading_order(right)
        ordered += run
    return ordered


def _gutter(lines: list[Line]) -> float | None:
    """The place that the text most often leaps over, on its way to the right."""
    cells = [(cell, line) for line in lines for cell in line.cells]
    edges = []  # where each leap starts and ends, with the change in the number of leaps there
    for (before, line), (after, next_line) in pairwise(cells):
        if after.left > before.right and abs(line.base - next_line.base) < 2 * line.size:
            edges += [(before.right, 1), (after.left, -1)]
    edges.sort()
    leaps = list(accumulate(change for _, change in edges))
    if max(leaps, default=0) < FEWEST_LINES:
        return None
    most = leaps.index(max(leaps))
    return (edges[most][0] + edges[most + 1][0]) / 2


def _crosses(line: Line, gutter: float) -> bool:
    return any(cell.left < gutter < cell.right for cell in line.cells)


def _headings_under_columns(lines: list[Line], gutter: float) -> list[Line]:
    """Such a line is too short to cross the gutter, but stands closer to the wide text below than to the columns."""
    headings = []
    for above, line, below in zip(lines, lines[1:], lines[2:], strict=False):
        is_on_wide_text = len(line.cells) == 1 and line.is_above(below) and _crosses(below, gutter)
        if is_on_wide_text and above.base - line.base > SET_APART * (line.base - below.base):
            headings.append(line)
    return headings


def _side(lines: list[Line], gutter: float, is_left: bool) -> list[Line]:
    halves = []
    for line in lines:
        cells = [cell for cell in line.cells if (cell.left < gutter) == is_left]
        if cells:
            halves.append(replace(line, cells=cells))
    return halves


def _is_prose(lines: list[Line]) -> bool:
    """Whether the lines are long, and run on into each other, as the cells of a table do not."""
    texts = [line.cells[0].text for line in lines]
    run_on = 0
    for text, following in pairwise(texts):
        if HAN.match(following):
            run_on += length_of(text) >= 3 * FEWEST_WORDS and text[-1] not in "。！？"
        else:
            run_on += length_of(text) >= FEWEST_WORDS and following[0].islower()
    return len(lines) >= FEWEST_LINES and run_on >= 0.4 * len(lines)


def with_tables(lines: list[Line]) -> list[Line]:
    """Lines in a row that all have wide gaps are a table. Each cell is put in the column under which it stands."""
    lines = _with_merged_cells(lines)
    for has_gaps, group in groupby(lines, lambda line: len(line.cells) > 1 and not line.is_code):
        rows = list(group)
        if not has_gaps or len(rows) < 2 or all(len(row.cells[0].text) == 1 for row in rows):  # bullets
            continue
        columns = max((row.cells for row in rows), key=len)
        for row in rows:
            row.is_row = True
            row.cells = _placed(row.cells, columns)
    return lines


def _with_merged_cells(lines: list[Line]) -> list[Line]:
    """Repeats a cell in each of the rows that it covers."""
    kept = []
    for at, line in enumerate(lines):
        rows = _covered_by(line, lines[at + 1 : at + 1 + MOST_MERGED_ROWS])
        for row in rows:
            row.cells = [*line.cells, *row.cells]
        if not rows:
            kept.append(line)
    return kept


def _covered_by(line: Line, following: list[Line]) -> list[Line]:
    """A merged cell is drawn before its rows, to their left, and halfway between the first and the last."""
    rows = list(takewhile(lambda row: len(row.cells) > 1 and row.left > line.right, following))
    for count in range(2, len(rows) + 1):
        middle = (rows[0].base + rows[count - 1].base) / 2
        if abs(middle - line.base) < 0.2 * line.size:
            return rows[:count]
    return []


def _placed(cells: list[Cell], columns: list[Cell]) -> list[Cell]:
    if len(cells) == len(columns):
        return cells
    placed = [column._replace(text="") for column in columns]
    for cell in cells:
        overlaps = [min(cell.right, column.right) - max(cell.left, column.left) for column in columns]
        at = overlaps.index(max(overlaps))
        placed[at] = cell._replace(text=f"{placed[at].text} {cell.text}".strip())
    return placed
