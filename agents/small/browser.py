"""It cannot tell when it has its answer, so code follows links until the budget is spent."""

from pydantic import BaseModel, Field

from copydesk.agents import browser
from copydesk.agents.small.researcher import Finding, grounded
from copydesk.agents.small.role import SmallRole
from copydesk.sources.library import Library
from copydesk.sources.page import Link


class Step(BaseModel):
    facts: list[Finding] = Field(max_length=6)
    disagree: bool = False
    follow: list[int] = []
    search: str = ""


class SmallBrowserAgent(SmallRole, browser.BrowserAgent):
    async def look(self, question: str, library: Library, links: list[Link]) -> browser.Step:
        if links:
            return browser.Step(follow=[link.url for link in links])
        passages = library.search(question, 3) or library.passages[:6]
        task = {"question": question, "passages": passages, "titles": library.titles, "links": []}
        answer = await self.ask_json(Step, lambda step: step, 400, trim="passages", **task)
        return browser.Step(grounded(answer.facts, passages, library), answer.disagree)
