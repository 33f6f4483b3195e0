"""Replaces exact text in a post, as the author ordered. Pins guard against the team, so they are no obstacle here."""

import re

from copydesk.domain.errors import BadInput
from copydesk.domain.off_record import pattern_of
from copydesk.domain.post import Post, Span, SpanBlock, without_accept_mark
from copydesk.drafts.alignment import closest, wording
from copydesk.drafts.parsing import parse_spans
from copydesk.drafts.patches import digest_of


def replace_text(post: Post, old: str, new: str, everywhere: bool, keep_vouching: bool) -> dict[str, str]:
    """Returns the new digest of each block that it changed, by the old one.

    With `keep_vouching`, the author still vouches for a sentence that it changes.
    """
    pattern = pattern_of([old])
    texts = [post.title, *(section.heading for section in post.sections)]
    texts += [block.text for section in post.sections for block in section.blocks]
    count = sum(len(pattern.findall(text)) for text in texts)
    if not count:
        raise BadInput(f"No block or heading of the post has “{old[:80]}”.")
    if count > 1 and not everywhere:
        raise BadInput(f"The post has “{old[:80]}” {count} times. Give more of the text, or replace it everywhere.")

    def replaced(text: str) -> str:
        return pattern.sub(lambda _: new, text)

    post.title = _one_heading(post.title, replaced(post.title))
    digests = {}
    for section in post.sections:
        section.heading = _one_heading(section.heading, replaced(section.heading))
        for block in reversed(section.blocks):
            if pattern.search(block.text):
                spans = _spans_of(replaced(block.text), block, keep_vouching)
                digests[digest_of(block)] = digest_of(SpanBlock(block.kind, spans)) if spans else ""
                section.patch(block, spans)
    return digests


def is_same_but_for_figures(one: str, other: str) -> bool:
    return re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other)


def _one_heading(old: str, new: str) -> str:
    if new != old and (not new.strip() or "\n" in new):
        raise BadInput("A heading must stay one line of text. The outliner removes sections.")
    return new


def _spans_of(text: str, old: SpanBlock, keep_vouching: bool) -> list[Span]:
    """A sentence that stays keeps its verdict. A reworded one keeps its pin, and is checked again."""
    known = {wording(span): span for span in old.spans}
    spans: list[Span] = []
    for span in parse_spans(text) if without_accept_mark(text).strip() else []:
        parent = closest(span, old.spans)
        if wording(span) in known:
            span = known[wording(span)].model_copy(update={"lead": span.lead})
        elif parent:
            changes = {"lead": span.lead, "literal": span.literal, "pinned": parent.pinned}
            span = parent.reworded(span.text).model_copy(update=changes)
            if keep_vouching and parent.is_vouched:
                span.vouch()
        else:
            span.text = without_accept_mark(span.text)
        if not spans:
            span.lead = span.lead if span.lead.strip() or span.literal else ""
        if span.text:
            spans.append(span)
    return spans
