"""Reads files and folders from the disk."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from copydesk.domain.encoding import warn_of_encoding
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Emit, ignore
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import printable
from copydesk.sources.file_selection import FileSelection, reason_by_text
from copydesk.sources.formats import READERS, parse, reader_for
from copydesk.sources.formats.code import read_code, read_data, read_python
from copydesk.sources.formats.csv_table import read_table
from copydesk.sources.formats.document import Unreadable, text_and_encoding
from copydesk.sources.git import Repository, link_to_commit, repository_root

LARGEST_CODE = 1_000_000  # bytes; in a repository, a larger file that is no document was not written by hand
NAMED_ONE_BY_ONE = 5  # files that are skipped for the same reason

Locate = Callable[[str], str]  # from a path in the folder, or "." for the folder, to its location

CODE_READERS = (read_code, read_python)
MAX_FILE_BYTES = 100_000_000
NOT_TEXT = (
    ".png .jpg .jpeg .gif .webp .svg .ico .bmp .tif .tiff .heic .psd .mp3 .wav .ogg .m4a .mp4 .mov .webm .mkv "
    ".zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .jar .whl .woff .woff2 .ttf .otf .doc .xls .ppt .pages .numbers "
    ".exe .dll .so .dylib .o .a .class .pyc .wasm .bin .db .sqlite .parquet .npy .pt .onnx .gguf .safetensors"
)


def read_path(
    path: str | Path, repositories: dict[Path, Repository] | None = None
) -> tuple[list[Source], list[Skipped]]:
    """The sources in a file or a folder, and what could not be read. `repositories` caches git's answers."""
    named = existing(path)
    real = named.resolve() if named.is_dir() else named.parent.resolve() / named.name
    top = repository_root(real)
    repositories = {} if repositories is None else repositories
    repository = repositories.setdefault(top, Repository(top)) if top else None
    if real.is_dir():
        return read_folder(real, repository, lambda name: storable(named / name))
    try:
        source, scans = read_file(real, repository, storable(named))
    except Unreadable as error:
        return [], [Skipped(location=storable(named), reason=str(error))]
    return [source] if source else [], scans


def read_text(path: str | Path, emit: Emit = ignore) -> str:
    """Reads one text file, and warns through `emit` if its encoding had to be guessed."""
    text, encoding = read_text_and_encoding(path)
    warn_of_encoding(storable(path), encoding, emit)
    return text


def read_text_and_encoding(path: str | Path) -> tuple[str, str]:
    file = existing(path)
    try:
        text, encoding = text_and_encoding(bytes_of(file))
        if not text.strip():
            raise Unreadable("empty")
    except Unreadable as error:
        raise BadInput(f"Cannot use {file}: {error}. Give a plain text or Markdown file with words in it.") from None
    return text, encoding


def existing(path: str | Path) -> Path:
    """The path with ~ expanded. Raises BadInput if nothing is there."""
    expanded = os.path.expanduser(path)  # noqa: PTH111  (Path's form raises on an unknown ~user)
    if not os.path.exists(expanded):  # noqa: PTH110  (and on a name that is too long)
        raise BadInput(f"There is no file or folder {str(path)!r}. Check the path; a URL starts with https://.")
    return Path(expanded)


def read_folder(root: Path, repository: Repository | None, locate: Locate) -> tuple[list[Source], list[Skipped]]:
    """Reads a folder, its README first. A repository with code also gets a source that lists its files."""
    selection = FileSelection(root, repository)
    unread: dict[str, list[str]] = defaultdict(list)  # locations, by reason
    for file, reason in selection.left_out.items():
        unread[_left_out(reason)].append(locate(file.relative_to(root).as_posix()))
    read: dict[str, Source] = {}  # by path
    scans = []
    for file, its_repository in selection.files.items():
        name = file.relative_to(root).as_posix()
        try:
            source, its_scans = _read_in_folder(file, its_repository, locate(name))
        except Unreadable as error:
            unread[str(error)].append(locate(name))
            continue
        scans += its_scans
        if source:
            read[name] = source
    sources = list(read.values())
    has_code = any(READERS.get(Path(name).suffix.lower()) in CODE_READERS for name in read)
    if selection.repository and has_code:
        after_readme = 1 if next(iter(read)).lower().startswith("readme") else 0
        sources.insert(after_readme, _list_of_files(list(read), root, selection.repository, locate(".")))
    skipped = _summarised(unread) + scans
    if not (sources or skipped):
        skipped = [Skipped(location=locate("."), reason="a folder with no files to read")]
    return _distinct(sources), skipped


