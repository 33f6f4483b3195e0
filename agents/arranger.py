"""Changes the title, headings and sections of the author's own post, as they ask. It writes no prose."""

from collections.abc import Collection
from typing import NamedTuple

from pydantic import BaseModel

from copydesk.agents.role import Role
from copydesk.domain.evidence import OWN_ID
from copydesk.domain.post import Post, Section, SpanBlock, open_block
from copydesk.domain.text import one_line
from copydesk.drafts.patches import labelled
from copydesk.drafts.sanitizing import tags_in
from copydesk.markdown import splice

USED_ELSEWHERE = ("footnote", "definition")

OPENING_OF_A_BLOCK = 120  # characters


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


class Entry(BaseModel):
    start: str | int = ""
    heading: str = ""
    point: str = ""  # of a section that is still to be written


class Layout(BaseModel):
    title: str = ""
    sections: list[Entry]
    remove: list[int] = []


class Arrangement(NamedTuple):
    post: Post
    to_write: dict[int, str]  # the point of each new section, by its number


class Arranger(Role):
    role = "arranger"
    failure = "outline_invalid_schema"

    async def arrange(self, feedback: str, post: Post) -> Arrangement:
        def read(layout: Layout) -> Arrangement:
            parts = [Part(str(entry.start), _heading(entry.heading, post)) for entry in layout.sections]
            result = rearranged(post, parts, layout.remove)
            if layout.title and layout.title != _title_of(post):
                _retitle(result, _heading(layout.title, post))
            entries = enumerate(layout.sections, 1)
            to_write = {n: one_line(entry.point or entry.heading) for n, entry in entries if entry.start == ""}
            if not (result.spans or to_write):
                raise ValueError("it leaves nothing of the post")
            return Arrangement(result, to_write)

        numbers = range(len(post.sections))
        sections = labelled(post, numbers, numbers)
        size = 300 + 30 * len(sections)
        return await self.ask_json(
            Layout, read, size, title=_title_of(post), sections=sections, longest=OPENING_OF_A_BLOCK, said=feedback
        )


def _fields_of(post: Post) -> dict:
    from copydesk.exports.metadata import fields_of  # slow to import, and seldom needed

    return fields_of(post.front_matter) or {}


def _title_of(post: Post) -> str:
    return post.title or str(_fields_of(post).get("title") or "")


def _retitle(post: Post, title: str) -> None:
    """Wherever the author keeps it: in a heading, in the front matter, or in both."""
    from copydesk.exports.metadata import front_matter

    fields = _fields_of(post)
    if "title" in fields and post.title in ("", fields["title"]):  # one that differs is there on purpose
        post.front_matter = front_matter(fields | {"title": title}, post.front_matter).rstrip("\n")
    if post.title or "title" not in fields:
        post.title = title


def _heading(text: str, post: Post) -> str:
    """One that the author wrote stays as typed. A new one brings no live HTML."""
    if text in (post.title, *(section.heading for section in post.sections)):
        return text
    words = one_line(text).lstrip("# ")
    return splice(words, tags_in(words))
