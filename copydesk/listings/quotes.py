"""Finds code or output in the sources, however either is indented or wrapped."""

import re

from copydesk.domain.evidence import Receipt, Source

GAP = re.compile(r"^\s*(?:#|//)?\s*(?:\.\.\.|…)\s*$", re.M)  # a line that stands for lines left out
TELLING = 20  # characters. Shorter text is in most sources by chance, unless it stands on lines of its own


def find_quote(text: str, sources: list[Source]) -> list[Receipt]:
    """A receipt for each stretch between gaps, all from one source and in order. None if `text` is no quote."""
    stretches = [stretch for stretch in GAP.split(text) if stretch.strip()]
    is_telling = len("".join(stretches).strip()) >= TELLING
    patterns = [_pattern(stretch, is_telling) for stretch in stretches]
    for source in sources:
        receipts = _find_in(source, patterns)
        if receipts:
            return receipts
    return []


def _pattern(stretch: str, is_telling: bool) -> re.Pattern[str]:
    words = r"\s+".join(re.escape(word) for word in stretch.split())
    if is_telling and stretch.rstrip()[-1].isalnum():
        return re.compile(rf"(?<!\w)({words})(?![ \t]*\w|\.\d)")  # its last line is not cut short
    if is_telling:
        return re.compile(rf"(?<!\w)({words})")
    return re.compile(rf"(?:^[ \t]*(?:\$ |>>> )?|`)({words})(?:[ \t]*$|`)", re.M)


def _find_in(source: Source, patterns: list[re.Pattern[str]]) -> list[Receipt]:
    receipts = []
    position = 0
    for pattern in patterns:
        found = pattern.search(source.text, position)
        if not found:
            return []
        receipts.append(source.receipt(*found.span(1)))
        position = found.end()
    return receipts
