"""Takes one span out of a section, and leaves every list, table and quote around it whole."""

import re

from copydesk.domain.span import Span, text_of
from copydesk.domain.span_blocks import gap_above, position_of, ranges_of, set_gap_above
from copydesk.markdown import Block, parse_blocks, walk

FRAMES = ("table", "admonition", "element", "quote")  # with no sentence left, these frame nothing
ITEM_NUMBER = re.compile(r"\d+(?=[.)])")


def cut_span(spans: list[Span], span: Span) -> None:
    at = position_of(span, spans)
    ranges = ranges_of(spans)
    blocks = parse_blocks(text_of(spans), front_matter=False)
    around = [block for block in walk(blocks) if block.start <= ranges[at][0] < block.end]  # the outermost first

    def inside(block: Block) -> list[int]:
        return [n for n, (start, _) in enumerate(ranges) if block.start <= start < block.end]

    doomed = [at]
    for block in around:
        others = [spans[n] for n in inside(block) if n != at]
        if block.kind in FRAMES and not span.literal and _is_bare_frame(block, others):
            doomed = inside(block)
            break

    first, after = doomed[0], doomed[-1] + 1
    shared = [block for block in around if after in inside(block)]  # what the next span is in, too
    for parent, child in zip(around, around[1:], strict=False):
        if parent.kind == "list" and inside(child) == doomed:
            _renumber(parent, child, spans, ranges)
    if after < len(spans):
        opened: list[str] = [block.kind for block in shared if inside(block)[0] == first]
        _mend_lead(spans[first], spans[after], opened, is_first=first == 0)
    del spans[first:after]


def _is_bare_frame(block: Block, others: list[Span]) -> bool:
    holds_more = any(inner.kind in ("code", "maths", "html", "shortcode") for inner in walk(block.children))
    return not holds_more and all(other.literal and not other.pinned for other in others)


def _mend_lead(gone: Span, following: Span, opened: list[str], is_first: bool) -> None:
    """`opened` are the kinds of the blocks that began with `gone` and go on with `following`."""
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
