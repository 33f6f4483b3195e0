"""The Outliner's stage."""

from copydesk.agents.outliner import Outliner
from copydesk.domain.outline import Outline
from copydesk.pipelines.changes import set_outline
from copydesk.pipelines.stage import Stage


class MakeOutline(Stage):
    name = "outliner"

    async def work(self) -> list[str]:
        state = self.state
        outliner = await self.hire(Outliner)
        dropped = state.research.dropped if state.research else []
        outline = await outliner.outline(state.facts, state.outline, self.run.library, dropped)
        if state.draft and state.outline:
            _keep_budgets(outline, state.outline)
            state.length = outline.length
        else:
            outline = outline.fitted(state.length)
        set_outline(state, outline)
        return [f"{len(outline.sections)} sections"]


def _keep_budgets(outline: Outline, previous: Outline) -> None:
    """A section that stays keeps its budget, and so its words."""
    budgets = {(plan.point, *plan.facts, *plan.makes): plan.length for plan in previous.sections}
    for plan in outline.sections:
        plan.length = budgets.get((plan.point, *plan.facts, *plan.makes), plan.length)
    if outline.opening == previous.opening:
        outline.opening_length = previous.opening_length
