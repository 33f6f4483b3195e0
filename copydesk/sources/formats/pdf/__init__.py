"""Reads a PDF's text, and its title, authors, date and address.

PDFium gives only letters and their places. They are gathered into `words`, then `lines`; `layout` finds the columns,
tables and headings; and `paragraphs` writes the text. A scanned page gets its words from `ocr`.
"""

import re
import threading
import unicodedata
from contextlib import closing
from dataclasses import replace
from itertools import chain, takewhile
from statistics import median
from typing import Any

from copydesk.sources.formats.document import Document, Unreadable, byline_in_properties, real_author
from copydesk.sources.formats.pdf import ocr
from copydesk.sources.formats.pdf.layout import (
    in_reading_order,
    mark_headings,
    outline_of,
    with_tables,
    without_margins,
)
from copydesk.sources.formats.pdf.lines import Line, lines_of, usual_size
from copydesk.sources.formats.pdf.paragraphs import Typesetting, document_of

MAX_PAGES = 2_000
STAMP = 80  # characters; a page number or a watermark over a scan has fewer
PDFIUM = threading.Lock()  # PDFium is not thread-safe

LEFTOVER_TITLE = re.compile(r"^untitled|^microsoft word - |\.(docx?|pdf|tex|dvi|indd|html?)$", re.I)
ARXIV_STAMP = re.compile(r"^arXiv:(\S+v\d+) +\[[\w.-]+\] +(\d\d? \w{3} \d{4})$", re.M)
OWN_DOI = re.compile(r"^(?:doi:? *|https?://(?:dx\.)?doi\.org/)+(10\.\d{4,9}/\S*[^\s.])\.?$", re.I | re.M)
COPYRIGHT = re.compile(r"© ?((?:19|20)\d\d)\b(?! ?[-–,] ?\d)")
CREATED = re.compile(r"D:(\d{4})(\d\d)(\d\d)")
BETWEEN_NAMES = re.compile(r"\band\b|[^\w .'’-]|[\d_¹²³⁰⁴-⁹]")  # commas, and the marks that point to an institution
INSTITUTION = re.compile(r"universit|institut|research|department|college|school|\blab|\binc\b", re.I)


def read_pdf(data: bytes) -> Document:
    with PDFIUM, closing(_opened(data)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise Unreadable(f"too long: {len(pdf):,} pages, and the limit is {MAX_PAGES:,}; split it")
        properties, outline = pdf.get_metadata_dict(), outline_of(pdf)
        pages, scans = _pages(pdf)
    first_page = [replace(line) for line in pages[0]]  # as it was before its rows and headings are marked
    return _laid_out(pages, outline)._replace(
        title=_title(properties, first_page),
        author=_author(properties, first_page),
        date=_date(properties, first_page),
        url=_url(first_page),
        scans=scans,
    )


def _laid_out(pages: list[list[Line]], outline: dict[int, list[tuple[int, str]]]) -> Document:
    body_size = usual_size(chain(*pages))
    if all(line.is_code for line in chain(*pages) if line.has_size(body_size)):  # as from a typewriter
        for line in chain(*pages):
            line.is_code = False
    pages = [with_tables(in_reading_order(page)) for page in without_margins(pages, body_size)]
    mark_headings(pages, outline, body_size)
    lines = list(chain(*pages))
    paragraphs = Typesetting(lines, body_size).paragraphs(lines)
    return document_of(paragraphs, len(pages))


def _opened(data: bytes) -> Any:
    import pypdfium2 as pdfium

    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable("encrypted; save a copy without the password") from None
        raise


def _pages(pdf: Any) -> tuple[list[list[Line]], list[int]]:
    """The lines of each page, and the numbers of the scanned pages that could not be read."""
    from copydesk.sources.formats.pdf.words import words_on  # loading PDFium is slow, and most runs read no PDF

    pages, scans = [], []
    pictures = 0
    for number, page in enumerate(pdf):
        lines = lines_of(words_on(page), number)
        text = "".join(line.text for line in lines)
        if _is_garbled(text) or _is_picture(page, text):
            pictures += 1
            lines = ocr.recognised(page, number) if pictures <= ocr.MAX_PAGES and ocr.is_installed() else []
            if not lines:
                scans.append(number + 1)
        pages.append(lines)
        page.close()
    return pages, scans


def _is_garbled(text: str) -> bool:
    """Whether the page's fonts do not say which characters they draw."""
    unknown = sum(character == "\ufffd" or unicodedata.category(character) == "Co" for character in text)
    return unknown > len(text) / 3


def _is_picture(page: Any, text: str) -> bool:
    """A page without text that is not blank, or a stamp such as a page number over a large image."""
    from pypdfium2 import PdfImage

    if len(text) >= STAMP:
        return False
    if not text:
        return any(True for _ in page.get_objects())
    boxes = [part.get_bounds() for part in page.get_objects() if isinstance(part, PdfImage)]
    return any(top - bottom > 0.7 * page.get_height() for _, bottom, _, top in boxes)


def _title(properties: dict[str, str], first_page: list[Line]) -> str:
    title = properties["Title"].strip()
    if title and not LEFTOVER_TITLE.search(title):
        return title
    return " ".join(line.text for line in _title_lines(first_page))


def _author(properties: dict[str, str], first_page: list[Line]) -> str:
    return ", ".join(_byline(first_page)) or byline_in_properties(properties["Author"])


def _date(properties: dict[str, str], first_page: list[Line]) -> str:
    text = _page_text(first_page)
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


def _url(first_page: list[Line]) -> str | None:
    text = _page_text(first_page)
    stamp = ARXIV_STAMP.search(text)
    if stamp:
        return f"https://arxiv.org/abs/{stamp[1]}"
    dois = set(OWN_DOI.findall(text))
    if len(dois) == 1 and _abstract_at(first_page) is not None:
        return f"https://doi.org/{dois.pop()}"
    return None


def _page_text(lines: list[Line]) -> str:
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
    """Returns the names between the title and the abstract, if the page's mail addresses bear them out."""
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
