"""A post as data: sections, made of spans. Joining the `lead` and `text` of the spans gives back its Markdown."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from copydesk.domain.evidence import Receipt
from copydesk.domain.text import length_of, one_line
from copydesk.markdown import Block, Inline, Splice, find_inlines, parse_blocks, plain_text, splice, walk
from copydesk.markdown.blocks import BlockKind

Verdict = Literal["supported", "unsupported", "contradicted", "not_a_claim", "unchecked", "vouched"]
Status = Literal["quoted", "ran", "failed", "unchecked"]  # of a code example

ACCEPT_MARK = "<!-- copydesk: accept -->"
BLANK_LINE = "\n\n"
SENTINEL = "\ud800"  # half of a character, so no text contains it
CONTAINERS = ("table", "admonition", "element", "quote")  # blocks that are cut along with their last sentence
ITEM_NUMBER = re.compile(r"\d+(?=[.)])")


class Example(BaseModel):
    """A code example or diagram in a post, with the result of checking it."""

    language: str
    code: str
    status: Status = "unchecked"
    shown: str = ""  # its output, according to the post
    output: str = ""  # what it really printed
    runtime: str = ""  # what it ran on
    reason: str = ""  # why it failed, or was not run

    @property
    def is_diagram(self) -> bool:
        return self.language == "mermaid"

    @property
    def label(self) -> str:
        """A few words by which a person or the Writer can find it."""
        first_line = self.code.strip().partition("\n")[0]
        kind = "diagram" if self.is_diagram else "example"
        return f"the {kind} that begins “{first_line[:60]}”"


class LinkedWords(BaseModel):
    """Words of a sentence that the Writer picked to bear a link. Only a receipt gives them an address."""

    words: str
    keys: list[str]
    cited: list[Receipt] = []  # the passages that the keys named


class Span(BaseModel):
    """A sentence, a table row or, when `literal`, code or markup that passes through untouched."""

    lead: str = ""  # the space and markup before it
    text: str
    literal: bool = False
    keys: list[str] = []  # what it cited when it was written: a hint for the checker, never a citation
    cited: list[Receipt] = []  # the passages that its keys named
    marked_sources: list[str] = []  # the ids of the sources whose marks the author typed on it
    links: list[LinkedWords] = []  # the words that the Writer would link
    verdict: Verdict | None = None  # None until it is checked
    receipts: list[Receipt] = []  # only a supported sentence has any
    nearest: list[Receipt] = []  # the passages that a failing sentence was checked against
    reason: str = ""
    basis: str = ""  # of a supported sentence: stated, inferred or computed
    fingerprint: str = ""  # a digest of what the verdict depends on; the sentence is checked again if it changes
    example: Example | None = None  # only a code block has one
    pinned: bool = False  # the author's own words

    @property
    def fails(self) -> bool:
        if self.example:
            return self.example.status == "failed" and self.verdict != "vouched"
        return self.verdict in ("unsupported", "contradicted")

    @property
    def plain(self) -> str:
        """The words that a reader sees."""
        return one_line(plain_text(self.text))

    @property
    def length(self) -> int:
        return length_of(self.plain)

    @property
    def is_row(self) -> bool:
        """Whether it is a table's row that ends with a bar."""
        return not self.literal and self.text.endswith("|") and not self.text.endswith("\\|")

    @property
    def is_vouched(self) -> bool:
        """Whether the author has put the accept mark after these words."""
        words = self.text.rpartition("\n")[2] if self.literal else self.text  # code has it on the line below
        return without_accept_mark(words) != words

    def vouch(self) -> None:
        """Records that the author answers for this sentence or example, until its words change."""
        if not self.is_vouched:
            last_line = self.text.rpartition("\n")[2]
            indent = last_line.removesuffix(last_line.lstrip("> "))
            self.text = self.text_with(f"\n{indent}{ACCEPT_MARK}" if self.literal else f" {ACCEPT_MARK}")
        self.verdict, self.pinned = "vouched", True
        self.receipts, self.nearest, self.reason, self.basis = [], [], "", ""

    def text_with(self, marks: str) -> str:
        """Its text and then `marks`, which in a table's row go inside the last cell."""
        words = self.text[:-1].rstrip() if self.is_row else self.text
        return words + marks + self.text[len(words) :]

    def reworded(self, text: str) -> "Span":
        """A span with new words in this one's place. It has no verdict, and nobody has vouched for it."""
        nearest = self.receipts or self.nearest
        words = without_accept_mark(text)
        return Span(lead=self.lead, text=words, keys=self.keys, cited=self.cited, links=self.links, nearest=nearest)


Marks = Callable[[Span], str]  # gives the text to put after a span, such as its footnote mark


def no_marks(span: Span) -> str:
    return ""


