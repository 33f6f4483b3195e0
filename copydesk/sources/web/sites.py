"""What stands behind the addresses of well-known sites: a paper, a file or a repository."""

import re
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
    """A repository on the web, and the part of it that an address picks."""

    url: httpx2.URL
    ref_and_path: str = ""  # as in main/src; a branch may hold a slash, so only the server knows where it ends
    is_certain: bool = False  # the address ends in .git, so it is no page

    @property
    def home(self) -> str:
        """The repository's own page."""
        return str(self.url.copy_with(userinfo=b"")).removesuffix(".git")


def paper_behind(url: httpx2.URL) -> httpx2.URL | None:
    """The PDF behind an arXiv abstract."""
    if _site(url) in ARXIV_HOSTS and url.path.startswith("/abs/"):
        return url.copy_with(raw_path=url.raw_path.replace(b"/abs/", b"/pdf/", 1))
    return None


def raw_file_behind(url: httpx2.URL) -> httpx2.URL | None:
    """The file behind its page on GitHub or GitLab."""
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
    site = _site(url)
    if not url.path.isprintable():
        return None
    if "-" in parts:  # GitLab, on any host, ends a project's path so, after any number of subgroups
        project, view = parts[: parts.index("-")], parts[parts.index("-") + 1 :]
    elif site in FILE_PATHS:
        project, view = (parts, []) if site == "gitlab.com" and "tree" not in parts else (parts[:2], parts[2:])
    else:
        return None
    if len(project) < 2:
        return None
    repository = at(*project[:-1], f"{project[-1]}.git")
    match site, view:
        case _, []:
            return Remote(repository)
        case (_, ["tree", *rest]) | ("codeberg.org", ["src", _, *rest]) | ("bitbucket.org", ["src", *rest]):
            return Remote(repository, "/".join(rest))
    return None


def permalink(home: str, commit: str, path: str) -> str:
    """The address of a file at a commit, in the repository whose page is `home`. The path "." gives its tree."""
    files = FILE_PATHS.get(_site(httpx2.URL(home)), "blob")
    if path == ".":
        return f"{home}/{files.replace('blob', 'tree')}/{commit}"
    return f"{home}/{files}/{commit}/{quote(path)}"


def file_on_branch(remote: Remote, path: str) -> str:
    """The address of a file whose commit is not known, under the branch and folder that `remote` picks."""
    address = permalink(remote.home, quote(remote.ref_and_path or "HEAD"), path)
    return address.replace("/src/commit/HEAD/", "/src/").replace("/src/commit/", "/src/branch/")  # on Codeberg


def web_host(ssh_host: str) -> str:
    """The site behind the host of an SSH remote, which may be an alias such as github.com-work or ssh.github.com."""
    for site in FILE_PATHS:
        name = site.partition(".")[0]
        if re.fullmatch(rf"([\w-]+[._-])?({re.escape(site)}|{name})([_-][\w-]+)?", ssh_host.lower()):
            return site
    return ssh_host


def _site(url: httpx2.URL) -> str:
    return url.host.removeprefix("www.")
