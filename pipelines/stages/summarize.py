"""The Summarizer's stage. Code says what stayed unanswered, so that no model fills the gap from memory."""

from copydesk.agents.assignment import Assignment
from copydesk.agents.summarizer import Summarizer
from copydesk.domain.agenda import Request
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post, Span
from copydesk.pipelines.stages.write import Write

UNANSWERED = {"en": "The sources that were read do not answer this.", "zh": "已读的来源没有回答这个问题。"}
LEFT_OPEN = {"en": "> Unanswered: {}\n>\n> Sources disagree on: {}", "zh": "> 未能回答：{}\n>\n> 来源有分歧：{}"}
NOTHING = {"en": "nothing.", "zh": "无。"}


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