@dataclass(eq=False)
class SpanBlock:
    """A paragraph, a whole list or table, or a piece of code, which is kept, cut or replaced as one."""

    kind: BlockKind
    spans: list[Span]

    @property
    def text(self) -> str:
        """The block's Markdown, without the blank lines above it."""
        return text_of(self.spans).removeprefix(gap_above(self.spans[0]))

    @property
    def sentences(self) -> list[Span]:
        return [span for span in self.spans if not span.literal]

    @property
    def length(self) -> int:
        return sum(span.length for span in self.sentences)

    @property
    def pinned(self) -> bool:
        """Whether any of it is the author's."""
        return any(span.pinned for span in self.spans)


class HeadingLayout(BaseModel, frozen=True):
    """What was typed around a heading's words."""

    above: str = "\n\n"
    opener: str = "## "
    closer: str = ""  # closing hashes, or an underline
    below: str = "\n\n"


class Section(BaseModel):
    """A heading and the spans below it."""

    heading: str = ""  # empty for the text before the first heading
    spans: list[Span] = []
    plan: str = ""  # the digest of the outline entry that it was written from
    layout: HeadingLayout = HeadingLayout()
    heading_pinned: bool = False  # the author typed it, in an edit

    @property
    def sentences(self) -> list[Span]:
        return [span for span in self.spans if not span.literal]

    @property
    def blocks(self) -> list[SpanBlock]:
        """Its top-level blocks. Each call parses the section."""
        return blocks_of(self.spans)

    @property
    def length(self) -> int:
        return sum(span.length for span in self.sentences)

    @property
    def text(self) -> str:
        return text_of(self.spans)

    def join(self, marks: Marks, captions: Marks = no_marks) -> str:
        """Its text, with `marks(span)` after each sentence and example, and then `captions(span)` after any span."""
        pieces = []
        for span in self.spans:
            bears_marks = span.example or not span.literal
            pieces += [span.lead, span.text_with(marks(span)) if bears_marks else span.text, captions(span)]
        return "".join(pieces)

    def header_of(self, span: Span) -> str:
        """The header of the table that `span` is a row of, if it is one."""
        for above in reversed(self.spans[: position_of(span, self.spans) + 1]):
            if above.literal:
                lines = [line.lstrip("> ") for line in above.text.split("\n")]
                is_header = len(lines) > 1 and "-" in lines[-1] and not lines[-1].strip("-|: \r")
                return lines[-2] if is_header and "|" in span.text else ""
            if above.lead.count("\n") != 1:
                break
        return ""

    def patch(self, block: SpanBlock, spans: list[Span]) -> None:
        """Puts `spans` in the place of `block`. No spans cut it."""
        at = position_of(block.spans[0], self.spans)
        end = position_of(block.spans[-1], self.spans) + 1
        if spans:
            set_gap_above(spans[0], gap_above(block.spans[0]))
        if [new.kind for new in blocks_of(spans)] == [block.kind]:  # the gaps that served the old one will do
            self.spans[at:end] = spans
        else:
            self._splice(at, end, spans)

    def insert(self, after: SpanBlock | None, spans: list[Span]) -> None:
        """Puts `spans` below the block `after`, or at the top."""
        at = position_of(after.spans[-1], self.spans) + 1 if after else 0
        if spans:
            self._splice(at, at, spans)

    def add(self, span: Span, near: int) -> None:
        """Puts a copy of `span` in a paragraph of its own, at the first break from position `near` on."""
        after, passed = None, 0
        for block in self.blocks:
            if passed >= near:
                break
            after, passed = block, passed + len(block.spans)
        bullet = span.lead.strip()
        self.insert(after, [span.model_copy(update={"lead": f"{bullet} " if bullet else ""})])

    def replace(self, old: list[Span], new: list[Span]) -> None:
        at = position_of(old[0], self.spans)
        self.spans[at : at + len(old)] = new

    def cut(self, span: Span) -> None:
        """Takes `span` out. A table goes with its last row, and a list is numbered again."""
        cut_span(self.spans, span)

    def _splice(self, start: int, end: int, spans: list[Span]) -> None:
        self.spans[start:end] = spans
        open_block(self.spans, start)
        open_block(self.spans, start + len(spans))


class PostLayout(BaseModel, frozen=True):
    """What was typed around a post's parts, so that it can be given back byte for byte."""

    top: str = ""  # a byte order mark, or blank lines
    title: HeadingLayout = HeadingLayout(opener="# ")
    bottom: str = "\n"
    line_end: Literal["\n", "\r\n"] = "\n"


