"""Gives a post other headings, or its sections another order. The blocks move whole, and no word in them changes."""

from collections.abc import Collection
from typing import NamedTuple

from copydesk.domain.headings import OWN_ID
from copydesk.domain.post import Post
from copydesk.domain.section import Section
from copydesk.domain.span_blocks import SpanBlock, open_block

USED_ELSEWHERE = ("footnote", "definition")


class Part(NamedTuple):
    """A section of the new post. It runs from its start to the next part's."""

    start: str  # a section's number, a block's label, or empty for a section that is still to be written
    heading: str  # empty to keep the one that it has


def rearranged(post: Post, parts: list[Part], removed: Collection[int]) -> Post:
    """A section that starts no part, and is not `removed`, joins the text above it.

    Raises ValueError, with the reason, if the parts do not fit the post.
    """
    result = post.model_copy(deep=True)
    new_sections = [_empty_section(part, result) for part in parts]
    starts = {_label_of(part.start): new for part, new in zip(parts, new_sections, strict=True) if part.start}
    if len(starts) < sum(bool(part.start) for part in parts):
        raise ValueError("two sections start at one place")

    opening = current = result.sections[0].model_copy(update={"spans": []})
    for number, section in enumerate(result.sections):
        if number in removed:
            for block in section.blocks:
                if block.kind in USED_ELSEWHERE:
                    _append(current, block, is_moved=True)
            continue
        current = starts.pop(f"{number}.1", current)
        for place, block in enumerate(section.blocks, 1):
            current = starts.pop(f"{number}.{place}", current)
            _append(current, block, is_moved=place == 1 or not current.spans)
    if starts:
        raise ValueError(f"there is no block {', '.join(starts)} to start at, or its section is removed")
    result.sections = [opening, *new_sections]
    return result


def _label_of(start: str) -> str:
    return start if "." in start else f"{start}.1"


def _empty_section(part: Part, post: Post) -> Section:
    """One that starts where an old one did is that section still, with its plan and its heading's layout."""
    section = Section()
    for number, old in enumerate(post.sections):
        if number and _label_of(part.start) == f"{number}.1":
            section = old.model_copy(update={"spans": []})
    section.heading = _renamed(section.heading, part.heading) if part.heading else section.heading
    if not section.heading:
        raise ValueError("a new section needs a heading")
    return section


def _renamed(old: str, new: str) -> str:
    """Links lead to a heading's `{#id}`, so it stays."""
    own_id = OWN_ID.search(old)
    return f"{new} {own_id[0]}" if own_id and not OWN_ID.search(new) else new


def _append(section: Section, block: SpanBlock, is_moved: bool) -> None:
    at = len(section.spans)
    section.spans += block.spans
    if is_moved:
        open_block(section.spans, at)
