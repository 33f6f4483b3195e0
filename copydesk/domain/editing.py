"""The limits on what the Editor may do, and the changes to a draft that need no model."""

import re

from copydesk.domain.figures import figures_in, missing_figures, missing_names
from copydesk.domain.parse import CODE_SPAN, parse_spans
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.text import similarity

REPEAT = 0.72  # the similarity at which a sentence says another again


def code_in(text: str) -> list[str]:
    return sorted(found[0] for found in re.finditer(CODE_SPAN, text))


def repeats(one: str, other: str) -> bool:
    """Nearly the same words, and no figure, name or code to tell them apart."""
    return similarity(one, other) > REPEAT and not (
        missing_figures(one, other) or missing_names(one, other) or set(code_in(one)) - set(code_in(other))
    )


def objection(span: Span, text: str, post: Post) -> str | None:
    """Why `text` may not replace `span`, or None if it may. Empty text is a cut."""
    if span.pinned:
        return "these are the author's words"
    if not text:
        section = next(s for s in post.sections if any(span is other for other in s.spans))
        is_whole_section = len(section.sentences) == 1
        return "it would empty a section" if is_whole_section else "it would lose a fact" if span.receipts else None
    is_row = span.text.startswith("|")
    parts = parse_spans(text)
    if "\n" in text or text.count("|") != span.text.count("|") or (not is_row and (parts[0].lead or parts[0].literal)):
        return "it changes the structure"
    allowed = " ".join([span.text, *(receipt.prose for receipt in span.nearest if span.fails)])
    if missing_figures(text, allowed) or (not span.fails and missing_figures(span.text, text)):
        return "it changes a figure"
    if not span.fails and code_in(text) != code_in(span.text):
        return "it changes code"
    if any(mark not in span.text for mark in re.findall(r"https?://[^\s)]+|\[\^?F?\d+\]|⚠", text)):
        return "it adds a link or a citation"
    if any(other is not span and repeats(text, other.text) for other in post.sentences):
        return "it repeats another sentence"
    return None


def without_stock_phrases(text: str, phrases: dict[str, str]) -> str:
    def replaced(found: re.Match[str], plain: str) -> str:
        if found["code"] or found["quoted"]:
            return found[0]
        words = (plain + found["space"] * bool(plain)) + found["next"]
        return words[:1].upper() + words[1:] if found[0][0].isupper() and words.islower() else words

    for phrase, plain in phrases.items():
        if phrase != plain and phrase.lower() in text.lower():
            stock = rf"(?<![A-Za-z]){re.escape(phrase)}(?![A-Za-z])" if phrase.isascii() else re.escape(phrase)
            pattern = rf"(?i){CODE_SPAN}|(?P<quoted>\"[^\"]*\"|“[^”]*”)|{stock}(?P<space> ?)(?P<next>[A-Za-z]*)"
            text = re.sub(pattern, lambda found: replaced(found, plain), text)  # noqa: B023
    return text


def drop_repeats(post: Post, scope: list[int]) -> None:
    """Cuts each sentence in the sections `scope` that another has said already."""
    said = [span for number, section in enumerate(post.sections) if number not in scope for span in section.sentences]
    for section in (post.sections[number] for number in scope):
        for span in section.sentences:
            is_prose = not span.pinned and not span.text.startswith("|") and len(span.text) > 20
            if is_prose and len(section.sentences) > 1 and any(repeats(span.text, s.text) for s in said):
                section.cut(span)
            else:
                said.append(span)


def shorten(section: Section, length: int, keep_close: bool = True, keep_figures: bool = False) -> None:
    """Cuts towards `length`: what fails, then what has no figure, from the end. The opening stays."""

    def worth(span: Span) -> int:
        return 0 if span.fails else 2 if figures_in(span.plain, False) else 1

    for span in sorted(section.sentences[-2 if keep_close else -1 : 0 : -1], key=worth):
        if not (span.pinned or (keep_figures and worth(span) == 2)) and section.length - span.length / 2 >= length:
            section.cut(span)
