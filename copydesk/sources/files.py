"""Reads the files and folders that the author names."""

import os
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Skipped, Source
from copydesk.sources.checkout import Checkout, top_of
from copydesk.sources.disk import bytes_of, read_file, storable
from copydesk.sources.folders import read_folder
from copydesk.sources.formats.document import Unreadable, text_of


def read_path(path: str | Path, checkouts: dict[Path, Checkout] | None = None) -> tuple[list[Source], list[Skipped]]:
    """The sources in a file or a folder, and what could not be read. `checkouts` keeps git's answers between calls."""
    named = existing(path)
    real = named.resolve() if named.is_dir() else named.parent.resolve() / named.name
    top = top_of(real)
    checkouts = {} if checkouts is None else checkouts
    checkout = checkouts.setdefault(top, Checkout(top)) if top else None
    if real.is_dir():
        return read_folder(real, checkout, lambda name: storable(named / name))
    try:
        source, scans = read_file(real, checkout, storable(named))
    except Unreadable as error:
        return [], [Skipped(location=storable(named), reason=str(error))]
    return [source] if source else [], scans


def read_text(path: str | Path) -> str:
    """One text file, with its lines where they were."""
    file = existing(path)
    try:
        text = text_of(bytes_of(file))
        if not text.strip():
            raise Unreadable("empty")
    except Unreadable as error:
        raise BadInput(f"Cannot use {file}: {error}. Give a plain text or Markdown file with words in it.") from None
    return text


def existing(path: str | Path) -> Path:
    expanded = os.path.expanduser(path)  # noqa: PTH111  (Path's form raises on an unknown ~user)
    if not os.path.exists(expanded):  # noqa: PTH110  (and on a name that is too long)
        raise BadInput(f"There is no file or folder {str(path)!r}. Check the path; a URL starts with https://.")
    return Path(expanded)
