"""A report's research: a BrowserAgent for each sub-question, all at once."""

from copydesk.agents.browser import BrowserAgent
from copydesk.agents.together import together
from copydesk.domain.errors import Stopped
from copydesk.domain.findings import Findings
from copydesk.pipelines.changes import set_research
from copydesk.pipelines.stage import Stage
from copydesk.sources.address import is_url

NOTHING_ANSWERED = "Nothing that was read answers the question. Give sources with -s, or use --search, or reword it."


class Browse(Stage):
    name = "researcher"
    label = "BrowserAgents"

    async def work(self) -> list[str]:
        state = self.state
        assert state.outline
        plans = state.outline.sections
        given = [source for source in state.sources or [] if source.id not in state.browsed]
        starts = [source.location for source in given if is_url(source.location)]
        browser = await self.hire(BrowserAgent)
        questions = [f"{plan.heading} {plan.point}".strip() for plan in plans]
        results = await together(browser.browse(question, self.run.reader, given, starts) for question in questions)

        research = Findings(facts=[])
        for plan, found in zip(plans, results, strict=True):
            for page in found.pages:
                self.run.add_sources(*page.found)
            research.facts += found.facts
            if not found.facts:
                research.open_questions.append(plan.heading)
            if found.disagree:
                research.disputed.append(plan.heading)
        self.stop_if_nothing_was_read()
        state.browsed = [source.id for source in state.sources or [] if source not in given]
        set_research(state, research, merge=False)
        for plan, found in zip(plans, results, strict=True):
            texts = {fact.text for fact in found.facts}
            plan.facts = [fact.id for fact in state.facts if fact.text in texts]
        if not state.facts:
            raise Stopped("research_empty", NOTHING_ANSWERED)
        unanswered = len(research.open_questions)
        return [f"{len(state.sources or [])} sources", f"{len(state.facts)} facts", f"{unanswered} unanswered"]

    def risks(self) -> list[str]:
        disputed = self.state.research.disputed if self.state.research else []
        return [f"Sources disagree on: {question}" for question in disputed]

    def stop_if_nothing_was_read(self) -> None:
        if self.state.sources or not self.run.settings.search:
            return
        reasons = [f"{item.location}: {item.reason}" for item in self.state.skipped[:5]]
        why = "; ".join(reasons) or "the searches found nothing"
        raise Stopped("no_source_read", f"No page could be read ({why}). Resume later, or give sources with -s.")
