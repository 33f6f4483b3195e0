"""The Planner's stage: a report's outline is its sub-questions."""

from copydesk.agents.planner import Planner
from copydesk.pipelines.changes import set_outline
from copydesk.pipelines.stage import Stage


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
