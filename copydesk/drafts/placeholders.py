"""Hides the author's markup and line breaks while a model rewords the text, and puts them back afterwards."""

import re
from difflib import SequenceMatcher

from copydesk.drafts.answers import MARKS
from copydesk.markdown import Inline, Splice, find_inlines, splice
from copydesk.markdown.splice import in_order

PLACEHOLDER = re.compile(r"⟦\d+⟧")
MARK_OR_PLACEHOLDER = re.compile(f"{MARKS}|{PLACEHOLDER.pattern}")
MARKUP = ("footnote", "html", "comment", "shortcode")

GAP = re.compile(r"(\s*\n[\s>]*|\s+)")  # between two words, with the marks of a quotation's next line


class Placeholders:
    """Swaps markup for placeholders such as ⟦1⟧, which a model copies more safely, and swaps it back."""

    def __init__(self) -> None:
        self.hidden: dict[str, str] = {}  # by placeholder

    def hide(self, text: str) -> str:
        changes: list[Splice] = []
        for start, end, _ in in_order(markup_in(text)):
            if not changes or start >= changes[-1].end:
                changes.append(Splice(start, end, self.add(text[start:end])))
        return splice(text, changes)

    def add(self, markup: str) -> str:
        placeholder = f"⟦{len(self.hidden) + 1}⟧"
        self.hidden[placeholder] = markup
        return placeholder

    def restore(self, text: str) -> str:
        """Puts the markup back. A placeholder that the model made up is removed."""
        return PLACEHOLDER.sub(lambda placeholder: self.hidden.get(placeholder[0], ""), text)


def missing_placeholders(hidden: str, answer: str) -> list[str]:
    return [placeholder for placeholder in PLACEHOLDER.findall(hidden) if placeholder not in answer]


def _appended(text: str, placeholders: list[str]) -> str:
    """Adds `placeholders` at the end of `text`, which in a table's row is inside the last cell."""
    words = text[:-1].rstrip() if text.endswith("|") else text
    return words + "".join(placeholders) + text[len(words) :]


def with_placeholders_back(hidden: str, answer: str, lost: list[str]) -> str:
    """Adds the `lost` placeholders to `answer`.

    One that opened `hidden` opens the answer too, so that a pair of tags still holds the words.
    """
    leading = [placeholder for placeholder in lost if hidden.startswith(placeholder)]
    trailing = [placeholder for placeholder in lost if placeholder not in leading]
    return _appended("".join(leading) + answer, trailing)


def markup_in(text: str) -> list[Splice]:
    """Where the text has footnote marks, tags and the like, which a model has no reason to change."""
    inlines = list(find_inlines(text))
    found = [Splice(inline.start, inline.end) for inline in inlines if _is_markup(inline)]
    verbatim = [inline for inline in inlines if inline.kind in ("code", "maths", "url")]
    for mark in MARK_OR_PLACEHOLDER.finditer(text):
        is_verbatim = any(inline.start <= mark.start() < inline.end for inline in verbatim)
        if not is_verbatim or PLACEHOLDER.fullmatch(mark[0]):
            found.append(Splice(*mark.span()))
    return found


def _is_markup(inline: Inline) -> bool:
    return inline.kind in MARKUP or (inline.kind == "maths" and "<" in inline.text)


def unwrapped(text: str) -> str:
    return GAP.sub(" ", text)


def wrapped_like(old: str, new: str) -> str:
    """`new`, where each word that `old` has too keeps the gap before it."""
    pieces = GAP.split(old)
    old_words, old_gaps = pieces[::2], ["", *pieces[1::2]]
    words = new.split()
    gaps = [" "] * len(words)
    for _, start, end, new_start, new_end in SequenceMatcher(None, old_words, words).get_opcodes():
        for at, new_at in zip(range(start, end), range(new_start, new_end), strict=False):
            gaps[new_at] = old_gaps[at] or " "
    return "".join(gap + word for gap, word in zip(["", *gaps[1:]], words, strict=False))
