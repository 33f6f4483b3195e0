"""Keeps verdicts, and the author's words, through a rewrite."""

from copydesk.domain.post import Section, Span
from copydesk.domain.text import one_line, similarity


def closest(span: Span, others: list[Span], least: float = 0.5) -> Span | None:
    best = max(others, key=lambda other: similarity(other.text, span.text), default=None)
    return best if best and similarity(best.text, span.text) > least else None


def carry_over(old: Section, new: Section) -> Section:
    """`new` with the verdicts of the sentences that stayed, and with every span that the author pinned."""
    known = {span.text if span.literal else one_line(span.text): span for span in old.spans}
    for at, span in enumerate(new.spans):
        if same := known.get(span.text if span.literal else one_line(span.text)):
            new.spans[at] = same.model_copy(update={"lead": span.lead})
    for at, span in enumerate(old.spans):
        is_kept = one_line(span.text) in (one_line(new.text) if span.literal else [one_line(s.text) for s in new.spans])
        if is_kept or not span.pinned:
            continue
        rewritten = closest(span, [s for s in new.spans if not s.pinned and s.literal == span.literal])
        if rewritten:
            new.spans = [span.model_copy(update={"lead": s.lead}) if s is rewritten else s for s in new.spans]
        else:
            new.add(span, near=round(at / len(old.spans) * len(new.spans)))
    return new
