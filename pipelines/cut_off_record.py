"""Takes out of a post whatever the author has put off the record."""

from copydesk.domain.evidence import Source
from copydesk.domain.off_record import WITHHELD, OffRecord
from copydesk.domain.post import Post, Span, cut_span, text_of
from copydesk.state.state import State


def cut_off_record(state: State, even_pinned: bool = False) -> list[str]:
    """Takes what is off the record out of the post and its references. Returns the sentences that it cut.

    The author's own sentences stay unless `even_pinned`. They are open points then, and no export takes them.
    """
    off_record, post = state.conversation.off_record, state.draft
    if not off_record.words:
        return []
    for source in state.sources or []:
        _hide_name(source, off_record)
    if not post:
        return []

    if even_pinned or not post.title_pinned:
        post.title = off_record.hidden(post.title)
    cut = []
    for section in post.all_sections:
        if even_pinned or not (section.heading_pinned or post.adopted):
            section.heading = off_record.hidden(section.heading)
        for span in list(section.spans):
            is_there = any(span is other for other in section.spans)  # a table goes with its last row
            if is_there and (even_pinned or not span.pinned) and _reveals(span, off_record):
                cut.append(span.plain or span.text)
                _cut(post, section.spans, span)
    return cut


def _reveals(span: Span, off_record: OffRecord) -> bool:
    if span.literal:
        return bool(off_record.found_in(span.text))
    return WITHHELD in span.text or bool(off_record.found_in(span.text)) or off_record.is_revealed_by(span.plain)


def _cut(post: Post, spans: list[Span], span: Span) -> None:
    if any(span is other for other in post.afterword_spans):
        cut_span(post.afterword_spans, span)
        post.afterword = text_of(post.afterword_spans)
    else:
        cut_span(spans, span)


def _hide_name(source: Source, off_record: OffRecord) -> None:
    """A reference names its source and links to it, and so could give a secret away."""
    source.title, source.author = off_record.hidden(source.title), off_record.hidden(source.author)
    if source.work:
        source.work.title = off_record.hidden(source.work.title)
        source.work.author = off_record.hidden(source.work.author)
    if off_record.found_in(source.url or ""):
        source.url = None
    for place, heading in enumerate(source.headings):
        if off_record.found_in(f"{heading.title} {heading.anchor}"):
            source.headings[place] = heading._replace(title="", anchor="")
