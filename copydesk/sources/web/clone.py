"""Fetches one commit of a repository, under the same address rule as any URL."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from base64 import b64encode
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

import httpx2

from copydesk.domain.evidence import Skipped, Source
from copydesk.sources.files import read_folder, storable
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.git import Repository, git_environment
from copydesk.sources.web.download import (
    Downloader,
    PrivateAddress,
    TemporaryFailure,
    Unauthorised,
    checked_addresses,
    user_agent,
)
from copydesk.sources.web.sites import Remote
from copydesk.sources.web.urls import shown

MAX_CLONE_BYTES = 500_000_000
MAX_SECONDS = 300
GREETING = b"/info/refs?service=git-upload-pack"  # what a git client asks first
BY_HAND = "clone it yourself and give the folder"


async def read_clone(
    remote: Remote, downloader: Downloader, allowed: Set[str], location: str
) -> tuple[list[Source], list[Skipped]] | None:
    """None if no repository answers there. A file's location is the repository's, a #, and its path."""
    url = await _answering(remote, downloader, allowed)
    if not url:
        return None
    if not shutil.which("git"):
        raise Unreadable("a git repository, and git is not installed; install it")
    environment = _environment(url, await checked_addresses(url, allowed))
    public = shown(str(url))
    with tempfile.TemporaryDirectory(prefix="copydesk-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch).resolve()
        try:
            async with asyncio.timeout(MAX_SECONDS):
                await _git(top, environment, "init", "--template=")
                await _git(top, environment, "fetch", "--depth=1", "--no-tags", "--", public, remote.ref)
                await _git(top, environment, "checkout", "FETCH_HEAD")
        except TimeoutError:
            raise Unreadable(f"git did not finish in {MAX_SECONDS} s; {BY_HAND}") from None
        root = (top / remote.folder).resolve()
        if not (root.is_relative_to(top) and root.is_dir()):
            raise Unreadable(f"the repository has no folder {remote.folder!r}; check the address")
        repository = Repository(top, home=public.removesuffix(".git"))
        return read_folder(root, repository, lambda name: storable(f"{location}#{name}"))


async def _answering(remote: Remote, downloader: Downloader, allowed: Set[str]) -> httpx2.URL | None:
    """Where the repository is, after any redirects. git itself is allowed to follow none."""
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
    if not download.content_type.startswith("application/x-git-"):
        return None
    return download.url.copy_with(raw_path=download.url.raw_path.removesuffix(GREETING))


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
            if _size(top) > MAX_CLONE_BYTES:
                raise Unreadable(f"too large: the limit is {MAX_CLONE_BYTES // 10**6} MB a repository; {BY_HAND}")
    finally:
        if git.returncode is None:
            git.terminate()  # git then ends its own helpers
            await git.wait()
    if git.returncode:
        raise Unreadable(f"git could not {arguments[0]} it; check the branch in the address, or {BY_HAND}")


def _size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # git renames files as it goes
                size += Path(parent, name).lstat().st_size
    return size
