"""Writes a PDF's paragraphs as text, and notes where its pages and headings start."""

import re
from itertools import pairwise

from copydesk.domain.evidence import Heading
from copydesk.sources.formats.document import Document
from copydesk.sources.formats.pdf.lines import Line
from copydesk.sources.formats.pdf.paragraphs import Paragraph

WORD = re.compile(r"[^\W_]+")
COMPOUND = re.compile(r"\b(\w+)-(?=(\w+))")
UNSPACED = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")  # Chinese, and its punctuation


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


def written(paragraphs: list[Paragraph], page_count: int) -> Document:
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
