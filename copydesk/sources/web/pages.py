"""Reads a URL as a source: the page, or the paper, file or repository that stands behind it."""

import asyncio
import re
from collections.abc import Sequence, Set
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from pathlib import PurePath

import httpx2
from pydantic import BaseModel

from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import one_line, printable
from copydesk.sources.formats import READERS, parse
from copydesk.sources.formats.document import NeedsBrowser, Unreadable, text_of
from copydesk.sources.formats.html_tree import tree_of
from copydesk.sources.secrets import MASK
from copydesk.sources.web.browser import render
from copydesk.sources.web.clone import Clone, cloned, read_clone
from copydesk.sources.web.download import Download, Downloader, NoSuchPage, TemporaryFailure, parsed
from copydesk.sources.web.sites import paper_behind, raw_file_behind, repository_behind
from copydesk.sources.web.urls import is_redacted, is_web_url, keys_in, redacted

MAX_LINKS = 200
SHORTEST_KEY = 6  # a shorter value may well be a word of the page
OFFICE = "application/vnd.openxmlformats-officedocument"
SUFFIX_OF_TYPE = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "text/vtt": ".vtt",
    "text/rtf": ".rtf",
    "application/rtf": ".rtf",
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.oasis.opendocument.presentation": ".odp",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    f"{OFFICE}.wordprocessingml.document": ".docx",
    f"{OFFICE}.presentationml.presentation": ".pptx",
    f"{OFFICE}.spreadsheetml.sheet": ".xlsx",
}
IN_MENU = "ancestor::nav or ancestor::header or ancestor::footer or ancestor::aside"


class Link(BaseModel):
    url: str
    text: str


class Page(BaseModel):
    """What a URL gave: a source and its links, or the reason why there is none."""

    url: str  # as asked for; `source.url` is where it led
    source: Source | None = None
    skipped: list[Skipped] = []
    links: list[Link] = []
    dead: bool = False  # there is no such page

    @property
    def found(self) -> tuple[list[Source], list[Skipped]]:
        return [self.source] if self.source else [], self.skipped


class Web:
    """Reads pages and repositories for one run."""

    def __init__(self, allow_hosts: Sequence[str] = (), chromium: str | None = None, timeout: float = 20) -> None:
        self._allow_hosts = set(allow_hosts)
        self._chromium = chromium
        self._timeout = timeout
        self._downloader = Downloader(timeout)
        self._browser = asyncio.Lock()

    async def read(self, url: str, trusted: bool = False, location: str = "") -> Page:
        """Reads a page. `trusted` says that the author gave the URL, so that its own host may be private.

        The page is filed under `location`, which is the redacted URL by default.
        """
        location = location or redacted(url)
        try:
            target = parsed(url.strip())
            page = await self._read(target, self._allowed(target, trusted), location)
        except Unreadable as error:
            skipped = [Skipped(location=location, reason=str(error))]
            return Page(url=location, skipped=skipped, dead=isinstance(error, NoSuchPage))
        _remove_keys(page, [key for key in keys_in(url) if len(key) >= SHORTEST_KEY])
        return page

    async def repository(self, url: str, location: str) -> tuple[list[Source], list[Skipped]] | None:
        """The files of a repository that the author gave, or None if the URL is only a page."""
        try:
            target = parsed(url.strip())
            remote = repository_behind(target)
            if not remote:
                return None
            return await read_clone(remote, self._downloader, self._allowed(target, trusted=True), location)
        except Unreadable as error:
            return [], [Skipped(location=location, reason=str(error))]

    def clone(self, url: str, commits: int) -> AbstractAsyncContextManager[Clone | None]:
        """A temporary clone of a repository that the author gave, or None for a page. Raises Unreadable."""
        target = parsed(url.strip())
        remote = repository_behind(target)
        if not remote:
            return nullcontext()
        return cloned(remote, self._downloader, self._allowed(target, trusted=True), commits)

    async def aclose(self) -> None:
        await self._downloader.aclose()

    def _allowed(self, url: httpx2.URL, trusted: bool) -> set[str]:
        return self._allow_hosts | {url.raw_host.decode()} if trusted else self._allow_hosts

    async def _read(self, url: httpx2.URL, allowed: Set[str], location: str) -> Page:
        raw_file = raw_file_behind(url)
        download = await self._downloader.get(raw_file or url, allowed)
        page = await self._page(download, allowed, location)
        if page.source and (raw_file or not page.source.url):  # a redirect may have led to a signed address
            page.source.url = _for_readers(url.copy_with(query=None) if raw_file else url)
        paper = paper_behind(download.url)
        if paper and page.source:
            return await self._paper(paper, allowed, page.source)
        return page

    async def _paper(self, url: httpx2.URL, allowed: Set[str], abstract: Source) -> Page:
        """The text of a paper's PDF, under the title, authors and date that its page gives."""
        page = await self._page(await self._downloader.get(url, allowed), allowed, abstract.location)
        if page.source:
            page.source.title, page.source.url = abstract.title, abstract.url
            page.source.author = abstract.author or page.source.author
            page.source.date = page.source.date or abstract.date  # the PDF's is that of its version
        return page

    async def _page(self, download: Download, allowed: Set[str], location: str) -> Page:
        try:
            return await asyncio.to_thread(_page_of, download, location)
        except NeedsBrowser:
            rendered = await self._render(download, allowed)
            return await asyncio.to_thread(_page_of, rendered, location, rendered=True)

    async def _render(self, first: Download, allowed: Set[str]) -> Download:
        start = str(first.url.copy_with(userinfo=b"", fragment=None))

        async def fetch(url: str) -> tuple[str, bytes]:
            download = first if url == start else await self._downloader.get(parsed(url), allowed)
            return download.content_type, download.body

        try:
            async with self._browser:
                url, html = await render(start, fetch, self._chromium, self._timeout)
        except TimeoutError:
            raise TemporaryFailure(f"its scripts did not finish in {self._timeout:g} s; try again") from None
        return Download(parsed(url), "text/html", printable(html).encode())


