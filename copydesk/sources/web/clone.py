"""Fetches the latest commits of a repository, under the same address rule as any URL."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from base64 import b64encode
from collections.abc import AsyncIterator, Set
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx2

from copydesk.domain.evidence import Skipped, Source
from copydesk.sources.files import read_file, read_folder, storable
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.git import Repository, git_environment
from copydesk.sources.web.download import (
    Download,
    Downloader,
    PrivateAddress,
    TemporaryFailure,
    Unauthorised,
    user_agent,
)
from copydesk.sources.web.sites import Remote
from copydesk.store.disk_usage import bytes_in

MAX_CLONE_BYTES = 500_000_000
MAX_SECONDS = 300
GREETING = b"/info/refs?service=git-upload-pack"  # what a git client asks first
BY_HAND = "clone it yourself and give the folder"


class Clone(NamedTuple):
    repository: Repository
    part: Path  # the folder or the file that the address picked


async def read_clone(
    remote: Remote, downloader: Downloader, allowed: Set[str], location: str
) -> tuple[list[Source], list[Skipped]] | None:
    """The files of a repository, or None if none answers there. A file's location is `location`, a #, and its path."""
    async with cloned(remote, downloader, allowed) as clone:
        return _read_part(*clone, location) if clone else None


@asynccontextmanager
async def cloned(
    remote: Remote, downloader: Downloader, allowed: Set[str], commits: int = 1
) -> AsyncIterator[Clone | None]:
    """A temporary clone with the latest `commits`, or None if no repository answers there."""
    greeting = await _greet(remote, downloader, allowed)
    if not greeting:
        yield None
        return
    url = greeting.url.copy_with(raw_path=greeting.url.raw_path.removesuffix(GREETING))  # after any redirects
    ref, path = _split_ref(remote.ref_and_path, greeting.body)
    if not shutil.which("git"):
        raise Unreadable("a git repository, and git is not installed; install it")
    environment = _environment(url, await downloader.checked_addresses(url, allowed))
    without_login = str(url.copy_with(userinfo=b""))
    home = Remote(url).home
    with tempfile.TemporaryDirectory(prefix="copydesk-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch).resolve()
        try:
            async with asyncio.timeout(MAX_SECONDS):
                await _git(top, environment, "init", "--template=")
                await _git(top, environment, "fetch", f"--depth={commits}", "--no-tags", "--", without_login, ref)
                await _git(top, environment, "checkout", "FETCH_HEAD")
        except TimeoutError:
            raise Unreadable(f"git did not finish in {MAX_SECONDS} s; {BY_HAND}") from None
        # A repository that needs a login is private, so its files get no links.
        repository = Repository(top, name=home.rpartition("/")[2], public_page=None if url.userinfo else home)
        part = (top / path).resolve()
        if not (part.is_relative_to(top) and part.exists()):
            raise Unreadable(f"the repository has no folder {path!r}; check the address")
        yield Clone(repository, part)


def _split_ref(ref_and_path: str, greeting: bytes) -> tuple[str, str]:
    """Splits feature/login/src after the branch or tag that the server lists, or else after a commit's id."""
    refs = re.findall(r" refs/(?:heads|tags)/([^\0\s]+)", greeting.decode(errors="replace"))
    matching = [ref for ref in refs if f"{ref_and_path}/".startswith(f"{ref}/")]
    ref = max(matching, key=len, default=ref_and_path.partition("/")[0])
    return ref or "HEAD", ref_and_path.removeprefix(ref).lstrip("/")


def _read_part(repository: Repository, part: Path, location: str) -> tuple[list[Source], list[Skipped]]:
    """Reads the folder or the file that the address picked."""

    def locate(name: str) -> str:
        return storable(f"{location}#{name}")

    if part.is_dir():
        return read_folder(part, repository, locate)
    source, scans = read_file(part, repository, locate(part.name))
    return [source] if source else [], scans


async def _greet(remote: Remote, downloader: Downloader, allowed: Set[str]) -> Download | None:
    """Asks the server for its branches, as git would. This follows the redirects, which git itself may not."""
    greeting = remote.url.copy_with(raw_path=remote.url.raw_path + GREETING)
    try:
        download = await downloader.get(greeting, allowed, is_page=False)
    except (TemporaryFailure, PrivateAddress):
        raise
    except Unauthorised:  # GitHub answers so for a page such as /features/actions, too
        if not remote.is_certain:
            return None
        raise Unreadable(f"a private repository, or none; check the address, or {BY_HAND}") from None
    except Unreadable:
        return None
    return download if download.content_type.startswith("application/x-git-") else None


def _environment(url: httpx2.URL, addresses: list[str]) -> dict[str, str]:
    """git reaches the checked addresses and no other, asks nothing, and runs nothing that the repository names."""
    port = url.port or {"http": 80, "https": 443}[url.scheme]
    bracketed = [f"[{address}]" if ":" in address else address for address in addresses]
    config = {
        "http.userAgent": f"git/2 {user_agent()}",  # servers tell git from a browser by the first word
        "core.hooksPath": os.devnull,
        "credential.helper": "",
        "fetch.unpackLimit": "1",  # one pack, not a file for each object
    }
    if url.host not in addresses:
        config["http.curloptResolve"] = f"{url.raw_host.decode()}:{port}:{','.join(bracketed)}"
    if url.userinfo:  # in a header, so that it is in no file and no command line
        login = b64encode(f"{url.username}:{url.password}".encode()).decode()
        config["http.extraHeader"] = f"Authorization: Basic {login}"
    environment = git_environment() | {
        "GIT_ALLOW_PROTOCOL": "http:https",
        "GIT_ASKPASS": "",
        "GIT_CONFIG_GLOBAL": os.devnull,  # it could rewrite the URL
        "GIT_CONFIG_COUNT": str(len(config)),
        "GIT_LFS_SKIP_SMUDGE": "1",
        "GIT_TERMINAL_PROMPT": "0",
    }
    for number, (key, value) in enumerate(config.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment


async def _git(top: Path, environment: dict[str, str], *arguments: str) -> None:
    command = ["git", "-c", "http.followRedirects=false", *arguments]  # an old git reads no config from variables
    nowhere = subprocess.DEVNULL
    git = await asyncio.create_subprocess_exec(
        *command, cwd=top, env=environment, stdin=nowhere, stdout=nowhere, stderr=nowhere
    )
    try:
        while git.returncode is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(git.wait(), 1)
            if bytes_in(top) > MAX_CLONE_BYTES:
                raise Unreadable(f"too large: the limit is {MAX_CLONE_BYTES // 10**6} MB a repository; {BY_HAND}")
    finally:
        if git.returncode is None:
            git.terminate()  # git then ends its own helpers
            await git.wait()
    if git.returncode:
        raise Unreadable(f"git could not {arguments[0]} it; check the branch in the address, or {BY_HAND}")
