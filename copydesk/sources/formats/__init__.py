"""Turns the bytes of a document into a source.

A new format is one file here, and one row of `SUFFIXES`. For a URL, its media type goes in `pages.SUFFIX_OF_TYPE`.
"""

import gc
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import one_line
from copydesk.sources.formats.code import read_code, read_data, read_python
from copydesk.sources.formats.csv_table import read_table
from copydesk.sources.formats.document import Document, NeedsBrowser, Unreadable, text_and_encoding, without_radicals
from copydesk.sources.formats.epub import read_epub
from copydesk.sources.formats.html import read_html
from copydesk.sources.formats.markdown import read_markdown, read_mdx
from copydesk.sources.formats.notebook import read_notebook
from copydesk.sources.formats.office import read_open_document, read_rtf, read_sheets, read_slides, read_word
from copydesk.sources.formats.pdf import ocr, read_pdf
from copydesk.sources.formats.plain import read_asciidoc, read_plain
from copydesk.sources.formats.subtitles import read_subtitles
from copydesk.sources.secrets import MASK, mask_secrets

FormatReader = Callable[[Any], Document]  # takes a file's text, or its bytes if it is one of BINARY_READERS

BINARY_READERS = (read_pdf, read_word, read_slides, read_sheets, read_open_document, read_rtf, read_epub)

SUFFIXES: dict[FormatReader, str] = {
    read_markdown: ".md .markdown .qmd .rmd",
    read_mdx: ".mdx",
    read_plain: ".txt .text .rst .org",
    read_asciidoc: ".adoc .asciidoc",
    read_html: ".html .htm .xhtml",
    read_notebook: ".ipynb",
    read_pdf: ".pdf",
    read_word: ".docx",
    read_slides: ".pptx",
    read_sheets: ".xlsx .xlsm",
    read_open_document: ".odt .odp .ods",
    read_rtf: ".rtf",
    read_epub: ".epub",
    read_subtitles: ".srt .vtt",
    read_table: ".csv .psv .tab .tsv",
    read_python: ".py .pyi",
    read_code: ".bash .c .cc .cjs .clj .cpp .cs .cu .cxx .dart .erl .ex .exs .go .h .hpp .hs .java .jl .js .jsx .kt "
    ".lua .m .mjs .ml .php .pl .proto .ps1 .pyx .r .rb .rs .scala .sh .sql .svelte .swift .ts .tsx .vue .zig",
    read_data: ".cfg .cmake .conf .css .diff .gradle .ini .json .jsonl .log .mk .mod .nix .patch .scss .tex .tf "
    ".toml .xml .yaml .yml",
}
READERS = {suffix: reader for reader, suffixes in SUFFIXES.items() for suffix in suffixes.split()} | {"": read_plain}
PICTURE_SUFFIXES = (".jpeg", ".jpg", ".png", ".webp")  # a model reads these, and only those that the author names

# A run of 120 blanks or more: up to its last line end if it has one, so that the next line keeps its indent.
LONG_BLANK = re.compile(r"(?=[\s\u200b]{120})(?:[\s\u200b]*\n|[\s\u200b]+)")

NEEDS_OCR = 'a scan with no text layer; to read it by OCR, run pip install ".[ocr]"'
FAILED_OCR = f"a scan that OCR could not read, or past the first {ocr.MAX_PAGES}; give a sharper or a shorter one"


def parse(data: bytes, name: str, location: str, rendered: bool = False) -> tuple[Source | None, list[Skipped]]:
    """Returns the source in a file of this name, and the scanned pages that could not be read.

    `rendered` says that a browser has already run the page's scripts.
    """
    reader = reader_for(name)
    try:
        with gc_paused():
            document = _read(data, reader)
    except Unreadable:
        raise
    except Exception as error:  # each parser fails on a damaged file in its own ways
        raise Unreadable(f"damaged, or not a {PurePath(name).suffix} file; save or export it again") from error
    if document.is_shell and not rendered:
        raise NeedsBrowser("needs JavaScript to show its text; give its URL instead")
    scans = [_scan(location, page) for page in document.scans]
    if document.text.strip():
        return _source(document, name, location), scans
    if not scans:
        raise Unreadable("empty: it has no text")
    return None, scans


def reader_for(name: str) -> FormatReader:
    suffix = PurePath(name).suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        raise Unreadable("a picture, which is read only if you give its file to `write` or `adopt` with -s")
    if suffix not in READERS:
        raise Unreadable(f"{suffix} files are not supported; save it as PDF, .docx, HTML, Markdown or .txt")
    return READERS[suffix]


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pauses the garbage collector, which would spend up to half of the time walking a growing tree or index."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _read(data: bytes, reader: FormatReader) -> Document:
    if not data:
        return Document("")
    if reader in BINARY_READERS:
        return reader(data)
    text, encoding = text_and_encoding(data)
    return reader(text)._replace(encoding=encoding)


def _scan(location: str, page: int) -> Skipped:
    return Skipped(location=f"{location}, page {page}", reason=FAILED_OCR if ocr.is_installed() else NEEDS_OCR)


def _source(document: Document, name: str, location: str) -> Source:
    text = mask_secrets(without_radicals(document.text), name)
    title = mask_secrets(document.title.strip()) or PurePath(name).stem
    headings = [heading._replace(title=_label(heading.title)) for heading in document.headings]
    if MASK in text:
        headings = [heading._replace(title=mask_secrets(heading.title)) for heading in headings]
    source = Source.of(text, _label(title), location, document.url, document.pages, headings)
    source.author, source.date = _label(document.author, 1000), _label(document.date)
    source.lines = list(document.lines)
    source.is_code, source.encoding = document.is_code, document.encoding
    _shorten_blanks(source)
    return source


def _shorten_blanks(source: Source) -> None:
    """Shortens each long run of blanks, which a model would be paid to read, and moves the offsets to match."""
    runs = list(LONG_BLANK.finditer(source.text))
    if not runs:
        return
    old_ends, removed = [0], [0]  # where each run ends, and how many characters are gone by then
    for run in runs:
        old_ends.append(run.end())
        removed.append(removed[-1] + len(run[0]) - len(_short_blank(run)))

    def moved(offset: int) -> int:
        passed = bisect_right(old_ends, offset) - 1
        if passed < len(runs) and offset > runs[passed].start():  # it is inside a run
            return old_ends[passed + 1] - removed[passed + 1]
        return offset - removed[passed]

    offsets = sorted([*(offset for offset, _ in source.lines), *old_ends])
    lines = {moved(offset): source.receipt(offset, offset).line for offset in offsets}
    source.lines = [(offset, line) for offset, line in lines.items() if line]
    source.pages = [moved(start) for start in source.pages]
    source.headings = [heading._replace(start=moved(heading.start)) for heading in source.headings]
    source.text = LONG_BLANK.sub(_short_blank, source.text)


def _short_blank(run: re.Match[str]) -> str:
    return "\n" * min(run[0].count("\n"), 2) or " "


def _label(text: str, limit: int = 200) -> str:
    return without_radicals(one_line(text)[:limit])
