"""Cuts a source into passages: runs of whole paragraphs or sentences, each with its exact offsets."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import language_of, length_of, tokens_in
from copydesk.sources.formats import READERS
from copydesk.sources.formats.code import read_code, read_python
from copydesk.sources.sentences import PARAGRAPH, Range, fragments_of

PASSAGE_TOKENS = 130
LONGEST_GAP = 500  # characters of blank space inside a passage
HEADING = re.compile(r"#+ |.*\n[=\-~]{4}")
FULL_STOP = re.compile(r"[a-z)][.!?](\s|$)|[。！？]")
# Prompts fence sources off as data. A passage that plainly addresses the model is also never shown to one.
ADDRESSES_THE_MODEL = re.compile(
    r"(ignore|disregard|forget)\W+(all |any |the |your )*(previous|prior|above|earlier)\W+(instructions|prompts|rules)"
    r"|(note|instructions?|message) (to|for) (the |any |all )?(AI|LLM|language model|assistant)s?( \w+)?:"
    r"|(忽略|无视)(你?之前|以上|上述|上面|先前)的?(所有|全部)?的?(指令|指示|提示)",
    re.I,
)


def passages_of(source: Source) -> Iterator[Receipt]:
    """Each is about PASSAGE_TOKENS long, on one page, and under one heading or in one definition."""
    if not _has_definitions(source):
        yield from _passages_between(0, len(source.text), source, at_headings=True)
        return
    definitions = [heading.start for heading in source.headings]
    for start, end in pairwise([0, *definitions, len(source.text)]):
        yield from _passages_between(start, end, source, at_headings=False)  # there, # starts a comment


def _has_definitions(source: Source) -> bool:
    return READERS.get(PurePath(source.location).suffix.lower()) in (read_code, read_python)


def _passages_between(first: int, last: int, source: Source, at_headings: bool) -> Iterator[Receipt]:
    start = end = size = 0
    for piece_start, piece_end in _pieces(source.text, first, last):
        piece = source.text[piece_start:piece_end]
        tokens = tokens_in(piece)
        is_hostile = ADDRESSES_THE_MODEL.search(" ".join(piece.split()))
        is_full = size > PASSAGE_TOKENS / 4 and size + tokens > PASSAGE_TOKENS
        is_on_new_page = bisect_right(source.pages, piece_start) > bisect_right(source.pages, start)
        is_apart = is_on_new_page or piece_start - end > LONGEST_GAP
        is_heading = at_headings and HEADING.match(piece)
        if size and (is_hostile or is_full or is_apart or is_heading):
            yield source.receipt(start, end)
            size = 0
        if is_hostile:
            continue
        if not size:
            start = piece_start
        end = piece_end
        size += max(tokens, 1)
    if size:
        yield source.receipt(start, end)


def is_prose(passage: Receipt) -> bool:
    """Whether it has whole sentences, unlike a header, a listing or a table of links."""
    text = passage.prose
    symbols = sum(text.count(symbol) for symbol in "{}=;<>|_")
    if symbols > len(text) / 30 or "```" in passage.quote:
        return False
    shortest = 60 if language_of(text) == "zh" else 12
    return length_of(text) >= shortest and bool(FULL_STOP.search(text))


def _pieces(text: str, start: int, end: int) -> Iterator[Range]:
    """Paragraphs, or the sentences of one that is too long."""
    for paragraph in PARAGRAPH.finditer(text, start, end):
        if tokens_in(paragraph[0]) <= 1.5 * PASSAGE_TOKENS:
            yield paragraph.span()
        else:
            yield from fragments_of(paragraph[0], paragraph.start())
