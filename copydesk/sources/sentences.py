"""Cuts a source's paragraphs into sentences, each with its exact offsets."""

import re
from collections.abc import Iterator

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import length_of, sentence_ranges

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


def sentences_of(passage: Receipt, source: Source) -> list[Receipt]:
    """Its sentences. One that is very long, or wrapped in an unusual way, comes in fragments."""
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
        if joined and _runs_on(joined[-1], fragment, source.text):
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


def _runs_on(first: Receipt, second: Receipt, text: str) -> bool:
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
