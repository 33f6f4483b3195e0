"""Chooses which files of a folder are read, and says why the others are left out."""

import os
import re
from collections.abc import Iterator
from fnmatch import translate
from pathlib import Path, PurePath

from copydesk.domain.errors import BadInput
from copydesk.sources.git import Repository, repository_root

MAX_FILES = 20_000
LINKED = "a link, or a repository inside this one"

KEYS = "holds keys or passwords"
LOCKS = "a lock file"
VENDORED = "vendored code"
GENERATED = "generated code"

VENDORED_FOLDERS = {
    "node_modules", "bower_components", "vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty",
    "3rdparty", "site-packages", "venv", "pods",
}  # fmt: skip
GENERATED_FOLDERS = {"__pycache__", "__generated__", "dist"}
NAMES = {
    KEYS: "*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.env *.tfvars *.tfstate *.tfstate.* "
    "id_rsa* id_dsa* id_ecdsa* id_ed25519* kubeconfig* credentials secrets service?account*.json client_secret*.json",
    LOCKS: "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.* npm-shrinkwrap.json go.sum pylock*.toml",
    GENERATED: "*.min.js *.min.css *.map *.pb.go *.pb.cc *.pb.h *_pb2.py *_pb2.pyi *_pb2_grpc.py *.generated.* "
    "*_generated.* *.g.dart *.designer.cs *.snap",
}
PATTERNS = {reason: re.compile("|".join(map(translate, names.split()))) for reason, names in NAMES.items()}
SETTINGS_WITH_KEYS = re.compile(r"(credentials?|secrets?|passwords?|api.?keys?)\b.*\.(json|ya?ml|toml|ini|cfg|txt|csv)")
GENERATED_NOTICE = re.compile(
    r"^\W*(@generated\b|(code |this (file|code) (is|was) )?(auto-?|automatically )?generated\b.{0,200}"
    r"do not (edit|modify)|(this (file|code) (is|was) )?(auto-?|automatically )generated (by|from|file|code)\b)",
    re.I | re.M,
)
MINIFIED_LINE = 1000  # characters, on average


class FileSelection:
    """The files under `root` that are read, in order, and those that are left out."""

    def __init__(self, root: Path, repository: Repository | None) -> None:
        """`root` is resolved. A folder that git ignores is read as if there were no git: the author has named it."""
        self.root = root
        self.repository = None if repository and repository.ignores(root) else repository
        self.files: dict[Path, Repository | None] = {}
        self.left_out: dict[Path, str] = {}  # with the reason
        found = self._in_git(root, self.repository) if self.repository else self._on_disk(root, set())
        for file, its_repository in found:
            self._add(file, its_repository)
        self.files = dict(sorted(self.files.items(), key=lambda entry: self._rank(entry[0])))

    def _add(self, file: Path, repository: Repository | None) -> None:
        reason = reason_by_name(file.relative_to(self.root))
        if reason:
            self.left_out[file] = reason
            return
        self.files[file] = repository
        if len(self.files) > MAX_FILES:
            raise BadInput(
                f"The folder holds more than {MAX_FILES:,} files. Give a smaller one, or the files you need."
            )

    def _rank(self, file: Path) -> tuple[bool, tuple[str, ...]]:
        is_readme = file.parent == self.root and file.name.lower().startswith("readme")
        return not is_readme, (*file.parent.parts, file.stem, file.suffix)

    def _on_disk(self, folder: Path, seen: set[Path]) -> Iterator[tuple[Path, Repository | None]]:
        try:
            children = list(folder.iterdir())
        except OSError:  # a file, or something whose reading will say what is wrong
            yield folder, None
            return
        real = folder.resolve()
        if real in seen:
            return
        seen.add(real)
        if repository_root(folder) == folder:
            yield from self._in_git(folder, Repository(folder))
            return
        for child in sorted(children):
            if not (_is_hidden(child.name) or _is_run(child) or child.name.lower() in VENDORED_FOLDERS):
                yield from self._on_disk(child, seen)

    def _in_git(self, folder: Path, repository: Repository) -> Iterator[tuple[Path, Repository | None]]:
        files = repository.files_in(folder)
        runs = {file.parent for file in files if file.name == "journal.jsonl" and _is_run(file.parent)} - {folder}
        marked = repository.marked(files)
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
                yield file, repository


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # ~$ is Word's lock


def _is_run(folder: Path) -> bool:
    return all(os.access(folder / name, os.F_OK) for name in ("state.json", "journal.jsonl"))


def reason_by_name(path: PurePath) -> str:
    """Why a file is left out, or "" if it is read. `path` is relative to the folder that the author named."""
    *folders, name = [part.lower() for part in path.parts]
    if VENDORED_FOLDERS.intersection(folders):
        return VENDORED
    if GENERATED_FOLDERS.intersection(folders):
        return GENERATED
    if SETTINGS_WITH_KEYS.fullmatch(name):
        return KEYS
    return next((reason for reason, pattern in PATTERNS.items() if pattern.match(name)), "")


def reason_by_text(text: str, is_code: bool) -> str:
    """Why a file is left out once its text is known, or "" if it is kept."""
    is_minified = len(text) > 5 * MINIFIED_LINE and len(text) / (text.count("\n") + 1) > MINIFIED_LINE
    if is_code and (is_minified or GENERATED_NOTICE.search(text[:1000])):
        return GENERATED
    return ""
