"""Which span of one version of a text is which of another."""

from collections.abc import Iterable

from copydesk.domain.span import Span, without_accept_mark
from copydesk.domain.text import one_line, similarity

ALIKE = 0.5  # the similarity above which one text is a rewording of another


def wording(span: Span) -> str:
    """Equal for two spans that say the same, however a sentence is wrapped. In code, every space counts."""
    return span.text if span.literal else one_line(span.text)


def wording_unvouched(span: Span) -> str:
    return wording(Span(text=without_accept_mark(span.text), literal=span.literal))


def closest(span: Span, others: Iterable[Span], least: float = ALIKE) -> Span | None:
    best = max(others, key=lambda other: similarity(other.text, span.text), default=None)
    return best if best and similarity(best.text, span.text) > least else None
