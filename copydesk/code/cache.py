"""Keeps what is slow to make, such as a clean history or a set of packages, from one run to the next."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from copydesk.domain.text import digest

KEPT_SECONDS = 30 * 24 * 3600  # since an entry was last used


def cached(cache: Path, kind: str, key: object, make: Callable[[Path], None]) -> Path:
    """The folder for `key`. The first time, `make` fills it, and if that raises then nothing is kept."""
    shelf = cache.resolve() / "workbench"
    shelf.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds copies of private sources
    folder = shelf / f"{kind}-{digest(key)}"
    if not folder.exists():
        _forget_unused(shelf)
        with tempfile.TemporaryDirectory(dir=shelf, ignore_cleanup_errors=True) as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            make(new)
            _let_all_read(new)
            with suppress(OSError):  # another run has made it meanwhile
                new.rename(folder)
    os.utime(folder)
    return folder


def _forget_unused(shelf: Path) -> None:
    for entry in shelf.iterdir():
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(entry)


def _let_all_read(folder: Path) -> None:
    """A program in the sandbox may run as another user."""
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
