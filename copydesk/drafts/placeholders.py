"""Hides the author's markup and line breaks while a model rewords the text, and puts them back afterwards."""

import re
from difflib import SequenceMatcher

from copydesk.drafts.answers import MARKS
from copydesk.markdown import Inline, Splice, find_inlines, splice
from copydesk.markdown.splice import in_order

TOKEN = re.compile(r"⟦\d+⟧")
MARK_OR_TOKEN = re.compile(f"{MARKS}|{TOKEN.pattern}")
MARKUP = ("footnote", "html", "comment", "shortcode")

GAP = re.compile(r"(\s*\n[\s>]*|\s+)")  # between two words, with the marks of a quotation's next line


class Placeholders:
    def __init__(self) -> None:
        self.hidden: dict[str, str] = {}  # by token

    def hide(self, text: str) -> str:
        changes: list[Splice] = []
        for start, end, _ in in_order(_markup_in(text)):
            if not changes or start >= changes[-1].end:
                changes.append(Splice(start, end, self.token_for(text[start:end])))
        return splice(text, changes)

    def token_for(self, markup: str) -> str:
        token = f"⟦{len(self.hidden) + 1}⟧"
        self.hidden[token] = markup
        return token

    def show(self, text: str) -> str:
        """A token that the model made up stands for nothing."""
        return TOKEN.sub(lambda token: self.hidden.get(token[0], ""), text)


def missing_placeholders(hidden: str, answer: str) -> list[str]:
    return [token for token in TOKEN.findall(hidden) if token not in answer]


def _with_tokens(text: str, tokens: list[str]) -> str:
    """At the end of `text`, which in a table's row is inside the last cell."""
    words = text[:-1].rstrip() if text.endswith("|") else text
    return words + "".join(tokens) + text[len(words) :]


def with_placeholders_back(hidden: str, answer: str, lost: list[str]) -> str:
    """A token that opened `hidden` opens the answer too, so that a pair of tags still holds the words."""
    leading = [token for token in lost if hidden.startswith(token)]
    trailing = [token for token in lost if token not in leading]
    return _with_tokens("".join(leading) + answer, trailing)


def _markup_in(text: str) -> list[Splice]:
    inlines = list(find_inlines(text))
    found = [Splice(inline.start, inline.end) for inline in inlines if _is_markup(inline)]
    verbatim = [inline for inline in inlines if inline.kind in ("code", "maths", "url")]
    for mark in MARK_OR_TOKEN.finditer(text):
        is_verbatim = any(inline.start <= mark.start() < inline.end for inline in verbatim)
        if not is_verbatim or TOKEN.fullmatch(mark[0]):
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
