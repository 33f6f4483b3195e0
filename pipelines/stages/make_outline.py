"""The Outliner's stage."""

import re

from copydesk.agents.outliner import Outliner
from copydesk.domain.outline import Outline
from copydesk.pipelines.outline_sync import set_outline
from copydesk.pipelines.stage import Stage
from copydesk.state.state import LENGTHS, TOLERANCE, State

LENGTH = re.compile(r"(\d[\d,]{2,5})[ -]?(?:word|字)", re.I)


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
            state.length = _length_asked_for(state, outline) or state.length
            outline = outline.fitted(state.length)
        if not state.outline:
            outline.title = state.conversation.chosen_title or outline.title
        set_outline(state, outline)
        return [f"{len(outline.sections)} sections"]


def _length_asked_for(state: State, outline: Outline) -> int | None:
    """A length in the author's feedback is the whole post's if the Outliner has planned for about that much."""
    said = " ".join(message["content"][0]["text"] for message in state.feedback[-1:])
    for figure in LENGTH.findall(said):
        length = int(figure.replace(",", ""))
        if length in LENGTHS and abs(outline.length - length) <= 2 * TOLERANCE * length:
            return length
    return None


def _keep_budgets(outline: Outline, previous: Outline) -> None:
    """A section that stays keeps its budget, and so its words."""
    budgets = {(plan.point, *plan.facts, *plan.makes): plan.length for plan in previous.sections}
    for plan in outline.sections:
        plan.length = budgets.get((plan.point, *plan.facts, *plan.makes), plan.length)
    if outline.opening == previous.opening:
        outline.opening_length = previous.opening_length
