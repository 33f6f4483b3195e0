"""PDF. PDFium gives letters and their places: lines, columns, paragraphs and headings are worked out here."""

import threading
import unicodedata
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any

from copydesk.sources.formats.document import Document, Unreadable
from copydesk.sources.formats.pdf import imprint, ocr
from copydesk.sources.formats.pdf.columns import in_reading_order, with_tables
from copydesk.sources.formats.pdf.headings import mark_headings, outline_of
from copydesk.sources.formats.pdf.lines import Line, lines_of, usual_size
from copydesk.sources.formats.pdf.margins import without_margins
from copydesk.sources.formats.pdf.paragraphs import Typesetting
from copydesk.sources.formats.pdf.text import written

MAX_PAGES = 2_000
STAMP = 80  # characters; a page number or a watermark over a scan has fewer
PDFIUM = threading.Lock()  # PDFium is not thread-safe


def read_pdf(data: bytes) -> Document:
    with PDFIUM, closing(_opened(data)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise Unreadable(f"too long: {len(pdf):,} pages, and the limit is {MAX_PAGES:,}; split it")
        properties, outline = pdf.get_metadata_dict(), outline_of(pdf)
        pages, scans = _pages(pdf)
    first_page = [replace(line) for line in pages[0]]  # as it was before its rows and headings are marked
    return _laid_out(pages, outline)._replace(
        title=imprint.title_of(properties, first_page),
        author=imprint.author_of(properties, first_page),
        date=imprint.date_of(properties, first_page),
        url=imprint.url_of(first_page),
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
    return written(paragraphs, len(pages))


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
