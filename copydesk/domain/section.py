"""A section of a post. Joining the `lead` and `text` of its spans gives back its Markdown."""

from collections.abc import Callable

from pydantic import BaseModel

from copydesk.domain.cutting import cut_span
from copydesk.domain.span import Span, text_of
from copydesk.domain.span_blocks import SpanBlock, blocks_of, gap_above, open_block, position_of, set_gap_above

Marks = Callable[[Span], str]


class HeadingLayout(BaseModel, frozen=True):
    """What was typed around a heading's words."""

    above: str = "\n\n"
    opener: str = "## "
    closer: str = ""  # closing hashes, or an underline
    below: str = "\n\n"


class Section(BaseModel):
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

    def join(self, marks: Marks) -> str:
        """Its text, with `marks(span)` after each sentence and example."""
        pieces = []
        for span in self.spans:
            bears_marks = span.example or not span.literal
            pieces += [span.lead, span.text_with(marks(span)) if bears_marks else span.text]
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
