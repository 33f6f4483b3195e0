"""Reads a folder. That of a repository starts with its README and its tree."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import printable
from copydesk.sources import unwanted
from copydesk.sources.checkout import Checkout
from copydesk.sources.contents import Contents
from copydesk.sources.disk import CODE_READERS, NOT_TEXT, format_name, read_file, storable
from copydesk.sources.formats import READERS, reader_for
from copydesk.sources.formats.code import read_code, read_data
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.sites import permalink

LARGEST_CODE = 1_000_000  # bytes; in a repository, a larger file that is no document was not written by hand
NAMED_ONE_BY_ONE = 5  # files that are skipped for the same reason

Locate = Callable[[str], str]  # from a path in the folder, or "." for the folder, to its location


def read_folder(root: Path, checkout: Checkout | None, locate: Locate) -> tuple[list[Source], list[Skipped]]:
    contents = Contents(root, checkout)
    unread: dict[str, list[str]] = defaultdict(list)  # locations, by reason
    for file, reason in contents.left_out.items():
        unread[_left_out(reason)].append(locate(file.relative_to(root).as_posix()))
    read: dict[str, Source] = {}  # by path
    scans = []
    for file, its_checkout in contents.files.items():
        name = file.relative_to(root).as_posix()
        try:
            source, its_scans = _read_wanted(file, its_checkout, locate(name))
        except Unreadable as error:
            unread[str(error)].append(locate(name))
            continue
        scans += its_scans
        if source:
            read[name] = source
    sources = list(read.values())
    has_code = any(READERS.get(Path(name).suffix.lower()) in CODE_READERS for name in read)
    if contents.checkout and has_code:
        after_readme = 1 if next(iter(read)).lower().startswith("readme") else 0
        sources.insert(after_readme, _tree(list(read), root, contents.checkout, locate(".")))
    skipped = _in_brief(unread) + scans
    if not (sources or skipped):
        skipped = [Skipped(location=locate("."), reason="a folder with no files to read")]
    return _distinct(sources), skipped


def _read_wanted(file: Path, checkout: Checkout | None, location: str) -> tuple[Source | None, list[Skipped]]:
    # A repository holds code in any language. Elsewhere, a file of an unknown kind is seldom text.
    if checkout and file.suffix.lower() in NOT_TEXT.split():
        raise Unreadable("not text")
    name = format_name(file) if checkout else file.name
    reader = reader_for(name) if name == file.name else read_code
    is_code = reader in CODE_READERS
    if checkout and (is_code or reader is read_data):
        size = file.stat().st_size
        if not size:  # such as __init__.py
            return None, []
        if size > LARGEST_CODE:
            raise Unreadable(_left_out(f"code or data of more than {LARGEST_CODE // 10**6} MB"))
    source, scans = read_file(file, checkout, location)
    reason = unwanted.by_text(source.text, is_code) if source else ""
    if reason:
        raise Unreadable(_left_out(reason))
    return source, scans


def _left_out(reason: str) -> str:
    return f"{reason}; name it to have it read"


def _tree(names: list[str], root: Path, checkout: Checkout, location: str) -> Source:
    """A line for each folder, with the files in it that were read."""
    folders: dict[str, list[str]] = defaultdict(list)
    for name in names:
        path = (root / name).relative_to(checkout.top)
        folders[path.parent.as_posix()].append(path.name)
    lines = [f"- {folder}/: {', '.join(files)}" for folder, files in sorted(folders.items())]
    url = permalink(checkout.home, checkout.commit, "") if checkout.home and checkout.commit else None
    title = storable(f"{checkout.name}: files")
    return Source.of(printable(storable("\n".join(lines))), title, location, url, headings=[])


def _in_brief(unread: dict[str, list[str]]) -> list[Skipped]:
    skipped = []
    for reason, locations in unread.items():
        if len(locations) > NAMED_ONE_BY_ONE:
            locations = [f"{locations[0]} and {len(locations) - 1:,} more"]
        skipped += [Skipped(location=location, reason=reason) for location in locations]
    return skipped


def _distinct(sources: list[Source]) -> list[Source]:
    first: dict[str, Source] = {}
    for source in sources:
        first.setdefault(source.id, source)
    return list(first.values())
