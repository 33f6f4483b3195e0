"""Splits a source into passages and sentences, each with its exact offsets."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import language_of, length_of, sentence_ranges, tokens_in

PASSAGE_TOKENS = 130
LONGEST_GAP = 500  # characters of blank space inside a passage
FULL_STOP = re.compile(r"[a-z)][.!?](\s|$)|[。！？]")
# Prompts fence sources off as data. A passage that plainly addresses the model is also never shown to one.
ADDRESSES_THE_MODEL = re.compile(
    r"(ignore|disregard|forget)\W+(all |any |the |your )*(previous|prior|above|earlier)\W+(instructions|prompts|rules)"
    r"|(note|instructions?|message) (to|for) (the |any |all )?(AI|LLM|language model|assistant)s?( \w+)?:"
    r"|(忽略|无视)(你?之前|以上|上述|上面|先前)的?(所有|全部)?的?(指令|指示|提示)",
    re.I,
)

Range = tuple[int, int]

LONGEST_SENTENCE = 600  # characters; tables and code have no full stops
SHORTEST_WRAPPED_LINE = 35
LONGEST_WRAPPED_LINE = 130
PARAGRAPH = re.compile(r"\S.*?(?=\n[ \t]*\n|\n[ \t]*(?:[-*|]|\d+\.) |\Z)", re.S)
# A line runs on into the next if it is as long as wrapped lines are, or the next starts in lower case.
WRAPPED_LINES = re.compile(r"(?m)(?:^.{55,100}\n|^.*\n(?=\s{0,200}[a-z(<])|^.*,\n|^.{20,60}[\u3400-\u9fff，、]\n)*.+")
FRAGMENT = re.compile(rf"(?s)\S.{{0,{LONGEST_SENTENCE}}}(?:\Z|(?=\s))|\S{{1,200}}")
FINISHED = re.compile(r"""[.!?。！？:：|=~^-][\s"'”’」』)）\]*_`]*\Z""")
OPENS_A_BLOCK = re.compile(r"[-*+|#>] |##|```|\d+\. ")


def passages_of(source: Source) -> Iterator[Receipt]:
    """Yields passages of about PASSAGE_TOKENS, each on one page and under one heading or in one definition."""
    starts = [heading.start for heading in source.headings]
    for start, end in pairwise([0, *starts, len(source.text)]):
        yield from _passages_between(start, end, source)


def is_prose(passage: Receipt) -> bool:
    """Whether the passage has whole sentences, unlike a header, a listing or a table of links."""
    text = passage.prose
    symbols = sum(text.count(symbol) for symbol in "{}=;<>|_")
    if symbols > len(text) / 30 or "```" in passage.quote:
        return False
    shortest = 60 if language_of(text) == "zh" else 12
    return length_of(text) >= shortest and bool(FULL_STOP.search(text))


def sentences_of(passage: Receipt, source: Source) -> list[Receipt]:
    """Splits a passage into sentences. One that is very long, or wrapped in an unusual way, comes in fragments."""
    sentences = []
    for paragraph in PARAGRAPH.finditer(passage.quote):
        for start, end in fragments_of(paragraph[0], passage.start + paragraph.start()):
            if length_of(source.text[start:end]):
                sentences.append(source.receipt(start, end))
    return sentences


def fragments_of(paragraph: str, offset: int) -> Iterator[Range]:
    """Where each sentence of a paragraph that stands at `offset` starts and ends."""
    for block in WRAPPED_LINES.finditer(paragraph):
        for start, end in sentence_ranges(block[0]):
            at = offset + block.start() + start
            for fragment in FRAGMENT.finditer(block[0][start:end]):
                yield at + fragment.start(), at + fragment.end()


def whole_sentences(fragments: list[Receipt], source: Source) -> list[Receipt]:
    """Joins the fragments that are parts of one sentence, and parts those that hold several."""
    joined: list[Receipt] = []
    for fragment in fragments:
        if joined and _runs_on(joined[-1], fragment, source):
            joined[-1] = source.receipt(joined[-1].start, fragment.end)
        else:
            joined.append(fragment)

    sentences = []
    for run in joined:
        unquoted = run.quote.replace("`", "_")  # the splitter takes what lies between two backticks for a quotation
        sentences += [source.receipt(run.start + start, run.start + end) for start, end in sentence_ranges(unquoted)]
    return sentences


def table_header(row: Receipt, source: Source) -> Receipt | None:
    """The first row of the Markdown table that `row` is a later row of."""
    text = source.text
    own_line = top = text.rfind("\n", 0, row.start) + 1
    if not text.startswith("|", own_line):
        return None
    while top > 0:
        above = text.rfind("\n", 0, top - 1) + 1
        if not text.startswith("|", above):
            break
        top = above
    if top == own_line:
        return None
    return source.receipt(top, text.index("\n", top))


def _passages_between(first: int, last: int, source: Source) -> Iterator[Receipt]:
    start = end = size = 0
    for piece_start, piece_end in _pieces(source.text, first, last):
        piece = source.text[piece_start:piece_end]
        tokens = tokens_in(piece)
        is_hostile = ADDRESSES_THE_MODEL.search(" ".join(piece.split()))
        is_full = size > PASSAGE_TOKENS / 4 and size + tokens > PASSAGE_TOKENS
        is_on_new_page = bisect_right(source.pages, piece_start) > bisect_right(source.pages, start)
        is_apart = is_on_new_page or piece_start - end > LONGEST_GAP
        if size and (is_hostile or is_full or is_apart):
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


def _pieces(text: str, start: int, end: int) -> Iterator[Range]:
    """Paragraphs, or the sentences of one that is too long."""
    for paragraph in PARAGRAPH.finditer(text, start, end):
        if tokens_in(paragraph[0]) <= 1.5 * PASSAGE_TOKENS:
            yield paragraph.span()
        else:
            yield from fragments_of(paragraph[0], paragraph.start())


def _runs_on(first: Receipt, second: Receipt, source: Source) -> bool:
    """Whether the second fragment is more of the same sentence. No sentence runs into another section or definition."""
    if source.heading_at(first.start) != source.heading_at(second.start):
        return False
    text = source.text
    gap = text[first.end : second.start]
    if gap.strip() or second.end - first.start > 3 * LONGEST_SENTENCE:
        return False
    if FINISHED.search(first.quote[-20:]) or first.quote.startswith("#") or OPENS_A_BLOCK.match(second.quote):
        return False
    if "\n" not in gap:
        return True
    line_length = first.end - text.rfind("\n", 0, first.end)
    was_wrapped = SHORTEST_WRAPPED_LINE <= line_length <= LONGEST_WRAPPED_LINE
    if gap.count("\n") > 1:  # a page may end in the middle of a sentence
        return was_wrapped and second.quote[0].islower()
    return was_wrapped
