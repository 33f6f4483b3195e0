"""AsciiDoc: the text as typed, without comments and struck words."""

import re
from collections.abc import Iterator

from copydesk.domain.evidence import Heading
from copydesk.markdown import Splice
from copydesk.sources.formats.cuts import gap, spliced
from copydesk.sources.formats.document import Document, text_of

LINE = re.compile(r"^.+", re.M)
DELIMITER = re.compile(r"(-{4,}|\.{4,}|/{4,}|\+{4,})\s*$|```")  # of a listing, a literal, a comment or raw output
HEADING = re.compile(r"={1,6} +(\S.*)")
ATTRIBUTE = re.compile(r"^:(author|revdate): +(.+)", re.M)
AUTHOR_LINE = re.compile(r"\A\s*= .+\n(?P<author>\w[^<\n]*).*(?:\nv?[\d.]+, (?P<revdate>[^:\n]+))?")
STRUCK = re.compile(r"\[\.?line-through\](#{1,2})[^#]*+\1")


def read_asciidoc(data: bytes) -> Document:
    text = text_of(data)
    document = spliced(text, _unseen(text))
    headings = []
    for line, block in _lines(document.text):
        heading = HEADING.match(line[0])
        if heading and not block:
            headings.append(Heading(line.start(), heading[1].strip()))
    header = document.text.partition("\n\n")[0]
    by_position = AUTHOR_LINE.match(header)
    fields = (by_position.groupdict("") if by_position else {}) | dict(ATTRIBUTE.findall(header))
    return document._replace(
        title=headings[0].title if headings else "",
        author=fields.get("author", ""),
        date=fields.get("revdate", ""),
        headings=headings,
    )


def _lines(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each line that is not empty, with the delimiter of the verbatim block that it is part of, if any."""
    opened = ""
    for line in LINE.finditer(text):
        found = DELIMITER.match(line[0])
        delimiter = found[0].strip() if found else ""
        yield line, opened or delimiter
        opened = "" if delimiter == opened else opened or delimiter


def _unseen(text: str) -> Iterator[Splice]:
    for line, block in _lines(text):
        if (block or line[0]).startswith("//"):
            yield Splice(line.start(), min(line.end() + 1, len(text)))
        elif not block:
            yield from (gap(text, *struck.span()) for struck in STRUCK.finditer(text, *line.span()))
