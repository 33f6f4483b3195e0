"""Answers one sub-question: searches, reads and follows links, within a budget of steps and pages."""

from typing import NamedTuple

from pydantic import BaseModel

from copydesk.agents.researcher import Note, facts_in
from copydesk.agents.role import Role
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Fact, Source
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library
from copydesk.sources.reader import Reader
from copydesk.sources.terms import terms_of
from copydesk.sources.web.pages import Link, Page

PAGES_A_STEP = 2
LINKS_SHOWN = 20


class Directions(BaseModel):
    facts: list[Note]
    disagree: bool = False
    follow: list[int] = []
    search: str = ""


class Step(NamedTuple):
    """What one look at the pages gave, and where to go next."""

    facts: list[Fact] = []
    disagree: bool = False
    follow: list[str] = []
    search: str = ""


class Found(NamedTuple):
    facts: list[Fact]
    disagree: bool
    pages: list[Page]


class BrowserAgent(Role):
    role = "browser"
    failure = "research_invalid_schema"

    async def browse(self, question: str, reader: Reader, sources: list[Source], starts: list[str]) -> Found:
        """`starts` are pages that the author gave, whose links may be followed."""
        limits = self.gateway.settings
        pages = {url: await reader.page(url, trusted=True) for url in starts}
        most_pages = limits.browse_pages + len(starts)
        facts: list[Fact] = []
        step = Step(search=question)
        for steps_left in reversed(range(limits.browse_steps)):
            await read_next(step.follow, reader, pages, most_pages)
            if limits.search and step.search:
                await read_next([hit.url for hit in await reader.search(step.search)], reader, pages, most_pages)
            can_go_on = steps_left > 0 and _count_read(pages) < most_pages
            library = Library([*sources, *(page.source for page in pages.values() if page.source)])
            step = await self.look(question, library, _promising(question, pages) if can_go_on else [])
            if library.sources or not limits.search:  # after a search, memory must not pass for research
                facts = step.facts or facts
            if not can_go_on or not (step.follow or (step.search and limits.search)):
                break
        return Found(facts, step.disagree, list(pages.values()))

    async def look(self, question: str, library: Library, links: list[Link]) -> Step:
        dossier = Dossier(library).favouring(library.search(question, 60))

        def read(answer: Directions) -> Step:
            follow = [link.url for number, link in enumerate(links, 1) if number in answer.follow]
            return Step(facts_in(answer.facts, dossier), answer.disagree, follow, answer.search)

        task = {"question": question, "links": links, "has_read": bool(library.sources)}
        return await self.ask_json(Directions, read, 600, dossier=dossier, trim="links", **task)


async def read_next(urls: list[str], reader: Reader, pages: dict[str, Page], most_pages: int) -> None:
    """Adds a step's pages. One that cannot be read uses up nothing, and the next is tried in its place."""
    waiting = [url for url in dict.fromkeys(urls) if url not in pages]
    goal = min(_count_read(pages) + PAGES_A_STEP, most_pages)
    while waiting and _count_read(pages) < goal:
        count = goal - _count_read(pages)
        batch, waiting = waiting[:count], waiting[count:]
        pages.update(zip(batch, await together(map(reader.page, batch)), strict=True))


def _count_read(pages: dict[str, Page]) -> int:
    return sum(page.source is not None for page in pages.values())


def _promising(question: str, pages: dict[str, Page]) -> list[Link]:
    """Unread links, those whose words match the question first, then those found last."""
    wanted = set(terms_of(question))
    links: dict[str, Link] = {}
    for page in reversed(pages.values()):
        links |= {link.url: link for link in page.links if link.url not in pages}

    def words_shared(link: Link) -> int:
        return len(wanted & set(terms_of(f"{link.text} {link.url}")))

    return sorted(links.values(), key=words_shared, reverse=True)[:LINKS_SHOWN]
