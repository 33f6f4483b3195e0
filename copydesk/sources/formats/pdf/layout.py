"""Finds the parts of a PDF's pages: running heads, columns, tables and headings."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import accumulate, groupby, pairwise, takewhile
from typing import Any

from copydesk.domain.text import HAN, length_of
from copydesk.sources.formats.document import without_radicals
from copydesk.sources.formats.pdf.lines import Cell, Line

NUMBER = re.compile(r"\d{1,6}")
ROMAN = re.compile(r"\b[ivx]+\b")

FEWEST_LINES = 3  # of a column of prose
MOST_MERGED_ROWS = 30
FEWEST_WORDS = 4  # in one of its lines
SET_APART = 1.3  # the space above a heading, against that below it

NUMBERED = re.compile(r"((?:\d{1,2}|[A-Z]|[IVX]+)(?:\.\d{1,2})*)\.? +[^\W\d_a-z]")
LONGEST_HEADING = 20  # words
LONGEST_LABEL = 12  # characters of the "Chapter 12" that an outline may leave out


def without_margins(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """Drops running heads and page numbers: lines at one height on many pages, which repeat or count the pages."""
    at_height: dict[int, list[Line]] = defaultdict(list)
    for lines in pages:
        for line in _edges(lines):
            if line.size < 1.1 * body_size:  # a slide's title may repeat too
                at_height[round(line.base)].append(line)
    running: set[int] = set()
    for lines in at_height.values():
        seen = Counter(form for line in lines for form in _forms(line))
        repeated = [line for line in lines if any(seen[form] > 1 for form in _forms(line))]
        pages_with_it = len({line.page for line in repeated})
        if pages_with_it >= max(2, len(pages) / 4) and len(repeated) > len(lines) / 2:
            running.update(map(id, lines))
    return [[line for line in lines if id(line) not in running] for lines in pages]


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


def mark_headings(pages: list[list[Line]], outline: dict[int, list[tuple[int, str]]], body_size: float) -> None:
    """Marks the headings that the outline lists, or else those that are numbered, or else the large, bold ones."""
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


def wraps(line: Line, following: Line) -> bool:
    """Whether the following line is more of the same heading."""
    is_close = line.is_above(following) and line.base - following.base < 1.5 * line.size
    return is_close and following.has_size(line.size) and following.is_bold == line.is_bold


def _edges(lines: list[Line]) -> list[Line]:
    """The one or two lines at the top and at the bottom that stand apart from the rest, or are a bare number."""
    upright = [line for line in lines if line.base > 0]  # a sideways line is measured from another edge
    upwards = sorted(upright, key=lambda line: line.base)
    edges = {}
    for inwards in (upwards, upwards[::-1]):
        edges.update({id(line): line for line in inwards[:1] if line.text.isdecimal()})
        for count in range(1, min(len(inwards), 4)):
            last, following = inwards[count - 1], inwards[count]
            if abs(last.base - following.base) > 1.8 * last.size:
                edges.update({id(line): line for line in inwards[:count]})
                break
    return list(edges.values())


def _forms(line: Line) -> set[str]:
    """The line's text, and the same with each of its numbers in turn counted from the page's own."""
    text = ROMAN.sub("i", line.text[:200])
    forms = {text}
    for number in NUMBER.finditer(text):
        distance = int(number[0]) - line.page
        forms.add(f"{text[: number.start()]}<{distance}>{text[number.end() :]}")
        if number.start() == 0 or number.end() == len(text):  # beside it may stand the name of the section
            forms.add(f"<{distance}>")
    return forms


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
    """Finds headings too short to cross the gutter: they stand closer to the wide text below than to the columns."""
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
    """Marks headings that have no number, such as "Abstract", and the second lines of long headings."""
    levels = {(line.size, line.is_bold): line.level for line in reversed(lines) if line.level}
    previous = None
    for line in lines:
        if not line.level and not line.is_row and _stands_out(line, body_size):
            if previous and previous.level and wraps(previous, line):
                line.level = previous.level
            elif line.size > 1.05 * body_size and len(line.cells) == 1 and not line.text.endswith((".", ",")):
                line.level = levels.get((line.size, line.is_bold), 0)
        previous = line


def _stands_out(line: Line, body_size: float) -> bool:
    is_heavy = line.is_bold and line.size > 0.97 * body_size
    return (is_heavy or line.size > 1.15 * body_size) and length_of(line.text) <= LONGEST_HEADING
