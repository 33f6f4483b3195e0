"""Writes the one experiment that the plan asks for, and runs it with a tool."""

from collections.abc import Callable
from typing import Any

from agentscope.permission import PermissionBehavior, PermissionDecision
from agentscope.tool import FunctionTool, Toolkit
from pydantic import BaseModel

from copydesk.agents.json_answers import parse_form
from copydesk.agents.role import Role
from copydesk.code.laboratory import MOST_ATTEMPTS, Laboratory
from copydesk.domain.outline import Outline
from copydesk.domain.text import one_line
from copydesk.sources.dossier import Dossier
from copydesk.state.experiment import Experiment
from copydesk.store.journal import Answer

MOST_TURNS = MOST_ATTEMPTS + 3  # room for calls that the tool turns down
ALLOWED = PermissionDecision(behavior=PermissionBehavior.ALLOW, message="The author passed --run-code.")


class Conclusion(BaseModel):
    measured: bool  # the last run really measured what was asked
    supports_thesis: bool
    finding: str
    caveats: list[str] = []


class Experimenter(Role):
    role = "experimenter"

    async def experiment(self, outline: Outline, dossier: Dossier, laboratory: Laboratory) -> Experiment:
        run_program: Callable[..., Any] = laboratory.run_program  # AgentScope takes text back, but its types omit that
        tool = FunctionTool(run_program, is_concurrency_safe=False, permission=ALLOWED)
        self.toolkit = Toolkit([tool, *self.toolkit.tool_groups[0].tools])  # the old one is shared
        self.react_config = self.react_config.model_copy(update={"max_iters": MOST_TURNS})

        def read(answer: Answer) -> Conclusion:
            conclusion = parse_form(Conclusion, answer.text)
            if conclusion.measured and not laboratory.attempts:
                raise ValueError("nothing has been run. Call run_program first")
            return conclusion

        conclusion = await self.ask(read, size=1500, dossier=dossier, outline=outline, laboratory=laboratory)
        experiment = laboratory.record(outline.experiment)
        if not conclusion.measured:
            experiment.fault = one_line(conclusion.finding) or "It measured nothing."
        if not experiment.fault:
            experiment.finding = one_line(conclusion.finding)
            experiment.supports_thesis = conclusion.supports_thesis
            experiment.caveats = [one_line(caveat) for caveat in conclusion.caveats]
        return experiment
