"""Removes the indent under a tab, an admonition or a tag, which a plain renderer would take for code."""

import re
from collections import Counter

from copydesk.markdown.blocks import Block
from copydesk.markdown.splice import Splice

CODE_INDENT = 4
BULLET = re.compile(r" *\S+ *")
INDENTED_LINE = re.compile(r"^ +", re.M)


def outdents(blocks: list[Block]) -> list[Splice]:
    """The changes that move each such line to the left."""
    columns: Counter[int] = Counter()
    _count(blocks, 0, columns)
    return [Splice(line_start, line_start + count) for line_start, count in columns.items()]


def _count(blocks: list[Block], margin: int, columns: Counter[int]) -> None:
    """Adds to `columns`, by the offset of each line, how many it must lose. The blocks belong at `margin`."""
    for block in blocks:
        indent = len(block.text) - len(block.text.lstrip(" "))
        is_indented_code = block.kind == "code" and not block.marker
        if is_indented_code or indent - margin < CODE_INDENT:
            _count(block.children, _margin_inside(block, margin), columns)
            continue
        for line in INDENTED_LINE.finditer(block.text):
            start = block.start + line.start()
            columns[start] = min(columns[start] + indent - margin, len(line[0]))
        _count(block.children, _margin_inside(block, indent), columns)


def _margin_inside(block: Block, margin: int) -> int:
    if block.kind == "footnote":
        return margin + CODE_INDENT
    bullet = BULLET.match(block.text) if block.kind == "item" else None
    return bullet.end() if bullet else margin
