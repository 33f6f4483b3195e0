"""The words of a PDF page, each with its place and its type, as PDFium finds them."""

import ctypes
import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import raw

from copydesk.sources.formats.pdf.lines import Word

BOLD_NAMES = (b"bold", b"black", b"heavy", b"-medi", b"demi", b"cmbx", b"sfbx")
FIXED_WIDTH_NAMES = (b"mono", b"monl", b"courier", b"consol", b"menlo", b"cmtt", b"sftt", b"txtt")
TEX_OPERATORS = str.maketrans("PXQYRZ", "∑∑∏∏∫∫")  # TeX's font of large signs calls them letters
LOOSE_ACCENTS = ("´", "¨", "ˇ", "˘", "¸")  # TeX draws some after the rest of their line
LINE_END_HYPHEN = 2  # PDFium's code for one
THICKEST_RULE = 3  # points
HIGHEST_STROKE = 20  # points above the line of the words that it strikes


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def words_on(page: Any) -> list[Word]:
    """Returns the page's words in the order in which they are drawn, without those that are struck out."""
    text_page = page.get_textpage()
    words = [_word(text_page.raw, *run) for run in _runs(text_page.raw)]
    paths = [Box(*path.get_bounds()) for path in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH], max_depth=1)]
    level = [box for box in paths if box.top - box.bottom < THICKEST_RULE < box.right - box.left]
    upright = [box for box in paths if box.right - box.left < THICKEST_RULE < box.top - box.bottom]
    _mark_borders(words, sorted(upright))
    upwards = sorted(words, key=lambda word: word.base)
    struck = {id(word) for stroke in [*level, *_strike_outs(page)] for word in _under(stroke, upwards)}
    return [word for word in words if word.size and word.text not in LOOSE_ACCENTS and id(word) not in struck]


def _runs(text_page: Any) -> Iterator[tuple[str, int, int, bool]]:
    """Each word's text, the numbers of its first and last character, and whether a space comes before it."""
    characters: list[str] = []
    owner, follows_space = None, False
    count = raw.FPDFText_CountChars(text_page)
    for at in range(count):
        code = raw.FPDFText_GetUnicode(text_page, at)
        character = "-" if code == LINE_END_HYPHEN else chr(min(code, 0x10FFFF))
        drawn_by = None if character.isspace() else bytes(raw.FPDFText_GetTextObject(text_page, at))
        if characters and drawn_by != owner:
            yield "".join(characters), at - len(characters), at - 1, follows_space
            characters, follows_space = [], False
        if drawn_by is None:
            follows_space = follows_space or character not in "\r\n"  # PDFium also breaks lines at a superscript
        else:
            characters.append(character)
        owner = drawn_by
    if characters:
        yield "".join(characters), count - len(characters), count - 1, follows_space


def _word(text_page: Any, text: str, first: int, last: int, follows_space: bool) -> Word:
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    start, end = raw.FS_RECTF(), raw.FS_RECTF()
    raw.FPDFText_GetMatrix(text_page, first, matrix)
    raw.FPDFText_GetCharOrigin(text_page, first, x, y)
    raw.FPDFText_GetLooseCharBox(text_page, first, start)
    raw.FPDFText_GetLooseCharBox(text_page, last, end)
    angle = math.atan2(matrix.b, matrix.a)
    cos, sin = math.cos(angle), math.sin(angle)
    corners = [(start.left, start.bottom), (start.right, start.top), (end.left, end.bottom), (end.right, end.top)]
    along = [corner_x * cos + corner_y * sin for corner_x, corner_y in corners]
    font = _font_name(text_page, first)
    if b"cmex" in font:
        text = text.translate(TEX_OPERATORS)
    return Word(
        text=text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"),  # PDFium may give a pair of halves
        left=min(along),
        right=max(along),
        base=y.value * cos - x.value * sin,
        size=abs(raw.FPDFText_GetFontSize(text_page, first)) * math.hypot(matrix.c, matrix.d),
        is_bold=any(part in font for part in BOLD_NAMES),
        is_fixed_width=any(part in font for part in FIXED_WIDTH_NAMES),
        angle=round(angle, 1),
        follows_space=follows_space,
    )


def _font_name(text_page: Any, at: int) -> bytes:
    font = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text_page, at, font, len(font), None)
    return font.value.lower()


def _mark_borders(words: list[Word], rules: list[Box]) -> None:
    """Marks each word that follows a cell's border. `rules` are the page's upright lines, from left to right."""
    middles = [(rule.left + rule.right) / 2 for rule in rules]
    for before, word in pairwise(words):
        between = rules[bisect_left(middles, before.right) : bisect_left(middles, word.left)]
        word.follows_border = any(rule.bottom < word.base < rule.top for rule in between)


def _strike_outs(page: Any) -> Iterator[Box]:
    """Yields the areas that a reviewer has marked as struck out."""
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, number)
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
            for part in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                quad = raw.FS_QUADPOINTSF()
                raw.FPDFAnnot_GetAttachmentPoints(note, part, quad)
                yield Box(quad.x1, quad.y3, quad.x2, quad.y1)
        raw.FPDFPage_CloseAnnot(note)


def _under(stroke: Box, upwards: list[Word]) -> list[Word]:
    """The words that a stroke strikes out. A rule of a chart or a table runs on past the words that it crosses."""
    height = (stroke.top + stroke.bottom) / 2
    first, last = (bisect_left(upwards, base, key=lambda word: word.base) for base in (height - HIGHEST_STROKE, height))
    level = [word for word in upwards[first:last] if 0.15 * word.size < height - word.base < 0.5 * word.size]
    crossed = [word for word in level if stroke.left < (word.left + word.right) / 2 < stroke.right]
    covered = sum(word.right - word.left for word in crossed)
    return crossed if covered > 0.6 * (stroke.right - stroke.left) else []
