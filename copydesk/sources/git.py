"""What git knows of a folder on disk: which files belong, and where each can be seen at its commit."""

import hashlib
import os
import re
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.sources.web.sites import permalink
from copydesk.sources.web.urls import is_public_name

# https://user@host:port/path.git, ssh://git@host:22/path.git or git@host:path.git
REMOTE = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?(scheme)(?P<port>:\d+)?/|:/?)(?P<path>[\w./~-]+?)(?:\.git)?/?"
)
# Set when copydesk is run from a git hook, and true of that repository alone.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def git_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}


def repository_root(path: Path) -> Path | None:
    """The top of the working tree that a resolved path is in."""
    for folder in (path, *path.parents):
        if os.access(folder / ".git" / "HEAD", os.F_OK) or os.path.isfile(folder / ".git"):  # noqa: PTH113  (Path's raises)
            return folder
    return None


class Repository:
    def __init__(self, top: Path, home: str | None = None) -> None:
        """`home` is the repository's page on the web, if its remote does not say."""
        self.top = top
        self._given_home = home

    def ignores(self, folder: Path) -> bool:
        return folder != self.top and bool(self._git("check-ignore", "--", f"./{folder.relative_to(self.top)}"))

    def files_in(self, folder: Path) -> list[Path]:
        """Those that git does not ignore, be they committed or not."""
        try:
            listed = self._run("ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=folder)
            forced = self._run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard", folder=folder)
        except (OSError, subprocess.CalledProcessError):
            raise BadInput(
                f"{folder} is in a git repository, and git could not say which files it ignores. "
                "Install git and check that `git status` works there, or name the files that you need."
            ) from None
        names = set(listed.split("\0")) - set(forced.split("\0")) - {""}
        return [folder / name for name in names]

    def marked(self, files: list[Path]) -> set[Path]:
        """Those that .gitattributes calls vendored or generated."""
        names = "\0".join(file.relative_to(self.top).as_posix() for file in files)
        fields = self._git("check-attr", "-z", "--stdin", "linguist-vendored", "linguist-generated", given=names)
        parts = fields.split("\0")
        values = zip(parts[::3], parts[2::3], strict=False)
        return {self.top / name for name, value in values if value in ("set", "true")}

    def link(self, name: str, data: bytes) -> str | None:
        """The permalink of a file, if these bytes are what was committed."""
        blob = self._blobs.get(name) if self.home else None
        if not (self.home and blob):
            return None
        # git's own comparison would run any filter that the repository's config names.
        digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
        for content in (data, data.replace(b"\r\n", b"\n")):
            if digest(b"blob %d\0%b" % (len(content), content)).hexdigest() == blob:
                return permalink(self.home, self.commit, name)
        return None

    @cached_property
    def commit(self) -> str:
        return self._git("rev-parse", "--verify", "HEAD").strip()

    @cached_property
    def home(self) -> str | None:
        if self._given_home:
            return self._given_home
        remotes = self._git("remote").split()
        if not remotes:
            return None
        name = "origin" if "origin" in remotes else remotes[0]
        remote = REMOTE.fullmatch(self._git("config", "--get", f"remote.{name}.url").strip())
        if not (remote and is_public_name(remote["host"])):
            return None
        if remote["scheme"] in ("http", "https"):
            return f"{remote['scheme']}://{remote['host']}{remote['port'] or ''}/{remote['path']}"
        return f"https://{remote['host']}/{remote['path']}"

    @property
    def name(self) -> str:
        return self.home.rpartition("/")[2] if self.home else self.top.name

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """The id of each committed file."""
        blobs = {}
        for entry in self._git("ls-tree", "-r", "-z", "HEAD").split("\0")[:-1]:
            about, _, name = entry.partition("\t")
            blobs[name] = about.split()[2]
        return blobs

    def _git(self, *arguments: str, given: str = "") -> str:
        """What git prints, or nothing if it fails: there may be no commit yet, or no git."""
        with suppress(OSError, subprocess.CalledProcessError):
            return self._run(*arguments, folder=self.top, given=given)
        return ""

    def _run(self, *arguments: str, folder: Path, given: str = "") -> str:
        command = ["git", "-c", "core.fsmonitor=false", *arguments]  # a monitor is a program that the config names
        done = subprocess.run(
            command, cwd=folder, env=git_environment(), input=os.fsencode(given), capture_output=True, check=True
        )
        return os.fsdecode(done.stdout)
