"""Finds what a draft cites, and decides which local files it may pull in."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it.common.utils import unescapeAll

from copydesk.domain.evidence import Skipped
from copydesk.domain.post import Span
from copydesk.drafts.bibliography import bibliographies
from copydesk.markdown import Block, Splice, find_inlines, inlines_in, parse_blocks, splice, walk
from copydesk.sources.file_selection import KEYS, reason_by_name
from copydesk.sources.formats import READERS
from copydesk.sources.git import repository_root
from copydesk.sources.reader import Found
from copydesk.sources.web.pages import Page

LONGEST_RANGE = 20  # of references, as in [3-7]
BRACKETED = re.compile(r"\[([^\[\]]+)\](?!\()")
NUMBERS = re.compile(r"(\d{1,3})(?:\s*[-–]\s*(\d{1,3}))?")
NUMBERED_MARK = re.compile(rf"{NUMBERS.pattern}(?:\s*[,，、]\s*{NUMBERS.pattern})*")
NUMBERED_ENTRY = re.compile(r"(?:[-*+] +)?\\?\[(\d+)\\?\]:? (.*)")
LIST_ENTRY = re.compile(r" *(\d+)[.)] (.*)", re.S)
PATH_LIKE = re.compile(r"[\w./%-]+")
HREF = re.compile(r"""\shref\s*=\s*["']([^"']+)""", re.I)
PAGE_REFERENCE = re.compile(r"""\{[{%][<%]?\s*(?:rel)?ref\s+"([^"]+)"\s*[>%]?\}\}""")  # Hugo's

OUTSIDE = "it is outside the draft's repository or folder"
BUILT_PAGES = (".html", ".htm")  # a site generator makes these, so one that is not there yet is not dead


class Address(NamedTuple):
    """A URL or a path, without its fragment."""

    target: str
    is_link: bool = True  # or else only a word in a reference that looks like a file's name
    is_site_page: bool = False  # named in Hugo's `ref`, which looks through the whole site


class DraftLinks:
    """The addresses in a draft's links, footnotes and numbered references."""

    def __init__(self, markdown: str) -> None:
        self.lines: dict[Address, int] = {}  # all that the draft cites, with the line where each first stands
        self._by_label: dict[str, list[Address]] = defaultdict(list)
        markdown = markdown.replace("\r\n", "\n")
        blocks = parse_blocks(markdown)
        for label, entry, line in _entries(blocks):
            self._by_label[_normal(label)] += entry
            for address in entry:
                self.lines.setdefault(address, line)
        self._add_links(markdown, blocks)

    def of(self, span: Span) -> list[Address]:
        """What one sentence cites."""
        addresses = _links_in(span.text)
        for mark in _marks_in(span.text):
            for label in _labels_in(mark):
                addresses += self._by_label.get(label, [])
        return list(dict.fromkeys(addresses))

    def numbered_marks(self, span: Span) -> list[str]:
        """Its marks such as [2] and [1, 3], which are not figures."""
        marks = [mark for mark in _marks_in(span.text) if NUMBERED_MARK.fullmatch(mark)]
        return [f"[{mark}]" for mark in marks if all(label in self._by_label for label in _labels_in(mark))]

    def _add_links(self, markdown: str, blocks: list[Block]) -> None:
        line, counted = 1, 0
        for inline in sorted(inlines_in(blocks), key=lambda inline: inline.start):
            line += markdown.count("\n", counted, inline.start)
            counted = inline.start
            for address in _links_in(inline.text):
                self.lines.setdefault(address, line)


def _entries(blocks: list[Block]) -> Iterator[tuple[str, list[Address], int]]:
    """The label, addresses and line of each footnote, link definition and numbered reference."""
    for block in walk(blocks):
        if block.kind == "definition":
            yield block.info, _as_addresses([block.content]), block.line
        elif block.kind == "footnote":
            yield f"^{block.info.removeprefix('^')}", _addresses_in(block.content), block.line
        elif block.kind == "paragraph":
            for at, line in enumerate(block.content.split("\n")):
                entry = NUMBERED_ENTRY.match(line.strip())
                if entry:
                    yield entry[1], _addresses_in(entry[2]), block.line + at
    for bibliography in bibliographies(blocks):
        for block in walk(bibliography):
            entry = LIST_ENTRY.match(block.text) if block.kind == "item" else None
            if entry:
                yield entry[1], _addresses_in(entry[2]), block.line


def _addresses_in(entry: str) -> list[Address]:
    """A reference may give a path with no link around it."""
    links = _links_in(entry)
    if links:
        return links
    words = [word.rstrip(".") for word in PATH_LIKE.findall(entry)]
    return [Address(word, is_link=len(words) == 1 and "/" in word) for word in words if "." in word]


def _links_in(text: str) -> list[Address]:
    """Not images, and nothing in code or a comment."""
    addresses = []
    for inline in find_inlines(text):
        if inline.kind in ("link", "url"):
            page = PAGE_REFERENCE.fullmatch(inline.target)
            if page:
                addresses += [address._replace(is_site_page=True) for address in _as_addresses([page[1]])]
            else:
                addresses += _as_addresses([unescapeAll(inline.target)])
        elif inline.kind == "html" and inline.name.lower() == "a":
            addresses += _as_addresses([unescapeAll(target) for target in HREF.findall(inline.text)])
    return addresses


def _as_addresses(targets: list[str]) -> list[Address]:
    without_fragments = [target.strip("<> ").partition("#")[0] for target in targets]
    return [Address(target) for target in without_fragments if target]


def _marks_in(text: str) -> list[str]:
    """What stands in square brackets, outside code, comments and images."""
    hidden = [inline for inline in find_inlines(text) if inline.kind in ("code", "comment", "image", "maths")]
    return BRACKETED.findall(splice(text, [Splice(inline.start, inline.end) for inline in hidden]))


def _labels_in(mark: str) -> list[str]:
    if not NUMBERED_MARK.fullmatch(mark):
        return [_normal(mark)]
    labels = []
    for first, last in NUMBERS.findall(mark):
        numbers = range(int(first), int(last or first) + 1)
        labels += [str(number) for number in numbers[:LONGEST_RANGE]]
    return labels


def _normal(label: str) -> str:
    return " ".join(label.casefold().split())


def file_meant(address: Address, draft: Path) -> Path | None:
    """The file that a relative address names. None for a route on a site, a picture, or the draft itself."""
    name = unquote(address.target.partition("?")[0]).replace("\\", "/")
    is_site_page = address.is_site_page or name.startswith("@/")  # as Zola writes them
    page = _site_page(name.removeprefix("@"), draft) if is_site_page else None
    if page:
        return None if page == draft else page
    if name.startswith(("/", "~")) or any(character in name for character in ":{\0"):
        return None
    suffix = PurePosixPath(name).suffix.lower()
    if not suffix or suffix not in READERS:
        return None
    file = Path(os.path.realpath(draft.parent / name))
    return None if file == draft else file


def _site_page(name: str, draft: Path) -> Path | None:
    """As Hugo looks: from the draft's folder up to `content`, and then anywhere in that for a bare name."""
    content = next((folder for folder in draft.parents if folder.name == "content"), None)
    if not content or "\0" in name:
        return None
    stem = name.strip("/").removesuffix(".md")
    spellings = [f"{stem}.md", f"{stem}/index.md", f"{stem}/_index.md"]
    folders = [folder for folder in draft.parents if folder.is_relative_to(content)]
    if name.startswith("/"):
        folders.reverse()
    paths = [folder / spelling for folder in folders for spelling in spellings]
    if "/" not in name:
        paths += [folder / spelling for folder in sorted(content.glob("**/")) for spelling in spellings]
    found = next(filter(os.path.isfile, paths), None)
    return Path(os.path.realpath(found)) if found else None


def read_linked_file(address: Address, file: Path, draft: Path, read: Callable[[Path], Found]) -> Page | None:
    """The file as a page that was read, refused or dead. None if the address was no citation after all."""
    reason = why_not_linkable(file, draft)
    is_missing = not os.path.isfile(file)  # noqa: PTH113  (Path's raises on a name that is too long)
    if is_missing and reason != OUTSIDE:
        if not address.is_link or file.suffix.lower() in BUILT_PAGES:
            return None
        return Page(url=address.target, skipped=[Skipped(location=address.target, reason="no such file")], dead=True)
    if reason:
        return _refused(address, reason)
    sources, skipped = read(file)
    return Page(url=address.target, source=sources[0] if sources else None, skipped=skipped)


def why_not_linkable(file: Path, draft: Path) -> str:
    """Why a draft may neither read nor publish this file. Empty if it may. Both paths are resolved."""
    root = repository_root(draft.parent) or draft.parent
    if not file.is_relative_to(root):
        return OUTSIDE
    own_folder = draft.parent if file.is_relative_to(draft.parent) else root
    if any(part.startswith(".") for part in file.relative_to(own_folder).parts):
        return "it is hidden"
    return f"it {KEYS}" if reason_by_name(PurePosixPath(file.name)) == KEYS else ""


def _refused(address: Address, why: str) -> Page:
    reason = f"a draft may not pull this in, as {why}; to use it, give it with -s"
    return Page(url=address.target, skipped=[Skipped(location=address.target, reason=reason)])
