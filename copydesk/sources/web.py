"""Reads a URL: the page, or the paper or the file that the page is only about."""

import asyncio
from collections.abc import Sequence, Set

import httpx2

from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import one_line, printable
from copydesk.sources.address import shown
from copydesk.sources.browser import render
from copydesk.sources.clone import read_clone
from copydesk.sources.fetcher import Fetcher, parsed
from copydesk.sources.formats.document import NeedsBrowser, Unreadable
from copydesk.sources.page import Page, page_of
from copydesk.sources.reply import Dead, Passing, Reply
from copydesk.sources.sites import paper_behind, raw_file_behind, repository_behind


class Web:
    def __init__(self, allow_hosts: Sequence[str] = (), chromium: str | None = None, timeout: float = 20) -> None:
        self._allow_hosts = set(allow_hosts)
        self._chromium = chromium
        self._timeout = timeout
        self._fetcher = Fetcher(timeout)
        self._browser = asyncio.Lock()

    async def read(self, url: str, trusted: bool = False) -> Page:
        """A page, or why it is unread. `trusted`: the author gave this URL, so its own host may be private."""
        location = one_line(shown(url))
        try:
            target = parsed(url.strip())
            return await self._read(target, self._allowed(target, trusted), location)
        except Unreadable as error:
            skipped = [Skipped(location=location, reason=str(error))]
            return Page(url=location, skipped=skipped, dead=isinstance(error, Dead), retry=isinstance(error, Passing))

    async def repository(self, url: str) -> tuple[list[Source], list[Skipped]] | None:
        """The files of a repository that the author gave, or None if the URL is only a page."""
        location = one_line(shown(url))
        try:
            target = parsed(url.strip())
            remote = repository_behind(target)
            if not remote:
                return None
            return await read_clone(remote, self._fetcher, self._allowed(target, trusted=True), location)
        except Unreadable as error:
            return [], [Skipped(location=location, reason=str(error))]

    async def aclose(self) -> None:
        await self._fetcher.aclose()

    def _allowed(self, url: httpx2.URL, trusted: bool) -> set[str]:
        return self._allow_hosts | {url.raw_host.decode()} if trusted else self._allow_hosts

    async def _read(self, url: httpx2.URL, allowed: Set[str], location: str) -> Page:
        raw_file = raw_file_behind(url)
        reply = await self._fetcher.get(raw_file or url, allowed)
        page = await self._page(reply, allowed, location)
        if raw_file and page.source:
            page.source.url = shown(str(url.copy_with(query=None)))
        paper = paper_behind(reply.url)
        if paper and page.source:
            return await self._paper(paper, allowed, page.source)
        return page

    async def _paper(self, url: httpx2.URL, allowed: Set[str], abstract: Source) -> Page:
        """The text of a paper's PDF, under the title, authors and date that its page gives."""
        page = await self._page(await self._fetcher.get(url, allowed), allowed, abstract.location)
        if page.source:
            page.source.title, page.source.url = abstract.title, abstract.url
            page.source.author = abstract.author or page.source.author
            page.source.date = page.source.date or abstract.date  # the PDF's is that of its version
        return page

    async def _page(self, reply: Reply, allowed: Set[str], location: str) -> Page:
        try:
            return await asyncio.to_thread(page_of, reply, location)
        except NeedsBrowser:
            rendered = await self._render(reply, allowed)
            return await asyncio.to_thread(page_of, rendered, location, rendered=True)

    async def _render(self, first: Reply, allowed: Set[str]) -> Reply:
        start = str(first.url.copy_with(userinfo=b"", fragment=None))

        async def fetch(url: str) -> tuple[str, bytes]:
            reply = first if url == start else await self._fetcher.get(parsed(url), allowed)
            return reply.kind, reply.body

        try:
            async with self._browser:
                url, html = await render(start, fetch, self._chromium, self._timeout)
        except TimeoutError:
            raise Passing(f"its scripts did not finish in {self._timeout:g} s; try again") from None
        return Reply(parsed(url), "text/html", printable(html).encode())
