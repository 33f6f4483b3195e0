"""Names the works that a post cites. A model reads each opening, and code checks its words against that text."""

import re
from typing import NamedTuple

from pydantic import BaseModel

from copydesk.agents.role import Role
from copydesk.citations.works import file_name
from copydesk.domain.evidence import Source, Work
from copydesk.domain.text import one_line

OPENING = 1500  # characters
LONGEST_NAME = 200
BETWEEN_PARTS = re.compile(r"[:：,，;；、|()（）–—]| - | and | & ")  # a model may join parts that stand apart


class Opening(NamedTuple):
    """What the model is shown of a work."""

    declared: Work  # what the file's own metadata says, or the reader of its format guessed
    text: str

    def has(self, name: str) -> bool:
        """Whether each part of `name` stands in the opening or its metadata, letter for letter."""
        shown = _letters(" ".join([self.declared.title, self.declared.author, self.declared.date, self.text]))
        return len(name) <= LONGEST_NAME and all(_letters(part) in shown for part in BETWEEN_PARTS.split(name))


class Entry(BaseModel):
    number: int
    title: str = ""
    author: str = ""
    date: str = ""


class Entries(BaseModel):
    works: list[Entry]


class Bibliographer(Role):
    role = "bibliographer"

    async def name_works(self, sources: list[Source]) -> list[Work]:
        """A work for each source, from one call. Where the model's words are not in the opening, the file's stay."""
        openings = [_opening_of(source) for source in sources]

        def read(answer: Entries) -> list[Work]:
            entries = {entry.number: entry for entry in answer.works}
            numbered = enumerate(zip(sources, openings, strict=True), 1)
            return [_checked(entries.get(number), opening, source) for number, (source, opening) in numbered]

        return await self.ask_json(Entries, read, 100 + 60 * len(sources), openings=openings, trim="openings")


def _opening_of(source: Source) -> Opening:
    return Opening(Work(title=source.title, author=source.author, date=source.date), source.text[:OPENING])


def _checked(entry: Entry | None, opening: Opening, source: Source) -> Work:
    if not entry:
        return opening.declared

    def checked(name: str, declared: str) -> str:
        return one_line(name) if opening.has(one_line(name)) else declared

    title = checked(entry.title, source.title)
    if not _letters(title):
        title = file_name(source)
    return Work(title=title, author=checked(entry.author, source.author), date=checked(entry.date, source.date))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
