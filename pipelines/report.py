"""A report is planned first, and then researched. Gates, checks, folder and resume are those of a post."""

from copydesk.agents.browser import BrowserAgent
from copydesk.agents.planner import Planner
from copydesk.agents.writer import Assignment, Summarizer
from copydesk.domain.concurrency import together
from copydesk.domain.errors import Stopped
from copydesk.domain.evidence import Findings
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post, Span
from copydesk.pipelines.changes import set_research
from copydesk.pipelines.outline_sync import set_outline
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.stages.write import Write
from copydesk.sources.web.urls import is_url
from copydesk.state.agenda import Request

NOTHING_ANSWERED = "Nothing that was read answers the question. Give sources with -s, or use --search, or reword it."

UNANSWERED = {"en": "The sources that were read do not answer this.", "zh": "已读的来源没有回答这个问题。"}
LEFT_OPEN = {"en": "> Unanswered: {}\n>\n> Sources disagree on: {}", "zh": "> 未能回答：{}\n>\n> 来源有分歧：{}"}
NOTHING = {"en": "nothing.", "zh": "无。"}


class SplitQuestion(Stage):
    name = "outliner"
    label = "Planner"

    async def work(self) -> list[str]:
        previous = self.state.outline
        planner = await self.hire(Planner)
        outline = await planner.plan(previous)
        if previous:  # a sub-question that stays keeps its answer
            before = {plan.heading: plan for plan in previous.sections}
            outline.sections = [before.get(plan.heading, plan) for plan in outline.sections]
        set_outline(self.state, outline)
        return [f"{len(outline.sections)} sub-questions"]


class Browse(Stage):
    name = "researcher"
    label = "BrowserAgents"

    async def work(self) -> list[str]:
        state = self.state
        assert state.outline
        plans = state.outline.sections
        given = [source for source in state.documents if source.id not in state.browsed]
        starts = [source.location for source in given if is_url(source.location)]
        browser = await self.hire(BrowserAgent)
        questions = [f"{plan.heading} {plan.point}".strip() for plan in plans]
        results = await together(
            browser.browse(question, self.run.reader, given, starts, f"BrowserAgent {number}")
            for number, question in enumerate(questions, 1)
        )
        self.run.sort_runs()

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


class Summarize(Write):
    label = "Summarizer"
    writer = Summarizer

    async def work(self) -> list[str]:
        findings = await super().work()
        state = self.state
        assert state.draft and state.research and state.outline
        unanswered = " ".join(plan.heading for plan in state.outline.sections if not plan.facts)
        disputed = " ".join(state.research.disputed)
        note = LEFT_OPEN[state.lang].format(unanswered or NOTHING[state.lang], disputed or NOTHING[state.lang])
        lead = state.draft.sections[0]
        if not any(span.pinned for span in lead.spans):
            lead.spans = [Span(text=note, literal=True)]
        return findings

    def assignment(self, outline: Outline, post: Post, requests: list[Request]) -> Assignment:
        for plan, section in zip(outline.sections, post.sections[1:], strict=True):
            if not plan.facts and not section.sentences:
                section.spans = [Span(text=UNANSWERED[self.state.lang], literal=True)]
                section.plan = plan.digest
        return super().assignment(outline, post, requests)


REPORT_STAGES = (SplitQuestion, Browse, Summarize)
