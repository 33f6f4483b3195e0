"""Changes the title, headings and sections of the author's own post, as they ask. It writes no prose."""

from typing import NamedTuple

from pydantic import BaseModel

from copydesk.agents.role import Role
from copydesk.domain.post import Post
from copydesk.domain.text import one_line
from copydesk.drafts.arranging import Part, rearranged
from copydesk.drafts.inert import tags_in
from copydesk.drafts.labels import labelled
from copydesk.markdown import splice

OPENING_OF_A_BLOCK = 120  # characters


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
    from copydesk.exports.front_matter import fields_of  # slow to import, and seldom needed

    return fields_of(post.front_matter) or {}


def _title_of(post: Post) -> str:
    return post.title or str(_fields_of(post).get("title") or "")


def _retitle(post: Post, title: str) -> None:
    """Wherever the author keeps it: in a heading, in the front matter, or in both."""
    from copydesk.exports.front_matter import front_matter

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
