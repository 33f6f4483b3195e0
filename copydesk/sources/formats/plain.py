"""Plain text and reStructuredText, PEPs among them: all of it, as typed."""

import re
import unicodedata
from email.parser import HeaderParser

from copydesk.domain.evidence import Heading
from copydesk.sources.formats.document import WHOLE_FILE, Document, text_of

UNDERLINED = re.compile(
    r"(?:\A|(?<=\A\n)|(?<=\n\n))(?P<overline>[=\-~^'\"*#+`]{3,}+\n *+)?"
    r"(?P<title>\S.*+)\n(?P<underline>(?P<mark>[=\-~^'\"*#+`])(?P=mark){2,}+)[ \t]*+$",
    re.M,
)
ROLE = re.compile(r":([a-z:]++)`([^`<]*+)(?:<[^`]*+)?`")  # :pep:`703`, or :ref:`words <label>`
FIELD = re.compile(r"^:(authors?|date): +(.+)", re.M | re.I)
MAIL_ADDRESS = re.compile(r" ?<[^<>]*>")
TOP = 2000  # characters in which a document describes itself


def read_plain(data: bytes) -> Document:
    text = text_of(data)
    headings = _headings(text)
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


def _pep_url(number: str) -> str | None:
    is_assigned = number.isdecimal() and int(number) < 9999  # a draft is 9999 until it has a number
    return f"https://peps.python.org/pep-{int(number):04}/" if is_assigned else None


def _headings(text: str) -> list[Heading]:
    headings = []
    taken = set()
    for found in UNDERLINED.finditer(text):
        title = ROLE.sub(_role_words, found["title"][:200]).replace("`", "").strip()
        is_fence = found["mark"] in "`~" and len(found["underline"]) == 3
        is_comment = title.startswith(("#", "//", ";"))  # as in a Makefile
        if is_fence or is_comment or not any(map(str.isalnum, title)):
            continue
        anchor = _anchor(title)
        headings.append(Heading(found.start(), title, "" if anchor in taken else anchor))
        taken.add(anchor)
    return headings


def _role_words(role: re.Match[str]) -> str:
    name, words = role[1].rstrip(":"), role[2].strip()
    return f"{name.upper()} {words}" if name in ("pep", "rfc") and words.isdigit() else words


def _anchor(title: str) -> str:
    """The id that Docutils gives the first section of this title."""
    letters = unicodedata.normalize("NFKD", title.lower()).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters)).lstrip("-0123456789")
