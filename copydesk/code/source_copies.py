"""Copies the files, folders and repositories that the author gave, without what may not reach a model."""

import asyncio
import json
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path, PurePath

from copydesk.code.cache import cached
from copydesk.code.clean_history import head_of, write_clean_history
from copydesk.code.masking import mask_file
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Emit, Event
from copydesk.sources import secrets
from copydesk.sources.file_selection import KEYS, LINKED, FileSelection, reason_by_name
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.git import Repository, repository_root
from copydesk.sources.web.pages import Web, may_be_repository
from copydesk.sources.web.urls import is_url, whole

LARGEST_FILE = 20_000_000  # bytes, of a file in a folder
LARGEST_SOURCE = 500_000_000
# Nobody can tell what these hold, so they are copied only if the author names them.
OPAQUE = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".db", ".sqlite", ".sqlite3", ".bundle")
CLONED_COMMITS = 1000
COMMIT_ID = re.compile(r"(?:\b|(?<=-g))[0-9a-f]{7,40}\b")  # `git describe` puts -g before one

_CLONES: dict[tuple[str, Path], tuple[float, "SourceCopy | None"]] = {}
CLONE_SECONDS = 600  # for this long, the roles of a run share one download of a repository


@dataclass
class SourceCopy:
    name: str  # under `sources/`
    folder: Path  # in the cache

    @property
    def path(self) -> Path:
        return self.folder / "source"

    @cached_property
    def commits(self) -> dict[str, tuple[str, str]]:
        """Each commit's id in the copy and its real id, under the first seven digits of the former."""
        record = self.folder / "commits.json"
        pairs = json.loads(record.read_text()) if record.exists() else {}
        return {clean[:7]: (clean, real) for clean, real in pairs.items()}

    def with_real_ids(self, text: str) -> str:
        """Rewriting a history changes every commit's id. This puts the real ones back, which readers can look up."""

        def real_id(found: re.Match[str]) -> str:
            clean, real = self.commits.get(found[0][:7], ("", ""))
            return real[: len(found[0])] if clean.startswith(found[0]) else found[0]

        return COMMIT_ID.sub(real_id, text)


async def copy_sources(given: list[str], cache: Path, emit: Emit) -> list[SourceCopy]:
    """A web page has no copy, and a source that cannot be copied is a warning."""
    copies: dict[str, SourceCopy] = {}
    for location in dict.fromkeys(given):
        try:
            if is_url(location):
                copy = await _copy_of_clone(location, cache, emit)
            else:
                copy = await asyncio.to_thread(_copy, Path(location), Path(location).name, cache, emit)
        except (OSError, BadInput, Unreadable) as error:
            emit(Event("warning", f"The team's tools will not have {location}: {error}"))
            continue
        if copy:
            name = copy.name if copy.name not in copies else f"{len(copies) + 1}-{copy.name}"
            copies[name] = SourceCopy(name, copy.folder)
    return list(copies.values())


def may_have_history(location: str) -> bool:
    if is_url(location):
        return may_be_repository(location)
    return Path(location).is_dir() and _repository_of(Path(location).resolve()) is not None


async def _copy_of_clone(location: str, cache: Path, emit: Emit) -> SourceCopy | None:
    fetched, copy = _CLONES.get((location, cache), (0, None))
    if time.time() - fetched < CLONE_SECONDS or not may_be_repository(location):
        return copy
    url = whole(location)
    if not url:
        raise Unreadable("a part of its URL may be a key, so it was not stored; give the whole URL again with /add")
    web = Web()
    try:
        async with web.clone(url, CLONED_COMMITS) as clone:
            if clone:
                name = clone.part.name if clone.part != clone.repository.top else clone.repository.name
                copy = await asyncio.to_thread(_copy, clone.part, name, cache, emit, location)
    finally:
        await web.aclose()
    _CLONES[location, cache] = time.time(), copy
    return copy


def _copy(given: Path, name: str, cache: Path, emit: Emit, url: str = "") -> SourceCopy:
    root = given.resolve(strict=True)
    repository = _repository_of(root) if root.is_dir() else None
    files = _files_in(root, repository) if root.is_dir() else [root]
    if sum(file.stat().st_size for file in files) > LARGEST_SOURCE:
        raise BadInput(f"it is larger than {LARGEST_SOURCE // 10**6} MB. Give the part of it that the post needs.")
    head = head_of(root) if repository else ""
    # A fresh clone has new times, but its commit says what is in it.
    state = url or [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    rules = version("detect-secrets"), Path(secrets.__file__).read_text("utf-8")  # new ones may mask more

    def make(folder: Path) -> None:
        copy = SourceCopy(name, folder)
        if root.is_dir():
            copy.path.mkdir()
        for file in files:
            target = copy.path / file.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(mask_file(file.read_bytes(), file.name))
            target.chmod(0o755 if file.stat().st_mode & 0o100 else 0o644)
        if head:
            names = sorted(file.relative_to(root).as_posix() for file in files)
            try:  # the history has an entry of its own, so that editing a file does not build it again
                key = url or root, head, names, rules
                history = cached(cache, "history", key, partial(_write_history, root, set(names)))
            except subprocess.CalledProcessError as error:
                cause = error.stderr.decode(errors="replace").strip()[:200]
                emit(Event("warning", f"The team's tools will not have the history of {name}: {cause}"))
            else:
                shutil.copytree(history, folder, dirs_exist_ok=True)

    plain_name = re.sub(r"[^\w.+@ -]", "_", name).strip(". ") or "source"
    return SourceCopy(plain_name, cached(cache, "source", (state, head, rules), make))


def _write_history(root: Path, names: set[str], folder: Path) -> None:
    """Fills `folder` as a SourceCopy's is laid out, but with no file besides the repository itself."""
    (folder / "source").mkdir()
    commits = write_clean_history(root, names, folder / "source")
    (folder / "commits.json").write_text(json.dumps(commits))


def _repository_of(folder: Path) -> Repository | None:
    top = repository_root(folder)
    return Repository(top) if top and not Repository(top).ignores(folder) else None


def _files_in(root: Path, repository: Repository | None) -> list[Path]:
    """The files that are read as sources, and those that are only too dull to read, such as generated code."""
    selection = FileSelection(root, repository)
    dull = [file for file, reason in selection.left_out.items() if reason not in (KEYS, LINKED)]
    files = []
    for file in sorted([*selection.files, *dull]):
        is_safe = reason_by_name(PurePath(file.name)) != KEYS and file.suffix.lower() not in OPAQUE
        if is_safe and file.is_file() and file.stat().st_size <= LARGEST_FILE:
            files.append(file)
    return files
