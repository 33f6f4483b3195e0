"""Which files of a folder are read, in which order, and which are left out."""

import os
from collections.abc import Iterator
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.sources import unwanted
from copydesk.sources.checkout import Checkout, top_of

MAX_FILES = 20_000
LINKED = "a link, or a repository inside this one"


class Contents:
    def __init__(self, root: Path, checkout: Checkout | None) -> None:
        """`root` is resolved. A folder that git ignores is read as if there were no git: the author has named it."""
        self.root = root
        self.checkout = None if checkout and checkout.ignores(root) else checkout
        self.files: dict[Path, Checkout | None] = {}
        self.left_out: dict[Path, str] = {}  # with the reason
        found = self._in_git(root, self.checkout) if self.checkout else self._on_disk(root, set())
        for file, its_checkout in found:
            self._add(file, its_checkout)
        self.files = dict(sorted(self.files.items(), key=lambda entry: self._rank(entry[0])))

    def _add(self, file: Path, checkout: Checkout | None) -> None:
        reason = unwanted.by_name(file.relative_to(self.root))
        if reason:
            self.left_out[file] = reason
            return
        self.files[file] = checkout
        if len(self.files) > MAX_FILES:
            raise BadInput(
                f"The folder holds more than {MAX_FILES:,} files. Give a smaller one, or the files you need."
            )

    def _rank(self, file: Path) -> tuple[bool, tuple[str, ...]]:
        is_readme = file.parent == self.root and file.name.lower().startswith("readme")
        return not is_readme, (*file.parent.parts, file.stem, file.suffix)

    def _on_disk(self, folder: Path, seen: set[Path]) -> Iterator[tuple[Path, Checkout | None]]:
        try:
            children = list(folder.iterdir())
        except OSError:  # a file, or something whose reading will say what is wrong
            yield folder, None
            return
        real = folder.resolve()
        if real in seen:
            return
        seen.add(real)
        if top_of(folder) == folder:
            yield from self._in_git(folder, Checkout(folder))
            return
        for child in sorted(children):
            if not (_is_hidden(child.name) or _is_run(child) or child.name.lower() in unwanted.VENDORED_FOLDERS):
                yield from self._on_disk(child, seen)

    def _in_git(self, folder: Path, checkout: Checkout) -> Iterator[tuple[Path, Checkout | None]]:
        files = checkout.files_in(folder)
        runs = {file.parent for file in files if file.name == "journal.jsonl" and _is_run(file.parent)} - {folder}
        marked = checkout.marked(files)
        if marked.issuperset(files):  # then it is the folder itself that is marked, and the author has named it
            marked = set()
        for file in sorted(files):
            is_in_run = bool(runs) and not runs.isdisjoint(file.parents)
            if is_in_run or any(map(_is_hidden, file.parts[len(folder.parts) :])):
                continue
            if file.is_symlink() or file.is_dir():  # a link could lead to what git ignores
                self.left_out[file] = LINKED
            elif file in marked:
                self.left_out[file] = "vendored or generated, says .gitattributes"
            elif file.exists():  # or it is deleted, but not yet from the index
                yield file, checkout


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # ~$ is Word's lock


def _is_run(folder: Path) -> bool:
    return all(os.access(folder / name, os.F_OK) for name in ("state.json", "journal.jsonl"))
