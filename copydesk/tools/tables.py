"""Reads a chart's values from a table in a source. Each ValueError tells the model what to change."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from copydesk.domain.assets import Columns, Point

RULE = re.compile(r"[-=+|:\s]*-{2}[-=+|:\s]*|[=\s]*={2}[=\s]*")
QUANTITY = re.compile(r"(?P<before>[$€£¥]?)(?P<number>[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*(?P<after>[^\d\s.,][^\d]*)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?")
MISSING = {"", "-", "–", "—", "na", "n/a", "nan", "none", "null"}

Splitter = Callable[[str], list[str]]
SPLITTERS: list[Splitter] = [
    lambda line: [cell.replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))],
    lambda line: line.split("\t"),
    lambda line: next(csv.reader([line], skipinitialspace=True), []),
    lambda line: re.split(r" {2,}", line.strip()),
    str.split,
]


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]
    start: int  # its offsets in the source's text
    end: int

    def column(self, name: str) -> list[str]:
        if self.header.count(name) > 1:
            raise ValueError(f"The table has two columns named {name!r}.")
        return [row[self.header.index(name)] for row in self.rows]


def find_table(text: str, start: int, end: int, wanted: Columns, near: int) -> Table:
    """The table in `text[start:end]` that has these columns. Of several, it is the first that ends after `near`."""
    columns = [wanted.x, *wanted.y, *filter(None, [wanted.group_by])]
    lines = list(re.compile(r"^.*$", re.M).finditer(text, start, end))
    tables = [table for at in range(len(lines)) for table in islice(_tables_at(lines, at, columns), 1)]
    if not tables:
        raise ValueError(f"It has no table with a header that names {', '.join(columns)}, and rows below it.")
    return next((table for table in tables if table.end > near), tables[-1])


def points_in(table: Table, columns: Columns) -> list[Point]:
    """A series for each column of `y`, or for each value of `group_by`. An empty cell gives no point."""
    x, y, group_by = columns.x, columns.y, columns.group_by
    if group_by and len(y) > 1:
        raise ValueError("With group_by, y is one column.")
    points: list[Point] = []
    units: set[str] = set()
    for name in y:
        series = table.column(group_by) if group_by else [name] * len(table.rows)
        rows = zip(series, table.column(x), table.column(name), strict=True)
        filled = [row for row in rows if row[2].lower() not in MISSING]
        values, own_units = _quantities([cell for _, _, cell in filled], name)
        units |= own_units
        for (group, label, cell), value in zip(filled, values, strict=True):
            points.append(Point(series=group, label=label, value=value, printed=cell))
    if len(units) > 1:
        raise ValueError(f"The values are in different units: {', '.join(map(repr, sorted(units)))}.")
    if len(points) < 2:
        raise ValueError("A chart needs at least two values.")
    [((_, label), count)] = Counter((point.series, point.label) for point in points).most_common(1)
    if count > 1:
        raise ValueError(f"{x} is {label!r} in {count} rows. Name the column that tells them apart as group_by.")
    return points


def _tables_at(lines: list[re.Match[str]], at: int, columns: list[str]) -> Iterator[Table]:
    """Yields each way to read line `at` as the header. A table ends at a blank line or at a line that is no row."""
    if not all(column in lines[at][0].replace(r"\|", "|") for column in columns):
        return
    for split in SPLITTERS:
        header = _cells(split, lines[at][0])
        if len(header) < 2 or not set(columns) <= set(header):
            continue
        table = Table(header, [], lines[at].start(), lines[at].end())
        below = (line for line in islice(lines, at + 1, None) if not RULE.fullmatch(line[0]))
        for line in below:
            cells = _cells(split, line[0])
            if len(cells) != len(header) or cells == header:
                following = next(below, None) if line[0].strip() and cells != header else None
                if following and len(_cells(split, following[0])) == len(header) and table.rows:
                    raise ValueError(f"This line in the middle of the table does not fit its columns: {line[0][:200]}")
                break
            table.rows.append(cells)
            table.end = line.end()
        if table.rows:
            yield table


def _cells(split: Splitter, line: str) -> list[str]:
    return [cell.strip() for cell in split(line)]


def _quantities(cells: list[str], column: str) -> tuple[list[float], set[str]]:
    """The cells' numbers and units. One comma that cannot mark thousands makes the whole column's commas decimal."""
    found = [QUANTITY.fullmatch(cell.replace("−", "-")) for cell in cells]
    numbers = [quantity["number"] if quantity else "" for quantity in found]
    has_decimal_comma = any("," in number and not THOUSANDS.fullmatch(number) for number in numbers)
    values = [_value(number, has_decimal_comma) for number in numbers]
    for cell, value in zip(cells, values, strict=True):
        if not math.isfinite(value):
            raise ValueError(f"{cell[:80]!r} in the column {column} is not a number.")
    return values, {quantity["before"] + (quantity["after"] or "") for quantity in found if quantity}


def _value(number: str, has_decimal_comma: bool) -> float:
    if has_decimal_comma:
        number = number.replace(".", "").replace(",", ".") if DECIMAL_COMMA.fullmatch(number) else ""
    try:
        return float(number.replace(",", ""))
    except ValueError:
        return math.nan