def read_file(file: Path, repository: Repository | None, location: str) -> tuple[Source | None, list[Skipped]]:
    """Reads one file, or raises Unreadable. In a repository, a file has its commit, and code is called by its path."""
    name = _format_name(file)  # before reading what may be a film
    data = bytes_of(file)
    source, scans = parse(data, name, location)
    if source and name != file.name:  # text of an unknown kind
        source.is_code = True
    if source and repository:
        path = file.relative_to(repository.top).as_posix()
        source.commit = repository.commit_of(path, data)
        if source.title == Path(name).stem and reader_for(name) in CODE_READERS:  # a note's path may be private
            source.title = storable(f"{repository.name}/{path}")
        if repository.public_page and not source.url:
            link_to_commit(source, repository.public_page, storable(path))
    return source, scans


def storable(path: str | Path) -> str:
    """The path as text that can be stored, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def _format_name(file: Path) -> str:
    """The file's name, with .txt after a suffix that may be text. Raises Unreadable for one that is not."""
    suffix = file.suffix.lower()
    name = file.name if suffix in READERS or suffix in NOT_TEXT.split() else f"{file.name}.txt"
    reader_for(name)
    return name


def bytes_of(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise Unreadable(f"too large: the limit is {MAX_FILE_BYTES // 10**6} MB a file; split it")
        if not (file.is_file() or file.is_dir()):  # a pipe or a device may never end
            raise Unreadable("not a regular file")
        return file.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from None


def _read_in_folder(file: Path, repository: Repository | None, location: str) -> tuple[Source | None, list[Skipped]]:
    # A repository holds code in any language. Elsewhere, a file of an unknown kind is seldom text.
    if repository and file.suffix.lower() in NOT_TEXT.split():
        raise Unreadable("not text")
    name = _format_name(file) if repository else file.name
    reader = reader_for(name) if name == file.name else read_code
    is_code = reader in CODE_READERS
    if repository and (is_code or reader in (read_data, read_table)):
        size = file.stat().st_size
        if not size:  # such as __init__.py
            return None, []
        if size > LARGEST_CODE:
            raise Unreadable(_left_out(f"code or data of more than {LARGEST_CODE // 10**6} MB"))
    source, scans = read_file(file, repository, location)
    reason = reason_by_text(source.text, is_code) if source else ""
    if reason:
        raise Unreadable(_left_out(reason))
    return source, scans


def _left_out(reason: str) -> str:
    return f"{reason}; name it to have it read"


def _list_of_files(names: list[str], root: Path, repository: Repository, location: str) -> Source:
    """A line for each folder, with the files in it that were read."""
    folders: dict[str, list[str]] = defaultdict(list)
    for name in names:
        path = (root / name).relative_to(repository.top)
        folders[path.parent.as_posix()].append(path.name)
    lines = [f"- {folder}/: {', '.join(files)}" for folder, files in sorted(folders.items())]
    title = storable(f"{repository.name}: files")
    tree = Source.of(printable(storable("\n".join(lines))), title, location, headings=[])
    tree.commit = repository.commit
    if repository.public_page:
        link_to_commit(tree, repository.public_page, ".")
    return tree


def _summarised(unread: dict[str, list[str]]) -> list[Skipped]:
    """Many files that were skipped for one reason make one entry."""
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
