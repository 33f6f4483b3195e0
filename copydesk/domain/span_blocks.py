"""The blocks that a list of spans makes. They are found by parsing, so any list of spans has them."""

from bisect import bisect_right
from dataclasses import dataclass

from copydesk.domain.span import Span, text_of
from copydesk.markdown import parse_blocks
from copydesk.markdown.block import BlockKind


@dataclass(eq=False)
class SpanBlock:
    """A paragraph, a whole list or table, a piece of code: what is kept, cut or replaced as one."""

    kind: BlockKind
    spans: list[Span]

    @property
    def text(self) -> str:
        """Without the blank lines above it."""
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


def blocks_of(spans: list[Span]) -> list[SpanBlock]:
    """A span that reaches over several blocks makes them one, of the last one's kind."""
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


def gap_above(span: Span) -> str:
    """The line ends and blank lines in its lead, without the indent or bullet that follows them."""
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


def position_of(span: Span, spans: list[Span]) -> int:
    """By identity: two sentences may be equal."""
    for at, other in enumerate(spans):
        if other is span:
            return at
    raise ValueError(f"this span is not in the section: {span.text!r}")
