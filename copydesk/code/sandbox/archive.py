"""Carries files into and out of the sandbox. Only plain files and folders pass, so that none can harm the host."""

import io
import shutil
import tarfile
import time
from os import utime
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class File(NamedTuple):
    content: bytes | None  # None for a folder
    is_executable: bool
    modified: float


Files = dict[str, File]  # by their paths, with forward slashes


def as_files(texts: dict[str, str]) -> Files:
    return {name: File(text.encode(), True, time.time()) for name, text in texts.items()}


def pack(files: Files) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, file in files.items():
            entry = tarfile.TarInfo(name)
            entry.type = tarfile.DIRTYPE if file.content is None else tarfile.REGTYPE
            entry.size = len(file.content or b"")
            entry.mode = 0o755 if file.is_executable else 0o644
            entry.mtime = int(file.modified)
            archive.addfile(entry, io.BytesIO(file.content or b""))
    return packed.getvalue()


def unpack(path: Path, most_bytes: int, most_files: int) -> Files | None:
    """The files in an archive that a program may have written itself. None if it is broken or too large."""
    files: Files = {}
    try:
        with tarfile.open(path, "r:") as archive:
            for count, entry in enumerate(archive):
                name = PurePosixPath(entry.name)
                original = files.get(str(PurePosixPath(entry.linkname))) if entry.islnk() else None
                most_bytes -= len(original.content or b"") if original else max(entry.size, 0)
                if most_bytes < 0 or count > most_files:
                    return None
                if not _may_leave(name):
                    continue
                if original:
                    files[str(name)] = original
                elif entry.isdir():
                    files[str(name)] = File(None, True, time.time())
                elif entry.isfile() and (stream := archive.extractfile(entry)):
                    modified = max(0, min(entry.mtime, time.time()))
                    files[str(name)] = File(stream.read(), bool(entry.mode & 0o100), modified)
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        return None
    return files


def _may_leave(name: PurePosixPath) -> bool:
    """A .git folder may not, since it can name programs that the author's own git would run."""
    if not name.parts or name.is_absolute() or name.parts[0] == "sources":
        return False
    is_plain = str(name).isprintable() and not any(sign in str(name) for sign in "\\:")
    return is_plain and all(part.lower().rstrip(". ") not in ("", ".git") for part in name.parts)


def load_folder(folder: Path) -> Files:
    """The plain files of a folder on the host. If `save_folder` was cut short, they are the ones from before it."""
    if _aside(folder, "old").exists() and not folder.exists():
        _aside(folder, "old").rename(folder)
    files = {}
    for path in sorted(folder.rglob("*")):
        name = PurePosixPath(path.relative_to(folder).as_posix())
        if not path.is_symlink() and (path.is_dir() or path.is_file()) and _may_leave(name):
            about = path.stat()
            content = None if path.is_dir() else path.read_bytes()
            files[str(name)] = File(content, bool(about.st_mode & 0o100) or content is None, about.st_mtime)
    return files


def save_folder(folder: Path, files: Files) -> None:
    """Replaces all that is in a folder, or else none of it."""
    new, old = _aside(folder, "new"), _aside(folder, "old")
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    new.mkdir(parents=True)
    for name, file in files.items():
        path = new / name
        (path if file.content is None else path.parent).mkdir(parents=True, exist_ok=True)
        if file.content is not None:
            path.write_bytes(file.content)
            path.chmod(0o755 if file.is_executable else 0o644)
            utime(path, (file.modified, file.modified))
    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def _aside(folder: Path, stage: str) -> Path:
    return folder.with_name(f".{folder.name}.{stage}")
