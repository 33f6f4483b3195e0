"""Reads a URL as a source: the page, or the paper, file or repository that stands behind it."""

import asyncio
import re
from collections.abc import Sequence, Set
from contextlib import suppress
from pathlib import PurePath

import httpx2
from pydantic import BaseModel

from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import one_line, printable
from copydesk.sources.formats import READERS, parse
from copydesk.sources.formats.document import NeedsBrowser, Unreadable, text_of
from copydesk.sources.formats.html_tree import tree_of
from copydesk.sources.web.browser import render
from copydesk.sources.web.clone import read_clone
from copydesk.sources.web.download import Download, Downloader, NoSuchPage, TemporaryFailure, parsed
from copydesk.sources.web.sites import paper_behind, raw_file_behind, repository_behind
from copydesk.sources.web.urls import shown, web_url

MAX_LINKS = 200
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
    url: str  # as asked for; `source.url` is where it led
    source: Source | None = None
    skipped: list[Skipped] = []
    links: list[Link] = []
    dead: bool = False  # there is no such page
    retry: bool = False  # the failure may pass

    @property
    def found(self) -> tuple[list[Source], list[Skipped]]:
        return [self.source] if self.source else [], self.skipped


def page_of(download: Download, location: str, rendered: bool = False) -> Page:
    name = _file_name(download)
    source, skipped = parse(download.body, name, location, rendered)
    if source:
        claimed_host = source.url.split("/")[2] if source.url else None
        if claimed_host != download.url.netloc.decode():  # a page cannot claim to be another site's
            source.url = shown(str(download.url))
    links = _links(text_of(download.body), download.url) if name.endswith(".html") else []
    return Page(url=location, source=source, skipped=skipped, links=links)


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
    """Those in the page's text before those in its menus."""
    tree, base = tree_of(html), url
    with suppress(Unreadable):
        base = parsed(tree.xpath("string(//base/@href)"), url)
    links: dict[str, Link] = {}
    for anchor in [*tree.xpath(f"//a[@href][not({IN_MENU})]"), *tree.xpath(f"//a[@href][{IN_MENU}]")]:
        with suppress(Unreadable):
            target = web_url(str(parsed(anchor.get("href").strip(), base)))
            if target and target != shown(str(url)):
                links.setdefault(target, Link(url=target, text=one_line(anchor.text_content())[:200]))
        if len(links) == MAX_LINKS:
            break
    return list(links.values())


class Web:
    def __init__(self, allow_hosts: Sequence[str] = (), chromium: str | None = None, timeout: float = 20) -> None:
        self._allow_hosts = set(allow_hosts)
        self._chromium = chromium
        self._timeout = timeout
        self._downloader = Downloader(timeout)
        self._browser = asyncio.Lock()

    async def read(self, url: str, trusted: bool = False) -> Page:
        """A page, or why it is unread. `trusted`: the author gave this URL, so its own host may be private."""
        location = one_line(shown(url))
        try:
            target = parsed(url.strip())
            return await self._read(target, self._allowed(target, trusted), location)
        except Unreadable as error:
            skipped = [Skipped(location=location, reason=str(error))]
            return Page(
                url=location,
                skipped=skipped,
                dead=isinstance(error, NoSuchPage),
                retry=isinstance(error, TemporaryFailure),
            )

    async def repository(self, url: str) -> tuple[list[Source], list[Skipped]] | None:
        """The files of a repository that the author gave, or None if the URL is only a page."""
        location = one_line(shown(url))
        try:
            target = parsed(url.strip())
            remote = repository_behind(target)
            if not remote:
                return None
            return await read_clone(remote, self._downloader, self._allowed(target, trusted=True), location)
        except Unreadable as error:
            return [], [Skipped(location=location, reason=str(error))]

    async def aclose(self) -> None:
        await self._downloader.aclose()

    def _allowed(self, url: httpx2.URL, trusted: bool) -> set[str]:
        return self._allow_hosts | {url.raw_host.decode()} if trusted else self._allow_hosts

    async def _read(self, url: httpx2.URL, allowed: Set[str], location: str) -> Page:
        raw_file = raw_file_behind(url)
        download = await self._downloader.get(raw_file or url, allowed)
        page = await self._page(download, allowed, location)
        if raw_file and page.source:
            page.source.url = shown(str(url.copy_with(query=None)))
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
            return await asyncio.to_thread(page_of, download, location)
        except NeedsBrowser:
            rendered = await self._render(download, allowed)
            return await asyncio.to_thread(page_of, rendered, location, rendered=True)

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