class Post(BaseModel):
    """A whole post. `join` turns it back into Markdown."""

    title: str
    sections: list[Section]  # [0] is the text before the first heading, so section N is sections[N]
    front_matter: str = ""
    title_pinned: bool = False
    references: dict[str, str] = {}  # the author's rewordings, by the key of each note, and "heading"
    afterword: str = ""  # what the author added below the references
    afterword_spans: list[Span] = []  # valid only while their joined text equals `afterword`
    adopted: bool = False  # it began as the author's own post
    layout: PostLayout = PostLayout()

    @property
    def afterword_section(self) -> Section:
        """The afterword as a section, for code that goes through a post section by section."""
        if text_of(self.afterword_spans) == self.afterword:
            return Section(spans=self.afterword_spans)
        return Section(spans=[Span(text=self.afterword, literal=True, pinned=True)] if self.afterword else [])

    @property
    def all_sections(self) -> list[Section]:
        """The sections, and then the afterword if there is one."""
        return [*self.sections, self.afterword_section] if self.afterword else list(self.sections)

    @property
    def sentences(self) -> list[Span]:
        return [span for span in self.spans if not span.literal]

    @property
    def spans(self) -> list[Span]:
        return [span for section in self.all_sections for span in section.spans]

    @property
    def examples(self) -> list[Span]:
        return [span for span in self.spans if span.example]

    @property
    def failing(self) -> list[Span]:
        """The sentences and examples that failed their check."""
        return [span for span in self.spans if span.fails]

    @property
    def length(self) -> int:
        return sum(section.length for section in self.sections)

    @property
    def tally(self) -> Counter[str]:
        """How many sentences have each verdict."""
        return Counter(span.verdict or "unchecked" for span in self.sentences)

    def vouch(self, span: Span) -> None:
        """Vouches for `span`, and updates the afterword's text if the span is part of it."""
        is_in_afterword = any(span is other for other in self.afterword_section.spans)
        span.vouch()
        if is_in_afterword:
            self.afterword = text_of(self.afterword_spans)

    def join(self, marks: Marks = no_marks, notice: str = "", references: str = "", captions: Marks = no_marks) -> str:
        """Its Markdown, with `marks` and `captions` as in `Section.join`.

        `notice` goes below the title, and `references` above the afterword.
        """
        pieces: list[str] = []
        for gap, text in self._parts(marks, notice, references, captions):
            if text:
                pieces += [gap, text]
        markdown = self.layout.top + "".join(pieces[1:]) + self.layout.bottom
        return markdown.replace("\n", self.layout.line_end)

    def sentence_lines(self) -> list[int]:
        """The line on which each of `sentences` starts: for a post that was parsed, its line in that text."""
        return self._lines(self.sentences)

    def example_lines(self) -> list[int]:
        """The line on which each of `examples` starts."""
        return self._lines(self.examples)

    def _lines(self, spans: list[Span]) -> list[int]:
        wanted = {id(span) for span in spans}
        pieces = self.join(lambda span: SENTINEL if id(span) in wanted else "").split(SENTINEL)
        lines = []
        last_line = 1
        for span, piece in zip(spans, pieces, strict=False):
            last_line += piece.count("\n")
            lines.append(last_line - span.text.count("\n"))
        return lines

    def _parts(self, marks: Marks, notice: str, references: str, captions: Marks) -> Iterator[tuple[str, str]]:
        """Each part's text, after the gap above it."""
        yield "", self.front_matter
        yield _heading(self.title, self.layout.title)
        yield BLANK_LINE, notice
        for section in self.sections:
            yield _heading(section.heading, section.layout)
            follows_notice = notice and not section.heading
            yield BLANK_LINE if follows_notice else section.layout.below, section.join(marks, captions)
        yield BLANK_LINE, references
        yield BLANK_LINE, self.afterword_section.join(marks, captions)


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.lead + span.text for span in spans)


def is_accept_mark(inline: Inline) -> bool:
    return inline.kind == "comment" and "".join(inline.text.lower().split()) == ACCEPT_MARK.replace(" ", "")


def without_accept_mark(text: str) -> str:
    if "<!--" not in text:
        return text
    marks = filter(is_accept_mark, find_inlines(text))
    return splice(text, [Splice(len(text[: mark.start].rstrip()), mark.end) for mark in marks])


def blocks_of(spans: list[Span]) -> list[SpanBlock]:
    """Groups spans into top-level blocks. A span that reaches over several joins them, as the last one's kind."""
    parsed = parse_blocks(text_of(spans), front_matter=False)
    if not parsed:
        return [SpanBlock("paragraph", list(spans))] if spans else []
    starts = [block.start for block in parsed]
    blocks: list[SpanBlock] = []
    reached = -1  # the position in `parsed` of the block where the last span ended
    for span, (start, end) in zip(spans, ranges_of(spans), strict=True):
        first = max(bisect_right(starts, start) - 1, 0)
        if first > reached:
            blocks.append(SpanBlock("paragraph", []))
        reached = max(bisect_right(starts, end - 1) - 1, first)
        blocks[-1].kind = parsed[first if span.is_vouched else reached].kind  # code stays code, with its accept mark
        blocks[-1].spans.append(span)
    return blocks


