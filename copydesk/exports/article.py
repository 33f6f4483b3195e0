"""What an export is made from: a post, its sources, and the author's choices for publishing it."""

from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel

from copydesk.citations.references import public
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.domain.text import Lang, one_line

CITATION_FORMS = ("footnotes", "links", "none")

Meta = dict[str, Any]


class Article(BaseModel):
    post: Post
    sources: list[Source]
    lang: Lang
    date: datetime
    slug: str | None = None
    description: str | None = None
    tags: list[str] = []
    canonical_url: str | None = None
    citations: str | None = None  # one of CITATION_FORMS; by default links, but not on an adopted post's own words
    original: bytes | None = None  # the file that an adopted post came from
    original_encoding: str = "utf-8"

    @property
    def public_sources(self) -> list[Source]:
        """The sources, without any address that a reader cannot open."""
        return [source.model_copy(update={"url": public(source.url)}) for source in self.sources]

    @property
    def failures(self) -> list[str]:
        """A line for each sentence and example that still fails."""
        lines = []
        for span in self.post.failing:
            if span.example:
                first_line = one_line(span.example.code.strip().partition("\n")[0])
                lines.append(f"Still failing: the example `{first_line}` ({span.example.reason})")
            else:
                lines.append(f"Still {span.verdict}: {span.plain}")
        return lines


class Exported(NamedTuple):
    text: str
    warnings: list[str]
