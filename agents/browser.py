"""Answers one sub-question of a report: searches, reads and follows links, within a limit of steps and pages."""

from typing import NamedTuple

from pydantic import BaseModel

from copydesk.agents.researcher import Note, facts_in
from copydesk.agents.role import Loop, Role
from copydesk.domain.evidence import Fact, Source
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library
from copydesk.sources.reader import Reader
from copydesk.sources.web.pages import Page
from copydesk.tools.web import PAGES_A_STEP, Browsing, WebTools


class Notes(BaseModel):
    facts: list[Note]
    disagree: bool = False


class Found(NamedTuple):
    facts: list[Fact]
    disagree: bool
    pages: list[Page]


class BrowserAgent(Role):
    role = "browser"
    failure = "research_invalid_schema"
    reads_dossier = True

    async def browse(self, question: str, reader: Reader, sources: list[Source], starts: list[str], name: str) -> Found:
        """`starts` are pages that the author gave, whose links may be followed. `name` is the one it works under."""
        settings = self.gateway.settings
        browsing = Browsing(question, reader, settings.browse_pages)
        await browsing.start(starts, search=bool(settings.search))
        facts, disagree = await self.answer(browsing, sources, name)
        if settings.search:  # after a search, memory must not pass for research
            facts = [fact for fact in facts if fact.receipts]
        return Found(facts, disagree, list(browsing.pages.values()))

    async def answer(self, browsing: Browsing, sources: list[Source], name: str) -> tuple[list[Fact], bool]:
        """The facts that answer the question, and whether the sources disagree on it."""
        library = Library([*sources, *browsing.sources])
        dossier = Dossier(library).favouring(library.search(browsing.question, 60))
        links = browsing.promising_links()
        can_browse = links or self.gateway.settings.search
        web = [WebTools(browsing, dossier, self.gateway.emit)] if can_browse else []

        def read(notes: Notes) -> tuple[list[Fact], bool]:
            return facts_in(notes.facts, dossier), notes.disagree

        loop = Loop(name, PAGES_A_STEP * self.gateway.settings.browse_steps, web)
        task = {"question": browsing.question, "links": links, "has_read": bool(library.sources)}
        return await self.ask_json(Notes, read, 600, dossier=dossier, trim="links", loop=loop, **task)
