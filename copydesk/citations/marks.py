"""Where citation marks go. A mark follows the sentences that its place backs, and stands for no others."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import groupby

from copydesk.citations.places import Place, places_of
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Section, Span, SpanBlock

Placed = tuple[Span, list[Place]]  # a span, and the places that back it


@dataclass(eq=False)
class Mark:
    """One citation of one place."""

    place: Place
    spans: list[Span]  # the sentences, rows or code that it backs
    block: SpanBlock  # the paragraph, list, table or code that they are in
    after: Span | None  # the sentence that it follows. With none, it goes in a caption below the block

    @property
    def is_for_prose(self) -> bool:
        """Whether it backs sentences, and not a table or code."""
        return self.after is self.spans[-1]


def find_marks(post: Post, sources: Iterable[Source]) -> list[Mark]:
    """The marks of a post, in reading order."""
    by_id = {source.id: source for source in sources}
    marks: list[Mark] = []
    for section in post.all_sections:
        if not any(span.receipts for span in section.spans):
            continue
        before = None
        for block in _blocks_of(section):
            if block.kind not in ("heading", "footnote"):  # neither can bear a mark
                marks += _marks_in(block, before, by_id)
            before = block.spans[-1] if block.kind == "paragraph" else None
    return marks


def _blocks_of(section: Section) -> list[SpanBlock]:
    """The section's blocks, with an example's output as a part of the example, so that no caption parts them."""
    blocks: list[SpanBlock] = []
    for block in section.blocks:
        is_output = block.kind == "code" and not block.spans[0].example
        if is_output and blocks and blocks[-1].spans[-1].example:
            blocks[-1].spans += block.spans
        else:
            blocks.append(block)
    return blocks


def _marks_in(block: SpanBlock, before: Span | None, sources: Mapping[str, Source]) -> Iterator[Mark]:
    """`before` is the sentence just above the block, which may lead into a table or code."""

    def is_prose(span: Span) -> bool:
        return not (span.literal or span.is_row or block.kind == "table")

    for are_sentences, spans in groupby(block.spans, is_prose):
        placed = [(span, places_of(span, sources)) for span in spans]
        if are_sentences:
            for run in _runs(placed):
                yield from _marks_for(run, block, after=run[-1][0])
        else:
            yield from _marks_for(placed, block, after=before if _leads_in(before) else None)
        before = placed[-1][0]


def _runs(sentences: list[Placed]) -> list[list[Placed]]:
    """Groups the sentences that follow one another in a paragraph or a list's item, and have the same places."""
    runs: list[list[Placed]] = []
    for span, places in sentences:
        starts_afresh = span.lead.strip("> \t\n") or span.lead.count("\n") > 1  # after a bullet or a blank line
        if runs and not starts_afresh and set(places) == set(runs[-1][-1][1]):
            runs[-1].append((span, places))
        else:
            runs.append([(span, places)])
    return runs


def _marks_for(placed: list[Placed], block: SpanBlock, after: Span | None) -> Iterator[Mark]:
    """A mark for each place. Rows of a table that quote neighbouring lines share one."""
    uses: list[list[tuple[Span, Place]]] = []
    for span, places in placed:
        for place in places:
            same = next((use for use in reversed(uses) if use[-1][1].is_beside(place)), None)
            if same:
                same.append((span, place))
            else:
                uses.append([(span, place)])
    for use in uses:
        yield Mark(reduce(Place.joined, [place for _, place in use]), [span for span, _ in use], block, after)


def _leads_in(span: Span | None) -> bool:
    """Whether a mark on this sentence would be read as that of the table or code below it, and as nothing more."""
    if not span or span.literal or span.fails or span.verdict == "vouched":
        return False
    return span.plain.endswith((":", "："))