def may_be_repository(url: str) -> bool:
    with suppress(Unreadable):
        return repository_behind(parsed(url)) is not None
    return False


def _page_of(download: Download, location: str, rendered: bool = False) -> Page:
    name = _file_name(download)
    source, skipped = parse(download.body, name, location, rendered)
    if source:
        claimed_host = source.url.split("/")[2] if source.url else None
        if claimed_host != download.url.netloc.decode():  # a page cannot claim to be another site's
            source.url = _for_readers(download.url)
    links = _links(text_of(download.body), download.url) if name.endswith(".html") else []
    return Page(url=location, source=source, skipped=skipped, links=links)


def _for_readers(url: httpx2.URL) -> str | None:
    """The address to link, or None if it would have to lose a part."""
    address = redacted(str(url))
    return None if is_redacted(address) else address


def _remove_keys(page: Page, keys: list[str]) -> None:
    """A page may repeat the key that it was fetched with."""
    source = page.source
    for key in keys:
        page.links = [link for link in page.links if key not in link.url + link.text]
        if not source:
            continue
        dots = MASK * len(key)
        source.text, source.title = source.text.replace(key, dots), source.title.replace(key, dots)
        source.headings = [heading._replace(title=heading.title.replace(key, dots)) for heading in source.headings]
        if source.url and key in source.url:
            source.url = None


def _file_name(download: Download) -> str:
    """The name that a file of this format would have."""
    kind = download.content_type.partition(";")[0].strip().lower()
    path = PurePath(download.url.path)
    own_suffix = path.suffix.lower() if path.suffix.lower() in READERS else ""
    # Servers call Markdown, code and notebooks text/plain, and a download octet-stream.
    suffix = ".pdf" if download.body.startswith(b"%PDF-") else SUFFIX_OF_TYPE.get(kind, own_suffix)
    if not suffix and kind and not re.search(r"^text/|json|xml$", kind):
        raise Unreadable(f"{one_line(kind)[:60]} is not a supported format")
    stem = path.stem if own_suffix else path.name
    return f"{stem or download.url.host}{suffix or '.txt'}"


def _links(html: str, url: httpx2.URL) -> list[Link]:
    """The page's links, with those in its text before those in its menus."""
    tree, base = tree_of(html), url
    with suppress(Unreadable):
        base = parsed(tree.xpath("string(//base/@href)"), url)
    links: dict[str, Link] = {}
    for anchor in [*tree.xpath(f"//a[@href][not({IN_MENU})]"), *tree.xpath(f"//a[@href][{IN_MENU}]")]:
        with suppress(Unreadable):
            target = redacted(str(parsed(anchor.get("href").strip(), base)))
            if is_web_url(target) and target != redacted(str(url)):
                links.setdefault(target, Link(url=target, text=one_line(anchor.text_content())[:200]))
        if len(links) == MAX_LINKS:
            break
    return list(links.values())
