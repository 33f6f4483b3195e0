"""Reads paths, pages and searches for a run, and stores what it fetched so that a resumed run does not again."""

import asyncio
import json
import shutil
from collections import defaultdict
from pathlib import Path

from copydesk.configs.settings import Settings
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import digest
from copydesk.sources.address import shown
from copydesk.sources.files import existing, read_path
from copydesk.sources.search import Hit, search
from copydesk.sources.web import Page, Web
from copydesk.store.folder import write_atomically

_AS_TYPED: dict[str, str] = {}  # a password or token in a URL lives only as long as the process


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def located(source: str) -> str:
    """A URL, or a path that exists, in a form that can be stored, and that holds from any folder."""
    if not is_url(source):
        return str(existing(source).resolve())
    _AS_TYPED[shown(source)] = source
    return shown(source)


class Reader:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings, self.folder = settings, folder / "fetched"
        self._web: Web | None = None
        self._pages: dict[str, Page] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def given(self, location: str) -> tuple[list[Source], list[Skipped]]:
        """A file, folder or URL that the author named."""
        if is_url(location):
            return (await self.page(location, trusted=True)).found
        sources, skipped = read_path(location)
        for source in sources:
            source.url = self.settings.public_url(source.location) or source.url
        return sources, skipped

    async def page(self, url: str, trusted: bool = False) -> Page:
        path = self.folder / f"{digest(url)}.json"
        async with self._locks[url]:
            if url in self._pages:
                return self._pages[url]
            if path.exists():
                page = Page.model_validate_json(path.read_bytes())
            else:
                self._web = self._web or Web(self.settings.allow_hosts, self.settings.chromium)
                page = await self._web.read(_AS_TYPED.get(url, url) if trusted else url, trusted)
                if page.source:  # a failure is tried again, in case the author has fixed its cause
                    source = page.source.model_dump() | {"text": page.source.text}
                    write_atomically(path, json.dumps(page.model_dump() | {"source": source}))
            return self._pages.setdefault(url, page)

    async def search(self, query: str) -> list[Hit]:
        path = self.folder / f"{digest(self.settings.search, query)}.json"
        if not path.exists():
            hits = await search(self.settings.search or "ddgs", query)
            write_atomically(path, json.dumps([hit.model_dump() for hit in hits]))
        return [Hit(**hit) for hit in json.loads(path.read_bytes())]

    def forget(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    async def aclose(self) -> None:
        if self._web:
            await self._web.aclose()
