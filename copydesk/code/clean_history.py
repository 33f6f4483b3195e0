"""Rewrites a repository's recent history into a new one that holds nothing which may not reach a model.

The new history has only the files that are shown today, also under their earlier names, with their secrets masked.
What is left out is in no object of it, so no git command can bring it back.
"""

import os
import re
import subprocess
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from copydesk.code.masking import mask_file
from copydesk.sources.file_selection import KEYS, reason_by_name
from copydesk.sources.git import git_environment

MOST_COMMITS = 1000
MOST_BYTES = 30_000_000  # of all the versions of all files
LARGEST_FILE = 1_000_000
FILE_MODES = ("100644", "100755")
ABBREVIATIONS = range(7, 13)  # the lengths at which a real commit's id can be typed
CUT_SHORT = "\n(The history before this commit is left out, so it seems to add every file.)\n"


class Change(NamedTuple):
    path: str
    mode: str  # 000000 if the file is deleted
    blob: str
    renamed_from: str = ""


@dataclass
class Commit:
    id: str
    parents: list[str]
    author: str
    written: str
    committed: str
    message: str
    changes: list[Change]  # against the first parent


def head_of(folder: Path) -> str:
    """The id of the commit that is checked out, or "" if there is none yet."""
    try:
        return _read(folder, "rev-parse", "--verify", "HEAD").strip()
    except subprocess.CalledProcessError:
        return ""


def write_clean_history(folder: Path, names: set[str], target: Path) -> dict[str, str]:
    """Makes `target` a repository with the history of the files `names`. Maps each new commit's id to the real one."""
    commits = _log(folder)
    lives = _lives(folder, commits, names)
    commits = _within_budget(folder, commits, lives)
    if not commits:
        return {}
    _complete_the_ends(folder, commits, lives)
    marks = {commit.id: number for number, commit in enumerate(reversed(commits), 1)}
    stream = b"".join(_import_stream(folder, commits, marks))

    clean_git(target, "init", "--quiet", "--template=", "--initial-branch=main")
    clean_git(target, "fast-import", "--quiet", "--force", "--export-marks=.git/marks", stdin=stream)
    clean_git(target, "read-tree", "HEAD")
    exported = dict(line.split() for line in (target / ".git/marks").read_text().splitlines())
    (target / ".git/marks").unlink()
    real_ids = {exported[f":{mark}"]: real for real, mark in marks.items()}
    (target / ".git/packed-refs").write_bytes(_real_ids_as_refs(real_ids).encode())
    return real_ids


def clean_git(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    """Runs git in a clean repository, without the author's settings, so that it prints the same for everyone."""
    environment = git_environment() | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True, check=True
    )
    return done.stdout.decode(errors="replace")


def _log(folder: Path) -> list[Commit]:
    """The newest commits, each before its parents. A folder inside a repository gets only those that touch it."""
    boundary = uuid.uuid4().hex
    form = f"--format={boundary}%H%x00%P%x00%an%x00%ad%x00%cd%x00%B"
    options = ["--date-order", "--parents", "--root", "--raw", "-z", "--no-abbrev", "--find-renames", "--date=raw"]
    options += ["--diff-merges=first-parent", "--no-show-signature", "--no-color", "--encoding=UTF-8"]
    only_here = [] if (folder / ".git").exists() else ["--first-parent", "--relative", "--", "."]
    commits = []
    for record in _read(folder, "log", f"-{MOST_COMMITS}", form, *options, "HEAD", *only_here).split(boundary)[1:]:
        commit, parents, author, written, committed, message, *raw = record.split("\0")
        commits.append(Commit(commit, parents.split(), author, written, committed, message, list(_changes(raw))))
    return commits


def _changes(raw: list[str]) -> Iterator[Change]:
    fields = iter(raw)
    for field in fields:
        if field.strip():
            _, mode, _, blob, status = field.split()
            renamed_from = next(fields) if status.startswith("R") else ""
            yield Change(next(fields), mode, blob, renamed_from)


def _lives(folder: Path, commits: list[Commit], names: set[str]) -> dict[str, range]:
    """For each path, the places in `commits` at which it is one of today's files, and not a deleted namesake."""
    old_names = {change.renamed_from for commit in commits for change in commit.changes} - {""}
    allowed = {name for name in old_names - _ignored(folder, old_names) if _may_be_shown(name)}
    lives = {name: range(len(commits)) for name in names}
    for place, commit in enumerate(commits):
        for change in commit.changes:
            if change.renamed_from in allowed and place in lives.get(change.path, ()):
                lives.setdefault(change.renamed_from, range(place, len(commits)))
                continue
            gone = change.renamed_from or (change.path if change.mode not in FILE_MODES else "")
            if place in lives.get(gone, ()):
                lives[gone] = range(lives[gone].start, place)
    return lives


def _may_be_shown(name: str) -> bool:
    path = PurePosixPath(name)
    return not any(part.startswith(".") for part in path.parts) and reason_by_name(PurePosixPath(path.name)) != KEYS


def _ignored(folder: Path, names: set[str]) -> set[str]:
    try:
        return set(_read(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin="\0".join(names)).split("\0"))
    except subprocess.CalledProcessError as error:
        return set() if error.returncode == 1 else names  # 1 says that none is ignored


