"""Puts what the Writer wrote under the plan's headings, which it may have numbered, moved or added to."""

import re

from copydesk.domain.outline import Outline
from copydesk.domain.post import Post
from copydesk.domain.section import Section
from copydesk.drafts.parsing import parse_spans

NUMBER_OR_BUDGET = re.compile(r"^\d+[.、)]\s*(?!\d)|\(about \d+ \S+\)$")


def as_planned(written: Post, outline: Outline, numbers: list[int]) -> list[Section]:
    """The sections `numbers`. Raises ValueError if it cannot be told which is which."""
    opening, *sections = written.sections
    wanted = [number for number in numbers if number]
    found = _numbers_of(sections, outline, wanted)
    is_reworded = len(found) == len(wanted) and all(n in (None, own) for n, own in zip(found, wanted, strict=True))
    if is_reworded:
        found = list(wanted)
    if not set(wanted) <= set(found):
        headings = "; ".join(outline.sections[number - 1].heading for number in wanted)
        raise ValueError(f"it must have exactly these `##` headings: {headings}")

    by_number, above = {0: opening}, opening
    for number, section in zip(found, sections, strict=True):
        if number is None:
            _join(above, section)
        else:
            section.heading = outline.sections[number - 1].heading
            by_number[number] = above = section
    return [by_number[number] for number in numbers]


def _numbers_of(sections: list[Section], outline: Outline, wanted: list[int]) -> list[int | None]:
    """Each section's number in the plan, or None for one that is not in it."""
    others = [number for number in range(1, len(outline.sections) + 1) if number not in wanted]
    unseen = {number: _words(outline.sections[number - 1].heading) for number in wanted + others}
    found: list[int | None] = []
    for section in sections:
        number = next((number for number, words in unseen.items() if words == _words(section.heading)), None)
        if number:
            del unseen[number]
        found.append(number)
    return found


def _words(heading: str) -> str:
    return "".join(filter(str.isalnum, NUMBER_OR_BUDGET.sub("", heading))).casefold()


def _join(above: Section, extra: Section) -> None:
    """It becomes a subsection, or the opening if there is none."""
    if not above.spans:
        above.spans = extra.spans
    elif extra.spans:
        above.insert(above.blocks[-1], parse_spans(f"### {extra.heading}"))
        above.insert(above.blocks[-1], extra.spans)
