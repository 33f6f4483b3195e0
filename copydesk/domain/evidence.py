"""Sources, the receipts that quote them, and the findings that rest on those receipts."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from pydantic import BaseModel, Field, computed_field

from copydesk.domain.text import digest, one_line
from copydesk.markdown import Block, parse_blocks, plain_text, walk

# Something read, the result of a program, the author's own word, or what a picture is said to show.
SourceKind = Literal["document", "run", "author", "picture"]
TOLD = "conversation"  # the `location` of the source that holds what the author told the Host

OWN_ID = re.compile(r"\{: ?#([\w:.-]+) ?\}$|\{#([\w:.-]+)\}$")  # ## Title {#id}

ARXIV = "https://arxiv.org/abs/"
DOI = "https://doi.org/"
# For GitLab, GitHub and Forgejo: the address of a file, the query that shows a document's lines, and a range of lines.
FILE_AT_A_REVISION = r"/(?P<revision>[^/?#]+)/(?P<path>[^?#]+)"
FORGES = [
    (re.compile(rf"(?P<home>https?://[^?#]+?)/-/blob{FILE_AT_A_REVISION}"), "plain=1", "L{}-{}"),
    (re.compile(rf"(?P<home>https?://[^/]+/[^/]+/[^/]+)/blob{FILE_AT_A_REVISION}"), "plain=1", "L{}-L{}"),
    (re.compile(rf"(?P<home>https?://[^?#]+?)/blob(?=/[0-9a-f]{{40}}){FILE_AT_A_REVISION}"), "plain=1", "L{}-L{}"),
    (
        re.compile(rf"(?P<home>https?://[^/]+/[^/]+/[^/]+)/src/(?:commit|branch|tag){FILE_AT_A_REVISION}"),
        "display=source",
        "L{}-L{}",
    ),
]
RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".org", ".csv", ".tsv", ".rmd", ".qmd")

# Link targets and markup cost tokens and say nothing.
MARKUP = re.compile(r"(?<!\s)\s*+<https?://[^>]*>|(?<=\])\([^\s)]+\)| ?\[#\w+\]_|(?<=`)__?(?![\w`])|:[a-z:]+:(?=`)|`")
BOLD = re.compile(r"(?<![A-Za-z\d)\]])\*\*([^\s*][^*]*+(?:\*[^*]++)*+)(?<![\s(])\*\*")  # not 2**10, nor f(**options)
HEADING = re.compile(r"^#+ (.*)|^(.+)\n[=\-~^'*]{4,}$", re.M)


class Heading(NamedTuple):
    """A heading, or a definition in code. One without a title only ends the section before it."""

    start: int
    title: str
    anchor: str = ""  # its id on the published page
    level: int = 0  # 1 is the highest, and 0 is unknown


class Work(BaseModel):
    """What a source is called in references."""

    title: str
    author: str = ""
    date: str = ""


class ForgeFile(NamedTuple):
    """A file as a forge such as GitHub shows it."""

    home: str  # the repository's address
    revision: str
    path: str
    lines_view: str  # the address at which its lines are numbered
    range_form: str  # how the forge writes a range of lines

    @property
    def project(self) -> str:
        return self.home.rpartition("/")[2]

    def link_to(self, first: int, last: int) -> str:
        fragment = f"L{first}" if first == last else self.range_form.format(first, last)
        return f"{self.lines_view}#{fragment}"


class Source(BaseModel):
    """A text that a post can cite. Receipts point into it by offset."""

    id: str
    kind: SourceKind = "document"
    title: str
    location: str  # where it was read: may be a local path, so it is never published
    url: str | None = None  # where readers can find it
    commit: str = ""  # of its git repository, if the file was the same as at that commit
    is_named: bool = False  # the author gave its URL, so its host may be private
    is_code: bool = False  # a program or a data file, whose signs are no markup
    encoding: str = "utf-8"  # what its file was read as
    author: str = ""
    date: str = ""  # as the source prints it
    work: Work | None = None  # as a model named it from its opening. The prompts keep `title`, so they stay cached
    pages: list[int] = []  # the offset at which each page starts
    headings: list[Heading] = Field([], repr=False)  # in order; in code, its definitions
    lines: list[tuple[int, int]] = Field([], repr=False)  # (offset, line of the file): at the start, and after each cut
    text: str = Field("", exclude=True, repr=False)  # kept in `text_file`

    @classmethod
    def of(
        cls,
        text: str,
        title: str,
        location: str,
        url: str | None = None,
        pages: list[int] | None = None,
        headings: Sequence[Heading] | None = None,
        kind: SourceKind = "document",
    ) -> "Source":
        """Makes a source whose id comes from its words, so the same document given twice is one source.

        Unless its `headings` are given, the text is taken for Markdown.
        """
        if headings is None:
            headings = markdown_headings(heading_blocks(text))
        return cls(
            id=digest(one_line(text))[:8],
            kind=kind,
            title=one_line(title)[:200],
            location=location,
            url=url,
            pages=pages or [],
            headings=list(headings),
            text=text,
        )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text_file(self) -> str:
        return f"sources/{self.id}.txt"

    @property
    def is_citable(self) -> bool:
        """Whether a post may send its readers here. They cannot open the author's notes, or a run with no name."""
        return self.kind == "document" or self.work is not None

    def heading_at(self, offset: int) -> str:
        """The heading that `offset` stands under, if there is one."""
        return self._section_at(offset).title

    def link_to(self, receipt: "Receipt") -> str | None:
        """The public address of the spot that `receipt` quotes."""
        if not (self.url and self.url.lower().startswith(("http://", "https://"))):
            return None
        return address_of(self.url, receipt.page, self.lines_of(receipt), self._section_at(receipt.start).anchor)

    def lines_of(self, receipt: "Receipt") -> tuple[int, int] | None:
        """The first and the last line of the original file that hold the quote, if the file has lines."""
        if not receipt.line:
            return None
        return receipt.line, max(receipt.line, self._line_at(receipt.end - 1) or 0)

    def is_at(self, address: str) -> bool:
        """Whether a path or link, without its fragment, leads here. Any link that `link_to` makes does."""
        if address == self.location:
            return True
        if not self.url:
            return False
        spots = [self.url, address_of(self.url, 1, None, ""), address_of(self.url, None, (1, 1), "")]
        return address in [spot.partition("#")[0] for spot in spots]

    def receipt(self, start: int, end: int) -> "Receipt":
        page = bisect_right(self.pages, start) or None
        quote = self.text[start:end]
        return Receipt(source=self.id, quote=quote, start=start, end=end, page=page, line=self._line_at(start))

    def _section_at(self, offset: int) -> Heading:
        above = bisect_right(self.headings, offset, key=lambda heading: heading.start)
        return self.headings[above - 1] if above else Heading(0, "")

    def _line_at(self, offset: int) -> int | None:
        known = bisect_right(self.lines, offset, key=lambda mark: mark[0])
        if not known:
            return None
        start, line = self.lines[known - 1]
        ends = _line_ends(id(self.text), self.text)
        return line + bisect_left(ends, offset) - bisect_left(ends, start)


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

    def overlaps(self, other: "Receipt") -> bool:
        return self.source == other.source and self.start < other.end and other.start < self.end


