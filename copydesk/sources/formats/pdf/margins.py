"""Leaves out running heads, footers and page numbers."""

import re
from collections import Counter, defaultdict

from copydesk.sources.formats.pdf.lines import Line

NUMBER = re.compile(r"\d{1,6}")
ROMAN = re.compile(r"\b[ivx]+\b")


def without_margins(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """A margin is a height at the edge of many pages, where the text repeats or counts the pages."""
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
