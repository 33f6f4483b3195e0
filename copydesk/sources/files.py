"""Reads the files and folders that the author names."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Skipped, Source
from copydesk.sources.formats import Unreadable, parse, reader_for, text_of

MAX_FILE_BYTES = 100_000_000
MAX_FILES = 1_000
VENDORED = {"node_modules", "bower_components", "vendor", "third_party", "site-packages", "venv", "__pycache__"}


def read_path(path: str | Path) -> tuple[list[Source], list[Skipped]]:
    """The sources in a file or a folder, and what could not be read."""
    root = existing(path)
    files = list(islice(_walk(root, set()), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise BadInput(f"{root} holds more than {MAX_FILES:,} files. Give a smaller folder, or the files you need.")
    sources: dict[str, Source] = {}
    skipped = [] if files else [Skipped(location=str(root), reason="a folder with no files to read")]
    for file in files:
        location = os.fsencode(file).decode(errors="replace")  # a name that is not UTF-8 could not be stored
        try:
            reader_for(file.name)  # before reading what may be a film
            source, scans = parse(_bytes(file), file.name, location)
        except Unreadable as error:
            source, scans = None, [Skipped(location=location, reason=str(error))]
        skipped += scans
        if source:
            sources.setdefault(source.id, source)
    return list(sources.values()), skipped


def read_text(path: str | Path) -> str:
    """One text file, with its lines where they were."""
    file = existing(path)
    try:
        if not (text := text_of(_bytes(file))).strip():
            raise Unreadable("empty")
    except Unreadable as error:
        raise BadInput(f"Cannot use {file}: {error}. Give a plain text or Markdown file with words in it.") from None
    return text


def existing(path: str | Path) -> Path:
    expanded = os.path.expanduser(path)  # noqa: PTH111  (Path's form raises on an unknown ~user)
    if not os.path.exists(expanded):  # noqa: PTH110  (and on a name that is too long)
        raise BadInput(f"There is no file or folder {str(path)!r}. Check the path; a URL starts with https://.")
    return Path(expanded)


def _walk(path: Path, seen: set[Path]) -> Iterator[Path]:
    try:
        children = sorted(path.iterdir())
    except OSError:  # a file, or something whose reading will say what is wrong
        yield path
        return
    if (real := path.resolve()) not in seen:
        seen.add(real)
        for child in children:
            is_run = all(os.access(child / name, os.F_OK) for name in ("state.json", "journal.jsonl"))
            if not (child.name.startswith((".", "~$")) or child.name in VENDORED or is_run):  # ~$ is Word's lock
                yield from _walk(child, seen)


def _bytes(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise Unreadable(f"too large: the limit is {MAX_FILE_BYTES // 10**6} MB a file; split it")
        if not (file.is_file() or file.is_dir()):  # a pipe or a device may never end
            raise Unreadable("not a regular file")
        return file.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from None
