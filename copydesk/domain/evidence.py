"""Sources, the exact places in them, and the facts drawn from those places."""

import re
from functools import lru_cache

from pydantic import BaseModel, Field, computed_field

from copydesk.domain.text import digest, one_line

# Link targets and markup cost tokens and say nothing.
MARKUP = re.compile(r"\s*<https?://[^>]*>|(?<=\])\([^\s)]+\)| ?\[#\w+\]_|(?<=`)__?|:[a-z:]+:(?=`)|\*\*|`")
HEADING = re.compile(r"^#+ (.*)|^(.+)\n[=\-~^'*]{4,}$", re.M)


class Source(BaseModel):
    id: str
    title: str
    location: str  # where it was read: may be a local path, so it is never published
    url: str | None = None  # where readers can find it
    author: str = ""
    date: str = ""  # as the source prints it
    pages: list[int] = []  # the offset at which each page starts
    text: str = Field("", exclude=True, repr=False)  # kept in `text_file`

    @classmethod
    def of(
        cls, text: str, title: str, location: str, url: str | None = None, pages: list[int] | None = None
    ) -> "Source":
        """The id comes from the words, so the same document given twice is one source."""
        words = digest(one_line(text))[:8]
        return cls(id=words, title=one_line(title)[:200], location=location, url=url, pages=pages or [], text=text)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text_file(self) -> str:
        return f"sources/{self.id}.txt"

    def heading_at(self, offset: int) -> str:
        """The heading that `offset` stands under, if there is one."""
        above = [found for found in HEADING.finditer(self.text) if found.start() <= offset]
        return one_line(above[-1][1] or above[-1][2] or "") if above else ""

    def link_to(self, receipt: "Receipt") -> str | None:
        """The public address of the spot that `receipt` quotes."""
        if self.url and receipt.page:
            return f"{self.url}#page={receipt.page}"
        return self.url

    def receipt(self, start: int, end: int) -> "Receipt":
        page = sum(offset <= start for offset in self.pages) or None
        return Receipt(source=self.id, quote=self.text[start:end], start=start, end=end, page=page)


class Skipped(BaseModel):
    location: str
    reason: str


class Receipt(BaseModel, frozen=True):
    """Characters `start:end` of a source. Only `Source.receipt` makes one, so the quote is always verbatim."""

    source: str
    quote: str
    start: int
    end: int
    page: int | None = None
    line: int | None = None  # of the original file

    @property
    def prose(self) -> str:
        """The quote as a model reads it."""
        return _prose(self.quote)


@lru_cache(20_000)
def _prose(quote: str) -> str:
    text = re.sub(r":(pep|rfc):`", lambda role: f"{role[1].upper()} `", quote)
    return one_line(MARKUP.sub("", HEADING.sub(r"\1\2:", text)))


class Fact(BaseModel):
    id: str = ""  # the key that the Writer cites, such as F3
    text: str
    receipts: list[Receipt] = []


class Research(BaseModel):
    facts: list[Fact]
    risks: list[str] = []
    open_questions: list[str] = []
    disputed: list[str] = []  # the sub-questions of a report on which sources disagree
