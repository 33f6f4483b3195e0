"""Reads plain text, reStructuredText (which includes PEPs) and AsciiDoc."""

import re
import unicodedata
from collections.abc import Iterator
from email.parser import HeaderParser

from copydesk.domain.evidence import Heading
from copydesk.markdown import Splice
from copydesk.sources.formats.document import WHOLE_FILE, Document, gap, spliced

UNDERLINED = re.compile(
    r"(?:\A|(?<=\A\n)|(?<=\n\n))(?P<overline>[=\-~^'\"*#+`]{3,}+\n *+)?"
    r"(?P<title>\S.*+)\n(?P<underline>(?P<mark>[=\-~^'\"*#+`])(?P=mark){2,}+)[ \t]*+$",
    re.M,
)
ROLE = re.compile(r":([a-z:]++)`([^`<]*+)(?:<[^`]*+)?`")  # :pep:`703`, or :ref:`words <label>`
FIELD = re.compile(r"^:(authors?|date): +(.+)", re.M | re.I)
MAIL_ADDRESS = re.compile(r" ?<[^<>]*>")
TOP = 2000  # characters in which a document describes itself

LINE = re.compile(r"^.+", re.M)
# The line that opens or closes a listing, a literal block, a comment or raw output.
ASCIIDOC_DELIMITER = re.compile(r"(-{4,}|\.{4,}|/{4,}|\+{4,})\s*$|```")
ASCIIDOC_HEADING = re.compile(r"={1,6} +(\S.*)")
ASCIIDOC_ATTRIBUTE = re.compile(r"^:(author|revdate): +(.+)", re.M)
ASCIIDOC_AUTHOR_LINE = re.compile(r"\A\s*= .+\n(?P<author>\w[^<\n]*).*(?:\nv?[\d.]+, (?P<revdate>[^:\n]+))?")
ASCIIDOC_STRUCK = re.compile(r"\[\.?line-through\](#{1,2})[^#]*+\1")


def read_plain(text: str) -> Document:
    headings = _underlined_headings(text)
    header = HeaderParser().parsestr(text[:TOP].lstrip())
    fields = {name.lower().removesuffix("s"): value for name, value in FIELD.findall(text[:TOP])}
    title, url = header.get("Title", ""), None
    if title:
        fields = {"author": header.get("Author", ""), "date": header.get("Created") or header.get("Date", "")}
    number = header.get("PEP", "").strip()
    if title and number:
        title = f"PEP {number}: {title}"
        url = _pep_url(number) if "Status" in header else None
    if not title and headings and headings[0].start < TOP / 2:
        title = headings[0].title
    return Document(
        text,
        title.replace("``", ""),
        url,
        author=MAIL_ADDRESS.sub("", fields.get("author", "")),
        date=fields.get("date", ""),
        headings=headings,
        lines=WHOLE_FILE,
    )


def read_asciidoc(text: str) -> Document:
    document = spliced(text, _asciidoc_comments_and_struck_words(text))
    headings = []
    for line, block in _asciidoc_lines(document.text):
        heading = ASCIIDOC_HEADING.match(line[0])
        if heading and not block:
            headings.append(Heading(line.start(), heading[1].strip()))
    header = document.text.partition("\n\n")[0]
    by_position = ASCIIDOC_AUTHOR_LINE.match(header)
    fields = (by_position.groupdict("") if by_position else {}) | dict(ASCIIDOC_ATTRIBUTE.findall(header))
    return document._replace(
        title=headings[0].title if headings else "",
        author=fields.get("author", ""),
        date=fields.get("revdate", ""),
        headings=headings,
    )


def _pep_url(number: str) -> str | None:
    is_assigned = number.isdecimal() and int(number) < 9999  # a draft is 9999 until it has a number
    return f"https://peps.python.org/pep-{int(number):04}/" if is_assigned else None


def _underlined_headings(text: str) -> list[Heading]:
    headings = []
    taken = set()
    levels: dict[str, int] = {}  # each new kind of underline is one level lower
    for found in UNDERLINED.finditer(text):
        title = ROLE.sub(_role_words, found["title"][:200]).replace("`", "").strip()
        is_fence = found["mark"] in "`~" and len(found["underline"]) == 3
        is_comment = title.startswith(("#", "//", ";"))  # as in a Makefile
        if is_fence or is_comment or not any(map(str.isalnum, title)):
            continue
        anchor = _anchor(title)
        level = levels.setdefault(found["mark"], len(levels) + 1)
        headings.append(Heading(found.start(), title, "" if anchor in taken else anchor, level))
        taken.add(anchor)
    return headings


def _role_words(role: re.Match[str]) -> str:
    name, words = role[1].rstrip(":"), role[2].strip()
    return f"{name.upper()} {words}" if name in ("pep", "rfc") and words.isdigit() else words


def _anchor(title: str) -> str:
    """The id that Docutils gives the first section of this title."""
    letters = unicodedata.normalize("NFKD", title.lower()).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters)).lstrip("-0123456789")


def _asciidoc_lines(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each line that is not empty, with the delimiter of the verbatim block that it is part of, if any."""
    opened = ""
    for line in LINE.finditer(text):
        found = ASCIIDOC_DELIMITER.match(line[0])
        delimiter = found[0].strip() if found else ""
        yield line, opened or delimiter
        opened = "" if delimiter == opened else opened or delimiter


def _asciidoc_comments_and_struck_words(text: str) -> Iterator[Splice]:
    for line, block in _asciidoc_lines(text):
        if (block or line[0]).startswith("//"):
            yield Splice(line.start(), min(line.end() + 1, len(text)))
        elif not block:
            yield from (gap(text, *struck.span()) for struck in ASCIIDOC_STRUCK.finditer(text, *line.span()))
