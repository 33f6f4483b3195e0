"""Reads paths, pages and searches for a run, and stores what it fetched so that a resumed run does not again."""

import asyncio
import json
import shutil
from collections import defaultdict
from pathlib import Path

from copydesk.configs.settings import Settings
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Author, ask_author
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import digest
from copydesk.sources.files import existing, read_path
from copydesk.sources.git import Repository
from copydesk.sources.public_addresses import PublicAddresses
from copydesk.sources.web.pages import Page, Web, may_be_repository
from copydesk.sources.web.search import Hit, search
from copydesk.sources.web.urls import is_redacted, is_url, redacted, whole
from copydesk.store.folder import write_atomically

Found = tuple[list[Source], list[Skipped]]

NEEDS_WHOLE_URL = "a part of its URL may be a key, so it was not stored; give the whole URL again with /add"


def located(source: str) -> str:
    """A URL, or a path that exists, in a form that can be stored, and that holds from any folder."""
    if not is_url(source):
        return str(existing(source).resolve())
    return redacted(source)


class Reader:
    """Reads the sources of one run. The `author`, if there is one, is asked for what only they can know."""

    def __init__(self, settings: Settings, folder: Path, author: Author | None = None) -> None:
        self.settings = settings
        self.folder = folder / "fetched"
        self.addresses = PublicAddresses(settings)
        self._author = author
        self._retyped: dict[str, str | None] = {}  # the author's answers, by redacted URL
        self._asking = asyncio.Lock()
        self._web = Web(settings.allow_hosts, settings.chromium)
        self._pages: dict[str, Page] = {}
        self._clones: dict[str, Found | None] = {}
        self._repositories: dict[Path, Repository] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def given(self, location: str) -> Found:
        """Reads a file, folder, URL or repository that the author named."""
        if not is_url(location):
            return self._path(location)
        return await self._clone(location) or (await self.page(location, trusted=True)).found

    async def files_in(self, location: str) -> Found:
        """Reads the files of a folder or repository that the author named. Any other location has none."""
        if is_url(location):
            return await self._clone(location) or ([], [])
        return self._path(location) if Path(location).is_dir() else ([], [])

    async def again(self, source: Source) -> tuple[Source | None, list[Skipped]]:
        """A source as it is now, whatever was fetched before. Its id is the same if its words are.

        If it can no longer be read there is no source, and the first of the skipped says why.
        """
        if source.kind == "author":  # the run itself holds them
            return source, []
        sources, skipped = await self._now(source)
        fresh = next((found for found in sources if found.location == source.location), None)
        if fresh:
            return fresh, [entry for entry in skipped if entry.location.startswith(f"{source.location}, page")]
        reasons = [entry.reason for entry in skipped if not sources or entry.location == source.location]
        return None, [Skipped(location=source.location, reason=reasons[0] if reasons else "no longer there")]

    async def page(self, url: str, trusted: bool = False) -> Page:
        """Reads a page once for the run. `trusted` says that the author gave the URL."""
        url = redacted(url)
        async with self._locks[url]:
            if url not in self._pages:
                stored = self._stored(url)
                if stored.exists():
                    self._pages[url] = Page.model_validate_json(stored.read_bytes())
                else:
                    self._pages[url] = await self._fetch(url, trusted)
            return self._pages[url]

    async def search(self, query: str) -> list[Hit]:
        path = self._stored(self.settings.search, query)
        if not path.exists():
            hits = await search(self.settings.search or "ddgs", query)
            write_atomically(path, json.dumps([hit.model_dump() for hit in hits]))
        return [Hit(**hit) for hit in json.loads(path.read_bytes())]

    def forget(self) -> None:
        """Deletes the stored pages and searches."""
        shutil.rmtree(self.folder, ignore_errors=True)

    async def aclose(self) -> None:
        await self._web.aclose()

    def _path(self, location: str) -> Found:
        sources, skipped = read_path(location, self._repositories)
        self.addresses.apply(sources)
        return sources, skipped

    async def _clone(self, url: str) -> Found | None:
        async with self._locks[url]:
            if url not in self._clones:
                whole_url = await self._whole(url, may_ask=may_be_repository(url))
                self._clones[url] = await self._web.repository(whole_url, url) if whole_url else None
            return self._clones[url]

    async def _fetch(self, url: str, trusted: bool) -> Page:
        whole_url = await self._whole(url, may_ask=trusted)
        if not whole_url:
            return Page(url=url, skipped=[Skipped(location=url, reason=NEEDS_WHOLE_URL)])
        page = await self._web.read(whole_url, trusted, location=url)
        if page.source:  # a failure is tried again, in case the author has fixed its cause
            page.source.is_named = trusted
            self.addresses.apply([page.source])
            source = page.source.model_dump() | {"text": page.source.text}
            write_atomically(self._stored(url), json.dumps(page.model_dump() | {"source": source}))
            self._pages[url] = page
        return page

    async def _whole(self, url: str, may_ask: bool) -> str | None:
        """The URL to fetch. One that was stored without its key is never fetched as it is."""
        if whole(url) or not may_ask:
            return whole(url)
        async with self._asking:
            if url not in self._retyped:
                question = (
                    f"A part of {url} may be a key, so it was not stored. Paste the whole URL, or Enter to skip it."
                )
                answer = await ask_author(self._author, question) or ""
                self._retyped[url] = answer if is_url(answer) and not is_redacted(answer) else None
        return self._retyped[url]

    async def _now(self, source: Source) -> Found:
        """All that is now at a source's location, or in its repository."""
        if not is_url(source.location):
            try:
                return self._path(source.location)
            except BadInput as error:
                return [], [Skipped(location=source.location, reason=str(error))]
        repository, is_in_repository, _ = source.location.partition("#")
        if is_in_repository:
            if not await self._whole(repository, may_ask=True):
                return [], [Skipped(location=repository, reason=NEEDS_WHOLE_URL)]
            return await self._clone(repository) or ([], [])
        if source.url and redacted(source.url) == source.location:  # its query has been called public since
            self._retyped[source.location] = source.url
        return (await self._fetch(source.location, source.is_named)).found

    def _stored(self, *key: object) -> Path:
        return self.folder / f"{digest(*key)}.json"
