"""Emphasis in Chinese. CommonMark ignores stars that have a letter outside them and punctuation inside."""

import re
import unicodedata

from copydesk.domain.text import HAN
from copydesk.exports.body import Body
from copydesk.exports.inert import code_offsets
from copydesk.markdown import Splice

ZERO_WIDTH_SPACE = "\u200b"
STARRED = re.compile(r"(?<![*\\])(\*{1,3})(?P<words>[^\s*](?:[^*\n]*[^\s*])?)\1(?!\*)")


def emphasis_changes(body: Body) -> list[Splice]:
    """A zero-width space just inside such stars, which is neither a space nor punctuation to a parser."""
    code = code_offsets(body.blocks)
    changes = []
    for found in STARRED.finditer(body.text):
        if found.start() in code or not HAN.search(body.text, max(found.start() - 1, 0), found.end() + 1):
            continue
        start, end = found.span("words")
        before = body.text[max(found.start() - 1, 0) : found.start()]
        after = body.text[found.end() : found.end() + 1]
        if before.isalnum() and _is_punctuation(body.text[start]):
            changes.append(Splice(start, start, ZERO_WIDTH_SPACE))
        if after.isalnum() and _is_punctuation(body.text[end - 1]):
            changes.append(Splice(end, end, ZERO_WIDTH_SPACE))
    return changes


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith(("P", "S"))
