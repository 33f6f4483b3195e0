"""What stands behind the addresses of well-known sites: a paper, a file or a repository."""

from typing import NamedTuple
from urllib.parse import quote

import httpx2

ARXIV_HOSTS = ("arxiv.org", "export.arxiv.org")
# Where each shows a file at a commit. Most other servers answer to GitHub's form, too.
FILE_PATHS = {
    "github.com": "blob",
    "gitee.com": "blob",
    "gitlab.com": "-/blob",
    "codeberg.org": "src/commit",
    "bitbucket.org": "src",
}


class Remote(NamedTuple):
    url: httpx2.URL
    ref: str = "HEAD"
    folder: str = ""
    is_certain: bool = False  # the address ends in .git, so it is no page


def paper_behind(url: httpx2.URL) -> httpx2.URL | None:
    if _site(url) in ARXIV_HOSTS and url.path.startswith("/abs/"):
        return url.copy_with(raw_path=url.raw_path.replace(b"/abs/", b"/pdf/", 1))
    return None


def raw_file_behind(url: httpx2.URL) -> httpx2.URL | None:
    path = url.raw_path.partition(b"?")[0]
    if _site(url) == "gitlab.com" and b"/-/blob/" in path:
        return url.copy_with(raw_path=path.replace(b"/-/blob/", b"/-/raw/", 1))
    match path.split(b"/"):
        case [_, owner, name, b"blob", *file] if _site(url) == "github.com":
            return url.copy_with(host="raw.githubusercontent.com", raw_path=b"/".join([b"", owner, name, *file]))
    return None


def repository_behind(url: httpx2.URL) -> Remote | None:
    """The repository that an address may name. Only its server can tell."""
    parts = url.path.strip("/").split("/")

    def at(*names: str) -> httpx2.URL:
        return url.copy_with(raw_path=quote("/".join(["", *names])).encode(), fragment=None)

    if parts[-1].endswith(".git"):
        return Remote(at(*parts), is_certain=True)
    if _site(url) not in FILE_PATHS or not url.path.isprintable():
        return None
    match parts:
        case [owner, name]:
            return Remote(at(owner, f"{name}.git"))
        case [owner, name, "tree", ref, *folder] | [owner, name, "-", "tree", ref, *folder]:
            return Remote(at(owner, f"{name}.git"), ref, "/".join(folder))
    return None


def permalink(home: str, commit: str, path: str) -> str:
    """A file at a commit, on the site of the repository at `home`. With no path, the repository's tree."""
    files = FILE_PATHS.get(_site(httpx2.URL(home)), "blob")
    if not path:
        return f"{home}/{files.replace('blob', 'tree')}/{commit}"
    return f"{home}/{files}/{commit}/{quote(path, errors='surrogateescape')}"


def _site(url: httpx2.URL) -> str:
    return url.host.removeprefix("www.")