def ranges_of(spans: list[Span]) -> list[tuple[int, int]]:
    """Where each span's own text lies, when they are joined."""
    ranges = []
    end = 0
    for span in spans:
        end += len(span.lead) + len(span.text)
        ranges.append((end - len(span.text.lstrip("\n")), end))
    return ranges


def position_of(span: Span, spans: list[Span]) -> int:
    """The index of this very span. `list.index` would not do, since two sentences may be equal."""
    for at, other in enumerate(spans):
        if other is span:
            return at
    raise ValueError(f"this span is not in the section: {span.text!r}")


def gap_above(span: Span) -> str:
    """The line ends and blank lines before a span, without the indent or bullet that follows them."""
    space = span.lead.removesuffix(span.lead.lstrip())
    return space[: space.rfind("\n") + 1]


def set_gap_above(span: Span, gap: str) -> None:
    span.lead = gap + span.lead.removeprefix(gap_above(span))


def open_block(spans: list[Span], at: int) -> None:
    """Gives the span at `at`, if there is one, the blank line that a new block needs."""
    if at >= len(spans):
        return
    if at == 0:
        set_gap_above(spans[at], "")
    elif gap_above(spans[at]).count("\n") < 2:
        set_gap_above(spans[at], "\n\n")


def cut_span(spans: list[Span], span: Span) -> None:
    """Removes `span` from `spans`, and repairs the list, table or quotation around it."""
    at = position_of(span, spans)
    ranges = ranges_of(spans)
    blocks = parse_blocks(text_of(spans), front_matter=False)
    around = [block for block in walk(blocks) if block.start <= ranges[at][0] < block.end]  # the outermost first

    def inside(block: Block) -> list[int]:
        return [n for n, (start, _) in enumerate(ranges) if block.start <= start < block.end]

    cut_out = [at]
    for block in around:
        others = [spans[n] for n in inside(block) if n != at]
        if block.kind in CONTAINERS and not span.literal and _is_empty_container(block, others):
            cut_out = inside(block)
            break

    first, after = cut_out[0], cut_out[-1] + 1
    shared = [block for block in around if after in inside(block)]  # what the next span is in, too
    for parent, child in zip(around, around[1:], strict=False):
        if parent.kind == "list" and inside(child) == cut_out:
            _renumber(parent, child, spans, ranges)
    if after < len(spans):
        opened: list[str] = [block.kind for block in shared if inside(block)[0] == first]
        _mend_lead(spans[first], spans[after], opened, is_first=first == 0)
    del spans[first:after]


def _is_empty_container(block: Block, others: list[Span]) -> bool:
    holds_more = any(inner.kind in ("code", "maths", "html", "shortcode") for inner in walk(block.children))
    return not holds_more and all(other.literal and not other.pinned for other in others)


def _mend_lead(gone: Span, following: Span, opened: list[str], is_first: bool) -> None:
    """Gives the span after a cut the bullet or the gap that it now needs.

    `opened` are the kinds of the blocks that began with `gone` and go on with `following`.
    """
    if "\n" not in following.lead or "paragraph" in opened:
        following.lead = gone.lead
    elif "item" in opened or "footnote" in opened:  # what is left of it takes over the bullet or the label
        following.lead = gone.lead + following.lead.lstrip("\n> \t")
        following.text = following.text.lstrip("> \t")
    elif is_first or opened or gap_above(gone).count("\n") > gap_above(following).count("\n"):
        following.lead = following.lead[following.lead.rfind("\n") + 1 :]
        set_gap_above(following, "" if is_first else gap_above(gone))


def _renumber(listing: Block, gone: Block, spans: list[Span], ranges: list[tuple[int, int]]) -> None:
    """Each item after the one that goes takes the number of the item before it."""
    for before, item in zip(listing.children, listing.children[1:], strict=False):
        if item.start <= gone.start or not item.info:
            continue
        span = next((span for span, (_, end) in zip(spans, ranges, strict=True) if end > item.start), None)
        if span and ITEM_NUMBER.search(span.lead):
            span.lead = ITEM_NUMBER.sub(before.info, span.lead, count=1)
        elif span and span.literal:
            span.text = ITEM_NUMBER.sub(before.info, span.text, count=1)


def _heading(words: str, layout: HeadingLayout) -> tuple[str, str]:
    return layout.above, layout.opener + words + layout.closer if words else ""
