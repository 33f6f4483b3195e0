"""A PDF's title, authors, date and address: from its properties, or from a paper's first page where that is sure."""

import re
from itertools import takewhile
from statistics import median

from copydesk.sources.formats.document import byline_in_properties, real_author
from copydesk.sources.formats.pdf.lines import Line

LEFTOVER_TITLE = re.compile(r"^untitled|^microsoft word - |\.(docx?|pdf|tex|dvi|indd|html?)$", re.I)
ARXIV_STAMP = re.compile(r"^arXiv:(\S+v\d+) +\[[\w.-]+\] +(\d\d? \w{3} \d{4})$", re.M)
OWN_DOI = re.compile(r"^(?:doi:? *|https?://(?:dx\.)?doi\.org/)+(10\.\d{4,9}/\S*[^\s.])\.?$", re.I | re.M)
COPYRIGHT = re.compile(r"© ?((?:19|20)\d\d)\b(?! ?[-–,] ?\d)")
CREATED = re.compile(r"D:(\d{4})(\d\d)(\d\d)")
BETWEEN_NAMES = re.compile(r"\band\b|[^\w .'’-]|[\d_¹²³⁰⁴-⁹]")  # commas, and the marks that point to an institution
INSTITUTION = re.compile(r"universit|institut|research|department|college|school|\blab|\binc\b", re.I)


def title_of(properties: dict[str, str], first_page: list[Line]) -> str:
    title = properties["Title"].strip()
    if title and not LEFTOVER_TITLE.search(title):
        return title
    return " ".join(line.text for line in _title_lines(first_page))


def author_of(properties: dict[str, str], first_page: list[Line]) -> str:
    return ", ".join(_byline(first_page)) or byline_in_properties(properties["Author"])


def date_of(properties: dict[str, str], first_page: list[Line]) -> str:
    text = _text(first_page)
    stamp = ARXIV_STAMP.search(text)
    if stamp:
        return stamp[2]
    years = set(COPYRIGHT.findall(text))
    if len(years) == 1:
        return years.pop()
    # Any scanner or printer dates its file. The date counts only if someone has filled in the other properties.
    created = CREATED.match(properties["CreationDate"])
    if created and properties["Title"] and real_author(properties["Author"]):
        return "-".join(created.groups())
    return ""


def url_of(first_page: list[Line]) -> str | None:
    text = _text(first_page)
    stamp = ARXIV_STAMP.search(text)
    if stamp:
        return f"https://arxiv.org/abs/{stamp[1]}"
    dois = set(OWN_DOI.findall(text))
    if len(dois) == 1 and _abstract_at(first_page) is not None:
        return f"https://doi.org/{dois.pop()}"
    return None


def _text(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def _abstract_at(lines: list[Line]) -> int | None:
    """Where the abstract starts, if this is the first page of a paper."""
    for at, line in enumerate(lines):
        if line.text.lower().replace(" ", "").startswith(("abstract", "摘要")):
            return at
    return None


def _title_lines(page: list[Line]) -> list[Line]:
    """A paper seldom has a title in its properties, but sets it larger than all else."""
    lines = [line for line in page[:20] if len(line.text) > 3 and not ARXIV_STAMP.match(line.text)]
    sizes = [line.size for line in lines]
    if not sizes or max(sizes) < 1.2 * median(sizes):
        return []
    from_largest = lines[sizes.index(max(sizes)) :]
    return list(takewhile(lambda line: line.has_size(max(sizes)), from_largest))


def _byline(page: list[Line]) -> list[str]:
    """The names between title and abstract: only if all in their type are names, and mail addresses bear them out."""
    title, abstract = _title_lines(page), _abstract_at(page)
    if not title or abstract is None:
        return []
    lines = page[page.index(title[-1]) + 1 : abstract]
    names = []
    for line in lines:
        if line.has_size(lines[0].size) and line.is_bold == lines[0].is_bold:
            parts = BETWEEN_NAMES.split(",".join(cell.text for cell in line.cells))
            names += [part.strip() for part in parts if part.strip()]
    addresses = " ".join(line.text.lower() for line in page if "@" in line.text)
    borne_out = [name for name in names if _is_in(name, addresses)]
    if all(map(_is_name, names)) and len(borne_out) >= len(names) / 2:
        return names
    return []


def _is_name(text: str) -> bool:
    words = text.split()
    return 2 <= len(words) <= 3 and words[0][0].isupper() and words[-1][0].isupper() and not INSTITUTION.search(text)


def _is_in(name: str, addresses: str) -> bool:
    return any(len(part) > 2 and part in addresses for part in name.lower().split())
