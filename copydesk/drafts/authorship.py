"""Tells, in an edited text, the sentences that we know from those that the author has typed."""

from copydesk.domain.post import Post
from copydesk.domain.section import Section
from copydesk.domain.span import Span, without_accept_mark
from copydesk.drafts.likeness import closest, wording, wording_unvouched


class Authorship:
    def __init__(self, stored: Post, written: Post, edited: Post) -> None:
        self.stored = {wording(span): span for span in stored.spans}
        self.written = {wording(span) for span in written.spans}
        self.seen = {wording_unvouched(span) for span in written.spans}
        self.pinned = [span.text for span in stored.spans if span.pinned]
        left = {wording_unvouched(span) for span in edited.spans}
        self.lapsed = [span for span in written.spans if span.is_vouched and wording_unvouched(span) not in left]

    def recognised(self, spans: list[Span], stored: Section, written: Section) -> list[Span]:
        """A span that we know keeps its verdict, however it is wrapped. Any other is the author's."""
        unused = list(stored.spans)
        has_lapsed = any(span is other for span in self.lapsed for other in written.spans)
        result = []
        for span in spans:
            same = next((at for at, other in enumerate(unused) if wording(other) == wording(span)), None)
            known = self.stored.get(wording(span)) if same is None else unused.pop(same)
            if known:
                result.append(known.model_copy(update={"lead": span.lead, "text": span.text}))
            elif wording(span) in self.written:  # from an older text, or one that was cut into spans differently
                result.append(span.model_copy(update={"pinned": any(span.text in own for own in self.pinned)}))
            else:
                result.append(self.typed(span, stored, has_lapsed))
        return result

    def typed(self, span: Span, stored: Section, has_lapsed: bool) -> Span:
        """An accept mark that was left behind on new words vouches for nothing, and goes."""
        if span.is_vouched and wording_unvouched(span) in self.stored:
            own = self.stored[wording_unvouched(span)].model_copy(update={"lead": span.lead, "text": span.text})
        elif span.literal:
            own = span.model_copy()
        else:
            parent = closest(span, stored.sentences) or span
            own = parent.reworded("").model_copy(update={"lead": span.lead, "text": span.text})
        own.pinned = True
        is_left_behind = has_lapsed or closest(span, self.lapsed)
        if own.is_vouched and is_left_behind and wording_unvouched(span) not in self.seen:
            own.text = without_accept_mark(own.text)
        elif own.is_vouched:
            own.vouch()
        return own
