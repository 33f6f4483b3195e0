"""The tools with which a BrowserAgent searches the web and follows links."""

from collections.abc import Callable
from typing import Any

from agentscope.tool import ToolChunk

from copydesk.domain.concurrency import together
from copydesk.domain.events import Emit, Event
from copydesk.domain.evidence import Receipt, Source
from copydesk.sources.dossier import Dossier, key_of_found
from copydesk.sources.library import Library
from copydesk.sources.reader import Reader
from copydesk.sources.terms import terms_of
from copydesk.sources.web.pages import Link, Page
from copydesk.tools.reading import passages_that_fit
from copydesk.tools.toolbox import LONGEST_RESULT, Tools, result

PAGES_A_STEP = 2
LINKS_SHOWN = 20


class Browsing:
    """The pages that have been read for one question. One that cannot be read does not count against `most_pages`."""

    def __init__(self, question: str, reader: Reader, most_pages: int) -> None:
        self.question = question
        self.reader = reader
        self.most_pages = most_pages
        self.pages: dict[str, Page] = {}

    @property
    def sources(self) -> list[Source]:
        return [page.source for page in self.pages.values() if page.source]

    @property
    def is_full(self) -> bool:
        return len(self.sources) >= self.most_pages

    async def start(self, given: list[str], search: bool) -> None:
        """Reads the pages that the author gave, and the best results of a search for the question."""
        self.pages = {url: await self.reader.page(url, trusted=True) for url in given}
        self.most_pages += len(given)
        if search:
            await self.read_next([hit.url for hit in await self.reader.search(self.question)])

    async def read_next(self, urls: list[str]) -> None:
        """Reads the first few of `urls` that can be read."""
        waiting = [url for url in dict.fromkeys(urls) if url not in self.pages]
        goal = min(len(self.sources) + PAGES_A_STEP, self.most_pages)
        while waiting and len(self.sources) < goal:
            count = goal - len(self.sources)
            batch, waiting = waiting[:count], waiting[count:]
            self.pages.update(zip(batch, await together(map(self.reader.page, batch)), strict=True))

    def promising_links(self, pages: list[Page] | None = None) -> list[Link]:
        """The unread links of `pages`, or of all: those whose words match the question first, then the latest."""
        wanted = set(terms_of(self.question))
        links: dict[str, Link] = {}
        for page in pages or reversed(self.pages.values()):
            links |= {link.url: link for link in page.links if link.url not in self.pages}

        def words_shared(link: Link) -> int:
            return len(wanted & set(terms_of(f"{link.text} {link.url}")))

        return sorted(links.values(), key=words_shared, reverse=True)[:LINKS_SHOWN]


class WebTools(Tools):
    """Only an address that a page or a search gave can be opened, so a model cannot carry text out in one."""

    def __init__(self, browsing: Browsing, dossier: Dossier, emit: Emit) -> None:
        self.browsing = browsing
        self.dossier = dossier
        self.emit = emit
        self.hits: set[str] = set()

    def offered(self) -> list[Callable[..., Any]]:
        return [self.open_page, self.search_web] if self.browsing.reader.settings.search else [self.open_page]

    async def search_web(self, query: str) -> ToolChunk:
        """Searches the web. A result is no evidence until you have opened it.

        Args:
            query: A few keywords.
        """
        self.emit(Event("note", f"BrowserAgent searches the web: {query}"))
        hits = await self.browsing.reader.search(query)
        listed = "\n".join(f"- {hit.title} ({hit.url})" for hit in hits)
        return result(listed or "Nothing was found.", hits=[hit.url for hit in hits])

    async def open_page(self, url: str) -> ToolChunk:
        """Reads a page, and gives its passages and its links.

        Args:
            url: An address from a list of links or of search results.
        """
        linked = {link.url for page in self.browsing.pages.values() for link in page.links}
        if url not in linked | self.hits:
            return result("Only an address that you were shown can be opened.")
        if self.browsing.is_full:
            return result("No more pages may be read. Give your answer now.")

        page = await self.browsing.reader.page(url)
        self.emit(Event("note", f"BrowserAgent reads {page.url}"))
        if not page.source:
            return result(f"It cannot be read: {page.skipped[0].reason}", page=url)
        passages = [f"[{key_of_found(passage)}]\n{passage.quote}" for passage in self._best_passages(page.source)]
        links = [f"- {link.text} ({link.url})" for link in self.browsing.promising_links([page])]
        return result("\n\n".join([f"# {page.source.title}", *passages, "Links:", "\n".join(links)]), page=url)

    async def keep(self, record: dict[str, Any]) -> None:
        self.hits.update(record.get("hits", []))
        if "page" in record:
            page = self.browsing.pages[record["page"]] = await self.browsing.reader.page(record["page"])
            for passage in self._best_passages(page.source) if page.source else []:
                self.dossier.add_found(passage)

    def _best_passages(self, source: Source) -> list[Receipt]:
        """As many as fit in a result, in the order of the page."""
        library = Library([source])
        best_first = dict.fromkeys([*library.search(self.browsing.question, 40), *library.passages])
        return sorted(passages_that_fit(best_first, 2 * LONGEST_RESULT), key=lambda passage: passage.start)
