"""Gathers a PDF's lines into paragraphs, across columns, pages and footnotes, and writes them as text."""

import re
from itertools import pairwise
from statistics import median

from copydesk.domain.evidence import Heading
from copydesk.domain.text import HAN
from copydesk.sources.formats.document import Document
from copydesk.sources.formats.pdf.layout import wraps
from copydesk.sources.formats.pdf.lines import Line

Paragraph = list[Line]

BULLETS = tuple("•●▪◦⁰¹²³⁴⁵⁶⁷⁸⁹")  # and the marks of footnotes
ENDS_SENTENCE = re.compile(r"[.:?!。：？！][\"'”’)）⁰¹²³⁴⁵⁶⁷⁸⁹]{0,4}$")
ITEM_NUMBER = re.compile(r"\(?\d\d?[.)] ")
CAPTION = re.compile(r"(Figure|Fig\.|Table|图|表) ?\d+(\.\d+)?[:.：]")

WORD = re.compile(r"[^\W_]+")
COMPOUND = re.compile(r"\b(\w+)-(?=(\w+))")
UNSPACED = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")  # Chinese, and its punctuation


class Typesetting:
    """Finds paragraphs by the size, width and line spacing of a document's running text."""

    def __init__(self, lines: list[Line], size: float) -> None:
        body = [line for line in lines if line.has_size(size)]
        widths = sorted(line.width for line in body)
        steps = [line.base - below.base for line, below in pairwise(body) if line.is_above(below)]
        self.size = size
        self.width = widths[len(widths) * 3 // 4] if widths else 0
        self.leading = min(median(steps or [size]) / size, 2.4)

    def paragraphs(self, lines: list[Line]) -> list[Paragraph]:
        pieces: list[Paragraph] = []
        for line in lines:
            if pieces and self._goes_on(pieces[-1], line):
                pieces[-1].append(line)
            else:
                pieces.append([line])
        return self._rejoined(pieces)

    def _goes_on(self, paragraph: Paragraph, line: Line) -> bool:
        last = paragraph[-1]
        if last.level or line.level:
            return last.level == line.level and wraps(last, line)
        if last.is_row or line.is_row:
            return last.is_row and line.is_row and len(last.cells) == len(line.cells)
        if paragraph[0].is_code or (line.is_code and _ends_sentence(last)):
            return paragraph[0].is_code and line.is_code
        if not last.is_above(line) or abs(last.size - line.size) > 0.15 * line.size or line.text.startswith(BULLETS):
            return False
        if ITEM_NUMBER.match(line.text) and (_ends_sentence(last) or ITEM_NUMBER.match(paragraph[0].text)):
            return False
        if last.base - line.base > 1.25 * max(self.leading, 1.2) * line.size:
            return False
        is_indented = line.left > last.left + 0.6 * line.size
        if _ends_sentence(last):
            return not ((is_indented and len(paragraph) > 1) or self._stops_short(paragraph, line, 0.85))
        if line.text[0].islower() or last.text.endswith("-"):
            return True
        may_be_a_heading = is_indented and len(paragraph) == 1
        return not self._stops_short(paragraph, line, 0.85 if may_be_a_heading else 0.6)

    def _stops_short(self, paragraph: Paragraph, following: Line, share: float) -> bool:
        last = paragraph[-1]
        around = [*paragraph[-3:], following]
        width = max(line.width for line in around)
        if len(paragraph) == 1:  # it may be a label, or an item of a list
            width = max(width, self.width)
        return last.width < share * width

    def _rejoined(self, pieces: list[Paragraph]) -> list[Paragraph]:
        """Joins the halves of a paragraph. What stood between them goes before it or after it, on its own page."""
        done: list[Paragraph] = []
        cut: Paragraph = []
        between: list[Paragraph] = []
        for piece in pieces:
            if cut and self._is_aside(piece):
                between.append(piece)
                continue
            if cut and self._completes(cut, between, piece):
                done += [aside for aside in between if aside[0].page < piece[0].page]
                between = [aside for aside in between if aside[0].page == piece[0].page]
                piece = cut + piece
            elif cut:
                done += [cut, *between]
                between = []
            cut = piece if self._is_cut(piece) else []
            if not cut:
                done += [piece, *between]
                between = []
        return [paragraph for paragraph in [*done, cut, *between] if paragraph]

    def _is_aside(self, piece: Paragraph) -> bool:
        """Whether the piece is a footnote, a table, a figure's labels or a caption."""
        first = piece[0]
        if first.level:
            return False
        is_label = all(line.width < 0.5 * self.width for line in piece) and not _ends_sentence(piece[-1])
        is_other_type = not any(line.has_size(self.size) for line in piece)
        return first.is_row or is_label or is_other_type or bool(CAPTION.match(first.text))

    def _is_cut(self, piece: Paragraph) -> bool:
        last = piece[-1]
        is_full = last.width > 0.75 * self.width
        return is_full and not (last.level or piece[0].is_code or self._is_aside(piece) or _ends_sentence(last))

    def _completes(self, cut: Paragraph, between: list[Paragraph], piece: Paragraph) -> bool:
        last, first = cut[-1], piece[0]
        if first.level or first.is_code or first.text.startswith(BULLETS) or last.is_above(first):
            return False
        if ITEM_NUMBER.match(first.text) and ITEM_NUMBER.match(cut[0].text):
            return False
        if any(aside[0].page not in (cut[0].page, first.page) for aside in between):
            return False  # it could not stay on its page
        return first.text[0].islower() or bool(HAN.match(first.text)) or first.width > 0.75 * self.width


class Spelling:
    """Knows from the rest of the document whether a hyphen at a line's end belongs to the word."""

    def __init__(self, lines: list[Line]) -> None:
        self._words: set[str] = set()
        self._compounds: set[tuple[str, str]] = set()
        is_after_hyphen = False
        for line in lines:
            text = line.text.lower()
            words = WORD.findall(text)
            if is_after_hyphen:
                words = words[1:]
            is_after_hyphen = text.endswith("-")
            self._words.update(words[:-1] if is_after_hyphen else words)
            self._compounds.update(COMPOUND.findall(text))

    def ending(self, text: str, following: str) -> str:
        """A line's text with what joins it to the following line."""
        if UNSPACED.match(text[-1]) and UNSPACED.match(following):
            return text
        last_word = text.rpartition(" ")[2]
        is_address = "://" in last_word and last_word.endswith(("/", "-"))
        is_range = last_word.endswith("–") and last_word != "–"
        if is_address or is_range:
            return text
        if not (text.endswith("-") and text[-2:-1].isalnum() and following[0].isalnum()):
            return f"{text} "
        head, tail = WORD.findall(last_word)[-1], WORD.findall(following)[0]
        return text if self._has_hyphen(head, tail) else text[:-1]

    def _has_hyphen(self, head: str, tail: str) -> bool:
        halves = head.lower(), tail.lower()
        if halves in self._compounds:
            return True
        if "".join(halves) in self._words:
            return False
        if not head.isalpha() or not tail.isalpha() or head.isupper() != tail.isupper() or tail.istitle():
            return True
        return all(len(half) > 2 and half in self._words for half in halves)


def document_of(paragraphs: list[Paragraph], page_count: int) -> Document:
    """Writes the paragraphs as text, and records where each page and heading starts."""
    spelling = Spelling([line for paragraph in paragraphs for line in paragraph])
    parts: list[str] = []
    pages: list[int] = []
    headings: list[Heading] = []
    offset = 0
    for paragraph in paragraphs:
        texts = _texts(paragraph, spelling)
        if paragraph[0].level:
            headings.append(Heading(offset, "".join(texts).strip()))
            texts[0] = f"{'#' * min(paragraph[0].level + 1, 6)} {texts[0]}"
        for line, text in zip(paragraph, texts, strict=True):
            while len(pages) <= line.page:
                pages.append(offset)
            parts.append(text)
            offset += len(text)
    pages += [offset] * (page_count - len(pages))
    return Document("".join(parts), pages=pages, headings=headings)


def _ends_sentence(line: Line) -> bool:
    return bool(ENDS_SENTENCE.search(line.text[-8:]))


def _texts(paragraph: Paragraph, spelling: Spelling) -> list[str]:
    if paragraph[0].is_code and not paragraph[0].level:
        return _listing(paragraph)
    if paragraph[0].is_row:
        texts = [f"{line.text}\n" for line in paragraph[:-1]]
    else:
        texts = [spelling.ending(line.text, following.text) for line, following in pairwise(paragraph)]
    return [*texts, f"{paragraph[-1].text}\n\n"]


def _listing(lines: list[Line]) -> list[str]:
    edge = min(line.left for line in lines)
    texts = []
    for line in lines:
        indent = min(round((line.left - edge) / (0.6 * line.size)), 80)  # a letter is 0.6 of the size wide
        texts.append(f"{' ' * indent}{line.text}\n")
    texts[0] = f"```\n{texts[0]}"
    texts[-1] += "```\n\n"
    return texts
