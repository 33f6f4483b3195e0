"""Reads a scanned page, if the `ocr` extra is installed."""

from functools import cache
from importlib.util import find_spec
from statistics import median_high
from typing import Any

from copydesk.sources.formats.pdf.lines import Line, Word, lines_of

MAX_PAGES = 50  # of one file: each takes seconds
PIXELS = 2000  # along the page's longer side
PADDING = 0.4  # of the type's size: a box is wider than its text, and would hide a narrow gutter
TITLE = 1.8  # times the height of the usual line
SURE = 0.8  # a page that is read with less confidence than this is named as unread


def is_installed() -> bool:
    return all(find_spec(package) for package in ("rapidocr", "onnxruntime"))


def recognised(page: Any, number: int) -> list[Line]:
    scale = PIXELS / max(page.get_size())
    found = _engine()(page.render(scale=scale).to_numpy())
    if not found.txts or sum(found.scores) / len(found.scores) < SURE:
        return []
    boxes = found.boxes / scale
    sizes = _sizes_of([float(box[3][1] - box[0][1]) for box in boxes])
    words = []
    for text, box, size in zip(found.txts, boxes, sizes, strict=True):
        base = page.get_height() - float(box[:, 1].mean())
        left, right = float(box[:, 0].min()) + PADDING * size, float(box[:, 0].max()) - PADDING * size
        words.append(Word(text, left, right, base, size))
    return lines_of(words, number)


def _sizes_of(heights: list[float]) -> list[float]:
    """A box is as tall as its letters happen to be, so only a title's type can be told from the rest."""
    usual = median_high(heights)
    rounded = [TITLE * usual if height > TITLE * usual else usual for height in heights]
    return [0.8 * height for height in rounded]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})
