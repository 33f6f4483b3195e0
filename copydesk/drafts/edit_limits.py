"""The limits on what the Editor may do to a sentence."""

import re
from functools import partial

from copydesk.domain.figures import missing_figures, missing_names
from copydesk.domain.post import Post, Span
from copydesk.domain.text import similarity
from copydesk.drafts.answers import read_draft
from copydesk.markdown import find_inlines

REPEAT = 0.72  # the similarity at which a sentence says another again
SHORTEST = 20  # characters; below this a likeness is chance

CODE_OR_QUOTED = r"(?P<kept>(`+).+?\2|\"[^\"]*\"|“[^”]*”)"

LINK_OR_CITATION = re.compile(r"https?://[^\s)]+|\[\^?[Fp]?\d+\]|⚠|<!--")


def code_in(text: str) -> list[str]:
    return sorted(inline.text for inline in find_inlines(text) if inline.kind == "code")


def repeats(one: str, other: str) -> bool:
    """Whether two sentences have nearly the same words, and no figure, name or code tells them apart."""
    if similarity(one, other) <= REPEAT:
        return False
    own_code = set(code_in(one)) - set(code_in(other))
    return not (missing_figures(one, other) or missing_names(one, other) or own_code)


def drop_repeats(post: Post, scope: list[int]) -> None:
    """Cuts each sentence in the sections `scope` that another has said already."""
    said = []
    for number, section in enumerate(post.sections):
        if number not in scope:
            said += section.sentences
    for number in scope:
        section = post.sections[number]
        for span in section.sentences:
            is_prose = not span.pinned and not span.text.startswith("|") and len(span.text) > SHORTEST
            if is_prose and len(section.sentences) > 1 and any(repeats(span.text, other.text) for other in said):
                section.cut(span)
            else:
                said.append(span)


def without_stock_phrases(text: str, phrases: dict[str, str]) -> str:
    for phrase, plain in phrases.items():
        if phrase == plain or phrase.lower() not in text.lower():
            continue
        stock = re.escape(phrase)
        if phrase.isascii():
            stock = rf"(?<![A-Za-z]){stock}(?![A-Za-z])"
        pattern = rf"{CODE_OR_QUOTED}|{stock}(?P<space> ?)(?P<next>[A-Za-z]*)"
        text = re.sub(pattern, partial(_replaced, plain), text, flags=re.I)
    return text


def _replaced(plain: str, found: re.Match[str]) -> str:
    if found["kept"]:
        return found[0]
    words = plain + found["space"] + found["next"] if plain else found["next"]
    opens_sentence = found[0][0].isupper()
    if opens_sentence and words.islower():
        return words[:1].upper() + words[1:]
    return words


def objection(span: Span, text: str, post: Post) -> str | None:
    """Why `text` may not replace `span`, or None if it may. Empty text is a cut."""
    if span.pinned:
        return "these are the author's words"
    if not _files_in(span.text) <= _files_in(text):
        return "it loses a picture or an attached program"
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


def _files_in(text: str) -> set[str]:
    inlines = find_inlines(text)
    return {inline.target for inline in inlines if inline.kind == "image" or inline.target.startswith("assets/")}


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
