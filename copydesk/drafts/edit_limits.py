"""The limits on what the Editor may do to a sentence."""

import re

from copydesk.domain.figures import missing_figures
from copydesk.domain.post import Post
from copydesk.domain.span import Span
from copydesk.drafts.answers import read_draft
from copydesk.drafts.repeats import code_in, repeats

LINK_OR_CITATION = re.compile(r"https?://[^\s)]+|\[\^?[Fp]?\d+\]|⚠|<!--")


def objection(span: Span, text: str, post: Post) -> str | None:
    """Why `text` may not replace `span`, or None if it may. Empty text is a cut."""
    if span.pinned:
        return "these are the author's words"
    if not text:
        return _objection_to_cut(span, post)
    if any(mark not in span.text for mark in LINK_OR_CITATION.findall(text)):
        return "it adds a link or a citation"
    if _changes_structure(span, text):
        return "it changes the structure"
    if _changes_a_figure(span, text):
        return "it changes a figure"
    if not span.fails and code_in(text) != code_in(span.text):
        return "it changes code"
    if any(other is not span and repeats(text, other.text) for other in post.sentences):
        return "it repeats another sentence"
    return None


def replacement(span: Span, text: str) -> list[Span]:
    """`text` as sentences that stand where `span` stood. Like any model's answer, it brings no live HTML."""
    parts = read_draft(text, known=span.text, keep_heading=True)
    if span.text.startswith("|"):
        return [span.reworded("".join(part.lead + part.text for part in parts))]
    spans = [span.reworded(part.text) for part in parts]
    for new, part in zip(spans[1:], parts[1:], strict=True):
        new.lead = part.lead
    return spans


def _objection_to_cut(span: Span, post: Post) -> str | None:
    section = next(section for section in post.sections if any(span is other for other in section.spans))
    if len(section.sentences) == 1:
        return "it would empty a section"
    if span.receipts:
        return "it would lose a fact"
    return None


def _changes_structure(span: Span, text: str) -> bool:
    if "\n" in text or text.count("|") != span.text.count("|"):
        return True
    try:
        parts = read_draft(text, known=span.text, keep_heading=True)
    except ValueError:
        return True
    return not parts or bool(parts[0].lead) or parts[0].literal


def _changes_a_figure(span: Span, text: str) -> bool:
    """A failing sentence may lose a figure, or take one from its evidence."""
    if span.fails:
        return bool(missing_figures(text, " ".join([span.text, *(receipt.prose for receipt in span.nearest)])))
    return bool(missing_figures(text, span.text) or missing_figures(span.text, text))
