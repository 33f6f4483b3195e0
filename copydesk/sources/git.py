"""What git knows of a folder on disk: which files belong to it, and at which commit readers can see them."""

import hashlib
import os
import re
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Source
from copydesk.sources.web.sites import permalink, web_host
from copydesk.sources.web.urls import is_public_name

# https://user@host:port/path.git, ssh://git@host:22/path.git or git@host:path.git
REMOTE = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?(scheme)(?P<port>:\d+)?/|:/?)(?P<path>[\w./~-]+?)(?:\.git)?/?"
)
# Set when copydesk is run from a git hook, and true of that repository alone.
HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def git_environment() -> dict[str, str]:
    """The environment to run git in."""
    return {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}


def repository_root(path: Path) -> Path | None:
    """The top of the working tree that a resolved path is in."""
    for folder in (path, *path.parents):
        if os.access(folder / ".git" / "HEAD", os.F_OK) or os.path.isfile(folder / ".git"):  # noqa: PTH113  (Path's raises)
            return folder
    return None


def link_to_commit(source: Source, home: str, path: str) -> None:
    """Links a source to its place in the public repository at `home`, if it is the same as at its commit."""
    if not source.commit:
        return
    source.url = permalink(home, source.commit, path)
    if source.title == Path(path).stem:
        source.title = f"{home.rpartition('/')[2]}/{path}"


class Repository:
    """A working tree, whose top folder is `top`."""

    def __init__(self, top: Path, name: str = "", public_page: str | None = None) -> None:
        """A clone is told its `name`, and its `public_page` if it was fetched without a login."""
        self.top = top
        self.public_page = public_page
        self._name = name

    def ignores(self, folder: Path) -> bool:
        return folder != self.top and bool(self._git("check-ignore", "--", f"./{folder.relative_to(self.top)}"))

    def files_in(self, folder: Path) -> list[Path]:
        """The files of a folder that git does not ignore, whether they are committed or not."""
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
        """The files that .gitattributes calls vendored or generated."""
        names = "\0".join(file.relative_to(self.top).as_posix() for file in files)
        fields = self._git("check-attr", "-z", "--stdin", "linguist-vendored", "linguist-generated", given=names)
        parts = fields.split("\0")
        values = zip(parts[::3], parts[2::3], strict=False)
        return {self.top / name for name, value in values if value in ("set", "true")}

    def commit_of(self, path: str, data: bytes) -> str:
        """The id of `commit` if the file holds these very bytes there, and "" if it is new or has changed."""
        blob = self._blobs.get(path, "")
        # git's own comparison would run any filter that the repository's config names.
        digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
        for content in (data, data.replace(b"\r\n", b"\n")):
            if digest(b"blob %d\0%b" % (len(content), content)).hexdigest() == blob:
                return self.commit
        return ""

    @cached_property
    def commit(self) -> str:
        """The newest commit under HEAD that has been pushed, so that links to it work. HEAD if none is known to be."""
        listed = self._git("rev-list", "--boundary", "HEAD", "--not", "--remotes", "--").split()
        pushed = [line.removeprefix("-") for line in listed if line.startswith("-")]
        return pushed[0] if pushed else self._git("rev-parse", "--verify", "HEAD").strip()

    @cached_property
    def remote_page(self) -> str | None:
        """A guess at the repository's page, from its remote. It may be private, so only the author can confirm it."""
        remotes = self._git("remote").split()
        if not remotes:
            return None
        name = "origin" if "origin" in remotes else remotes[0]
        remote = REMOTE.fullmatch(self._git("config", "--get", f"remote.{name}.url").strip())
        if not remote:
            return None
        is_http = remote["scheme"] in ("http", "https")
        host = remote["host"] if is_http else web_host(remote["host"])
        if not is_public_name(host):
            return None
        site = f"{remote['scheme']}://{host}{remote['port'] or ''}" if is_http else f"https://{host}"
        return f"{site}/{remote['path']}"

    @property
    def name(self) -> str:
        return self._name or (self.remote_page.rpartition("/")[2] if self.remote_page else self.top.name)

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """The id of each file at `commit`, by its path."""
        blobs = {}
        for entry in self._git("ls-tree", "-r", "-z", self.commit).split("\0")[:-1]:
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
