"""Shows the passages behind a sentence as a reader of the source saw them, with the shared words marked."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import rjieba
from bm25s.stopwords import STOPWORDS_EN_PLUS
from markupsafe import Markup, escape

from copydesk.citations.places import Place
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import HAN, LATIN_WORD, one_line, sentence_ranges
from copydesk.exports.quotations import Part, is_preformatted, parts_of_quote, parts_of_run
from copydesk.markdown import parse_blocks, walk

REACH = 400  # characters: how far a quote may grow, to finish a sentence

WORD = re.compile(f"{HAN.pattern}+|{LATIN_WORD.pattern}")
STEM = 6  # letters: enough to tell words apart, and to match "allocator" with "allocating"
COMMON = {*STOPWORDS_EN_PLUS, "一个", "可以", "这个", "这些", "这种", "我们", "以及", "因此", "进行", "通过"}


@dataclass(frozen=True)
class Passage:
    source: Source
    receipt: Receipt
    place: Place
    parts: list[Part]
    stems: set[str]  # of the claim

    @property
    def closeness(self) -> int:
        return len(self.stems & stems_in(" ".join(part.text for part in self.parts)))

    def marked(self, text: str) -> Markup:
        """The text as HTML, with the words that the claim has too marked."""
        return _marked(text, self.stems)


def passages_for(claim: str, receipts: list[Receipt], sources: dict[str, Source]) -> list[Passage]:
    """The quoted passages, closest first. A run is one passage, however many of its lines are quoted."""
    stems = stems_in(claim)
    known = [receipt for receipt in receipts if receipt.source in sources]
    passages = []
    for source_id, group in groupby(_whole_sentences(known, sources), lambda receipt: receipt.source):
        source, quotes = sources[source_id], list(group)
        if source.kind == "run" and source.text:
            shown = [(quotes[0], parts_of_run(source, quotes))]
        else:
            shown = [(quote, parts_of_quote(quote, source)) for quote in quotes]
        passages += [Passage(source, quote, Place.of(quote, source), parts, stems) for quote, parts in shown]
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
        start = _sentence_at(source, receipt.start)[0]
        end = max(_sentence_at(source, receipt.end - 1)[1], receipt.end)
        if whole and whole[-1].source == source.id and not source.text[whole[-1].end : start].strip():
            receipt = whole.pop()
            start, end = receipt.start, max(receipt.end, end)
        whole.append(receipt.model_copy(update={"start": start, "end": end, "quote": source.text[start:end]}))
    return whole


def _sentence_at(source: Source, offset: int) -> tuple[int, int]:
    """The sentence or list item that holds the character at `offset`. Code and tables have no sentences."""
    if is_preformatted(source, offset):
        return offset, offset + 1
    text = source.text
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
    [whole] = _whole_sentences([receipt], {source.id: source})
    return " / ".join(one_line(part.text) for part in parts_of_quote(whole, source))
