"""Takes out of a post whatever the author has put off the record."""

from copydesk.domain.assets import Asset
from copydesk.domain.off_record import WITHHELD, OffRecord
from copydesk.domain.post import Post, Span, cut_span, text_of
from copydesk.drafts.patches import digest_of
from copydesk.state.state import State


def cut_off_record(state: State, even_pinned: bool = False) -> list[str]:
    """Takes what is off the record out of the post and all that goes with it. Returns the sentences that it cut.

    The author's own sentences stay unless `even_pinned`. They are open points then, and no export takes them.
    """
    off_record, post = state.conversation.off_record, state.draft
    if not off_record.words:
        return []
    for source in state.sources or []:
        off_record.hide_name_of(source)
    if not post:
        return []

    state.description = "" if _tells(state.description, off_record) else state.description
    state.tags = [tag for tag in state.tags if not _tells(tag, off_record)]
    files = [asset.path for asset in state.linked_assets if off_record.found_in(_words_in(asset))]
    if even_pinned or not post.title_pinned:
        post.title = off_record.hidden(post.title)
    digests_before = _digests_by_span(post) if state.agenda.requests else {}
    cut = []
    for section in post.all_sections:
        if even_pinned or not (section.heading_pinned or post.adopted):
            section.heading = off_record.hidden(section.heading)
        for span in list(section.spans):
            is_there = any(span is other for other in section.spans)  # a table goes with its last row
            is_revealing = _reveals(span, off_record) or any(path in span.text for path in files)
            if is_there and (even_pinned or not span.pinned) and is_revealing:
                cut.append(span.plain or span.text)
                _cut(post, section.spans, span)
    if cut and digests_before:
        state.agenda.follow_blocks({digests_before[span]: digest for span, digest in _digests_by_span(post).items()})
    return cut


def _digests_by_span(post: Post) -> dict[int, str]:
    """The digest of each span's block, by the span's identity."""
    blocks = [block for section in post.sections for block in section.blocks]
    return {id(span): digest_of(block) for block in blocks for span in block.spans}


def _reveals(span: Span, off_record: OffRecord) -> bool:
    if span.literal:
        return bool(off_record.found_in(span.text))
    return WITHHELD in span.text or bool(off_record.found_in(span.text)) or off_record.is_revealed_by(span.plain)


def _tells(text: str, off_record: OffRecord) -> bool:
    return WITHHELD in text or off_record.is_revealed_by(text)


def _words_in(asset: Asset) -> str:
    """All that a reader finds in a chart or a program. A picture cannot be read."""
    if not asset.chart:
        return "" if asset.is_picture else asset.text
    chart = asset.chart.translated()
    return "\n".join([*chart.words, *chart.labels, *(point.printed for point in chart.points)])


def _cut(post: Post, spans: list[Span], span: Span) -> None:
    if any(span is other for other in post.afterword_spans):
        cut_span(post.afterword_spans, span)
        post.afterword = text_of(post.afterword_spans)
    else:
        cut_span(spans, span)
