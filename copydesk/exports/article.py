"""What an export is made from: a post, its sources, and the author's choices for publishing it."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from copydesk.citations.references import public
from copydesk.domain.errata import Erratum
from copydesk.domain.evidence import Source
from copydesk.domain.off_record import OffRecord
from copydesk.domain.post import Post
from copydesk.domain.text import Lang, one_line

CITATION_FORMS = ("footnotes", "links", "none")

Meta = dict[str, Any]


class LinkedFile(NamedTuple):
    path: Path
    data: bytes


class Unavailable(Exception):
    """A linked file exists, but may not be exported. The message says why."""


def no_file(address: str, is_authors: bool) -> LinkedFile | None:
    return None


class Article(BaseModel):
    post: Post
    sources: list[Source]
    errata: list[Erratum] = []
    lang: Lang
    date: datetime
    slug: str | None = None
    description: str | None = None
    tags: list[str] = []
    canonical_url: str | None = None
    citations: str | None = None  # one of CITATION_FORMS; by default links, but not on an adopted post's own words
    suggested_description: str = ""  # the team's, for a post whose author gives none
    suggested_tags: list[str] = []
    off_record: OffRecord = OffRecord()
    file: Path | None = None  # where the post, or the post that it translates, was adopted from
    original: bytes | None = None  # what was in that file, unless this is a translation
    original_encoding: str = "utf-8"
    cautions: list[str] = []  # what the run knows that the author should hear again before publishing
    find_file: Callable[[str, bool], LinkedFile | None] = no_file  # by its address, and whether the author typed that

    @property
    def public_sources(self) -> list[Source]:
        """The sources, without any address that a reader cannot open."""
        return [source.model_copy(update={"url": public(source.url)}) for source in self.sources]

    @property
    def failures(self) -> list[str]:
        """A line for each sentence and example that still fails, and for each proved error."""
        lines = []
        for span in self.post.failing:
            if span.example:
                first_line = one_line(span.example.code.strip().partition("\n")[0])
                lines.append(f"Still failing: the example `{first_line}` ({span.example.reason})")
            else:
                lines.append(f"Still {span.verdict}: {span.plain}")
        return lines + [f"Still wrong: {erratum.summary}" for erratum in self.errata if erratum.is_proved]


class Exported(NamedTuple):
    text: str
    warnings: list[str]
    path: Path | None  # where the text goes; None for standard output
    files: dict[Path, bytes]  # what goes with it