def _within_budget(folder: Path, commits: list[Commit], lives: dict[str, range]) -> list[Commit]:
    """The newest commits whose files fit in MOST_BYTES. A change to a file that is not shown becomes a deletion."""
    for place, commit in enumerate(commits):
        commit.changes = _shown(commit.changes, place, lives)
    sizes = _sizes(folder, commits)
    total = 0
    for place, commit in enumerate(commits):
        total += sum(sizes.pop(change.blob, 0) for change in commit.changes)
        if total > MOST_BYTES:
            return commits[: place + 1]
    return commits


def _shown(changes: list[Change], place: int, lives: dict[str, range]) -> list[Change]:
    shown = [Change(change.renamed_from, "", "") for change in changes if change.renamed_from]
    for change in changes:
        is_shown = change.mode in FILE_MODES and place in lives.get(change.path, ())
        shown.append(change if is_shown else Change(change.path, "", ""))
    return shown


def _complete_the_ends(folder: Path, commits: list[Commit], lives: dict[str, range]) -> None:
    """Gives a whole tree to each commit whose first parent is cut off."""
    kept = {commit.id for commit in commits}
    for place, commit in enumerate(commits):
        if commit.parents and commit.parents[0] not in kept:
            tree = []
            for entry in _read(folder, "ls-tree", "-r", "-z", commit.id).split("\0")[:-1]:
                about, _, path = entry.partition("\t")
                mode, _, blob = about.split()
                tree.append(Change(path, mode, blob))
            commit.changes = _shown(tree, place, lives)
            commit.message += CUT_SHORT


def _sizes(folder: Path, commits: list[Commit]) -> dict[str, int]:
    """The size of each version of a file in some commits, except for those that are too large to keep."""
    blobs = {change.blob for commit in commits for change in commit.changes} - {""}
    answers = _read(folder, "cat-file", "--batch-check", stdin="".join(f"{blob}\n" for blob in sorted(blobs)))
    sizes = {blob: int(size) for blob, size in re.findall(r"^(\w+) blob (\d+)$", answers, re.M)}
    return {blob: size for blob, size in sizes.items() if size <= LARGEST_FILE}


def _contents(folder: Path, commits: list[Commit]) -> dict[str, bytes]:
    sizes = _sizes(folder, commits)
    answers = _read_bytes(folder, "cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in sizes))
    contents = {}
    end = -1
    for blob, size in sizes.items():
        start = answers.index(b"\n", end + 1) + 1  # after the line that names the blob
        end = start + size
        contents[blob] = answers[start:end]
    return contents


def _import_stream(folder: Path, commits: list[Commit], marks: dict[str, int]) -> Iterator[bytes]:
    """The commits and their tags, in the language of `git fast-import`."""
    contents = _contents(folder, commits)
    blob_marks: dict[tuple[str, str], int] = {}  # what is masked depends on the file's name, too
    for commit in reversed(commits):
        lines = []
        for change in commit.changes:
            path = "".join(f"\\{byte:03o}" for byte in os.fsencode(change.path))
            if change.blob not in contents:
                lines.append(f'D "{path}"\n')
                continue
            version = change.blob, change.path
            if version not in blob_marks:
                blob_marks[version] = len(marks) + len(blob_marks) + 1
                yield b"blob\nmark :%d\n%b" % (blob_marks[version], _data(contents[change.blob], change.path))
            lines.append(f'M {change.mode} :{blob_marks[version]} "{path}"\n')
        yield _commit_header(commit, marks) + "".join(sorted(lines)).encode()  # deletions come first
    for tag in _read(folder, "for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", "refs/tags").split(
        "\n"
    ):
        if tag and tag.split()[-1] in marks:
            yield os.fsencode(f"reset {tag.split()[0]}\nfrom :{marks[tag.split()[-1]]}\n")


def _commit_header(commit: Commit, marks: dict[str, int]) -> bytes:
    person = re.sub(r"[<>\n]", "", commit.author) + " <>"  # a model has no use for the address
    opening = (
        f"reset refs/heads/main\ncommit refs/heads/main\nmark :{marks[commit.id]}\n"
        f"author {person} {commit.written}\ncommitter {person} {commit.committed}\n"
    )
    parents = [marks[parent] for parent in commit.parents if parent in marks]
    links = "".join(f"{'merge' if at else 'from'} :{parent}\n" for at, parent in enumerate(parents))
    has_whole_tree = commit.message.endswith(CUT_SHORT)
    return os.fsencode(opening) + _data(os.fsencode(commit.message)) + links.encode() + b"deleteall\n" * has_whole_tree


def _data(content: bytes, name: str = "") -> bytes:
    masked = mask_file(content, name)
    return b"data %d\n%b\n" % (len(masked), masked)


def _real_ids_as_refs(real_ids: dict[str, str]) -> str:
    """Refs by which `git show` finds a commit from its real id, whole or abbreviated."""
    refs: dict[str, str] = {}
    for clean, real in real_ids.items():
        refs |= {f"refs/{real[:length]}": clean for length in ABBREVIATIONS}
        if len(real) == len(clean) and real != clean:
            refs[f"refs/replace/{real}"] = clean
    return "".join(f"{clean} {name}\n" for name, clean in sorted(refs.items()))


def _read(folder: Path, *arguments: str, stdin: str = "") -> str:
    return os.fsdecode(_read_bytes(folder, *arguments, stdin=stdin))


def _read_bytes(folder: Path, *arguments: str, stdin: str = "") -> bytes:
    """Asks the real repository. Git fetches nothing, and runs no program that the repository's config names."""
    command = ["git", "-c", "core.fsmonitor=false", "-c", "log.follow=false", *arguments]
    environment = git_environment() | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    given = os.fsencode(stdin)
    return subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, check=True).stdout
