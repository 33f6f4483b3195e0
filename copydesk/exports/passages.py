"""Shows the passages behind a sentence as a reader of the source saw them, with the shared words marked."""

import re
from dataclasses import dataclass
from textwrap import dedent
from typing import NamedTuple

import rjieba
from bm25s.stopwords import STOPWORDS_EN_PLUS
from markupsafe import Markup, escape

from copydesk.citations.places import Place
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import HAN, LATIN_WORD, one_line, sentence_ranges
from copydesk.markdown import Block, parse_blocks, plain_text, walk

REACH = 400  # characters: how far a quote may grow, to finish a sentence

WORD = re.compile(f"{HAN.pattern}+|{LATIN_WORD.pattern}")
STEM = 6  # letters: enough to tell words apart, and to match "allocator" with "allocating"
COMMON = {*STOPWORDS_EN_PLUS, "一个", "可以", "这个", "这些", "这种", "我们", "以及", "因此", "进行", "通过"}


@dataclass(frozen=True)
class Line:
    html: Markup
    is_code: bool


@dataclass(frozen=True)
class Passage:
    source: Source
    receipt: Receipt
    place: Place
    lines: list[Line]
    closeness: int


def passages_for(claim: str, receipts: list[Receipt], sources: dict[str, Source]) -> list[Passage]:
    """The quoted passages, closest first, with the words that they share with `claim` marked."""
    stems = stems_in(claim)
    passages = []
    for receipt in _whole_sentences([receipt for receipt in receipts if receipt.source in sources], sources):
        source = sources[receipt.source]
        texts = [(dedent(receipt.quote).strip("\n"), True)] if source.is_code else _as_seen(receipt)
        lines = [Line(_marked(text, stems), is_code) for text, is_code in texts]
        closeness = len(stems & stems_in(" ".join(text for text, _ in texts)))
        passages.append(Passage(source, receipt, Place.of(receipt, source), lines, closeness))
    return sorted(passages, key=lambda passage: -passage.closeness)


def _whole_sentences(receipts: list[Receipt], sources: dict[str, Source]) -> list[Receipt]:
    """Grows each quote to the ends of its sentences, and joins those that then touch.

    A quote from the author's notes does not grow, since the words beside it may be private.
    """
    whole: list[Receipt] = []
    for receipt in sorted(receipts, key=lambda receipt: (receipt.source, receipt.start)):
        source = sources[receipt.source]
        has_its_text = source.text[receipt.start : receipt.end] == receipt.quote
        if source.is_code or source.kind == "author" or not has_its_text:
            whole.append(receipt)
            continue
        start = _sentence_at(source.text, receipt.start)[0]
        end = max(_sentence_at(source.text, receipt.end - 1)[1], receipt.end)
        if whole and whole[-1].source == source.id and not source.text[whole[-1].end : start].strip():
            receipt = whole.pop()
            start, end = receipt.start, max(receipt.end, end)
        whole.append(receipt.model_copy(update={"start": start, "end": end, "quote": source.text[start:end]}))
    return whole


def _sentence_at(text: str, offset: int) -> tuple[int, int]:
    """The sentence, row or list item that holds the character at `offset`."""
    first = max(offset - REACH, 0)
    first += max(text[first:offset].rfind("\n\n"), 0)
    nearby = text[first : offset + REACH]
    for block in walk(parse_blocks(nearby, front_matter=False)):
        if block.kind != "paragraph" or not block.start <= offset - first < block.end:
            continue
        for start, end in sentence_ranges(block.text):
            start, end = first + block.start + start, first + block.start + end
            is_in_reach = offset - REACH < start and end < offset + REACH
            if start <= offset < end and is_in_reach and not block.text.startswith("|"):
                return start, end
    return offset, offset + 1


def _as_seen(receipt: Receipt) -> list[tuple[str, bool]]:
    """The text of each paragraph, row or piece of code, and whether it is code."""
    lines = []
    for block in walk(parse_blocks(dedent(receipt.quote), front_matter=False)):
        if block.kind in ("code", "maths"):
            lines.append(((block.content or block.text).strip("\n"), True))
        elif block.kind in ("header", "row") or (block.kind == "paragraph" and block.content.startswith("|")):
            lines += [(_row(row, receipt), False) for row in block.content.split("\n") if row.strip("|-: ")]
        elif not block.children:
            lines.append((_words(block.content or _unparsed(block), receipt), False))
    return [(text, is_code) for text, is_code in lines if text] or [(one_line(receipt.quote), True)]


def _unparsed(block: Block) -> str:
    return "" if block.kind in ("comment", "rule", "statement") else block.text


def _row(row: str, receipt: Receipt) -> str:
    cells = [_words(cell, receipt) for cell in row.split("|")]
    return " · ".join(cell for cell in cells if cell)


def _words(markup: str, receipt: Receipt) -> str:
    """The words without their markup, which may be reStructuredText or Markdown."""
    if markup.startswith(".. ") and "::" in markup:  # a directive, such as a note
        markup = markup.partition("::")[2]
    is_restructured = any(sign in markup for sign in (":`", "`_", "]_"))
    if is_restructured:
        return receipt.model_copy(update={"quote": markup}).prose
    return one_line(plain_text(markup))


def _marked(text: str, stems: set[str]) -> Markup:
    runs: list[list[int]] = []
    for word in words_in(text):
        if word.stem not in stems:
            continue
        if runs and text[runs[-1][1] : word.start] in ("", " "):
            runs[-1][1] = word.end
        else:
            runs.append([word.start, word.end])
    html, done = Markup(), 0
    for start, end in runs:
        html += escape(text[done:start]) + Markup("<mark>{}</mark>").format(text[start:end])
        done = end
    return html + escape(text[done:])


class Word(NamedTuple):
    stem: str  # empty for a word too common to matter
    start: int
    end: int


def words_in(text: str) -> list[Word]:
    words = []
    for found in WORD.finditer(text):
        start = found.start()
        for word in rjieba.cut(found[0]) if HAN.match(found[0]) else [found[0]]:
            words.append(Word(_stem(word), start, start + len(word)))
            start += len(word)
    return words


def stems_in(text: str) -> set[str]:
    return {word.stem for word in words_in(text) if word.stem}


def _stem(word: str) -> str:
    word = word.lower()
    if word[0].isdigit():
        return word
    if len(word) == 1 or word in COMMON:
        return ""
    return word.removesuffix("s")[:STEM]


def as_seen(receipt: Receipt, source: Source) -> str:
    """A quote as a reader of the source saw it, on one line, with a slash between its blocks."""
    [passage] = passages_for("", [receipt], {source.id: source})
    return " / ".join(line.html.striptags() for line in passage.lines)