class Skipped(BaseModel):
    """A path or URL that could not be read."""

    location: str
    reason: str


class Fact(BaseModel):
    """One finding of the research, with the receipts for it."""

    id: str = ""  # the key that the Writer cites, such as F3
    text: str
    receipts: list[Receipt] = []
    stakes: str = ""  # how often a reader meets it, and what it costs them
    remedy: str = ""
    is_discovery: bool = False  # no document says it
    is_against_thesis: bool = False  # it tells against the author's notes or topic


class Findings(BaseModel):
    """All that the research found."""

    facts: list[Fact]
    conflicts: list[str] = []  # what is outdated, or where sources disagree
    risks: list[str] = []
    open_questions: list[str] = []
    disputed: list[str] = []  # the sub-questions of a report on which sources disagree
    dropped: list[str] = []  # facts that the author struck out
    share_read: float | None = None  # of the sources' text, from 0 to 1


def forge_file(url: str | None) -> ForgeFile | None:
    """The parts of an address, if it is that of a file on a forge."""
    for pattern, as_lines, range_form in FORGES:
        found = pattern.match(url or "")
        if found:
            query = f"?{as_lines}" if found["path"].lower().endswith(RENDERED) else ""
            return ForgeFile(found["home"], found["revision"], unquote(found["path"]), found[0] + query, range_form)
    return None


def address_of(url: str, page: int | None, lines: tuple[int, int] | None, anchor: str) -> str:
    """The address of a spot in the document at `url`: its lines on a forge, or else its page or its section."""
    document, _, fragment = url.partition("#")
    if fragment.startswith(("/", "!")) or url.startswith(DOI):  # an app's route, or a page about the paper
        return url
    file = forge_file(url)
    if file and lines:
        return file.link_to(*lines)
    if page:
        return f"{document.replace(ARXIV, 'https://arxiv.org/pdf/')}#page={page}"
    return f"{document}#{quote(anchor, safe='%')}" if anchor else document


def heading_blocks(markdown: str) -> list[Block]:
    return [block for block in walk(parse_blocks(markdown, front_matter=False)) if block.kind == "heading"]


def markdown_headings(blocks: Iterable[Block]) -> list[Heading]:
    """The headings, with the anchors that GitHub, Hugo and Docusaurus give them."""
    headings = []
    seen: Counter[str] = Counter()
    for block in blocks:
        own_id = OWN_ID.search(block.content)
        title = plain_text(block.content[: own_id.start()] if own_id else block.content)
        slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1
        if own_id:
            anchor = own_id[1] or own_id[2]
        headings.append(Heading(block.start, title, anchor, block.level))
    return headings


@lru_cache(32)
def _line_ends(identity: int, text: str) -> list[int]:
    """The offset of each line end. `identity` spares the cache from comparing two long, equal texts at each call."""
    return [found.start() for found in re.finditer("\n", text)]


@lru_cache(20_000)
def _prose(quote: str) -> str:
    text = re.sub(r":(pep|rfc):`", lambda role: f"{role[1].upper()} `", quote)
    return one_line(MARKUP.sub("", BOLD.sub(r"\1", HEADING.sub(r"\1\2:", text))))
