"""The team at work. Each Loop is a `whilelooppipeline`, and `decide_next_agent` is its condition."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from copydesk.agents.handoff import Handoff
from copydesk.domain.errors import BadInput, Held
from copydesk.domain.events import AtKeyboard
from copydesk.pipelines.adopt.stages import ADOPTED_STAGES
from copydesk.pipelines.changes import STAGE_AT
from copydesk.pipelines.gate import Gate
from copydesk.pipelines.hosting import Converse
from copydesk.pipelines.operators import sequentialpipeline
from copydesk.pipelines.refresh.stage import Refresh
from copydesk.pipelines.report import REPORT_STAGES
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Loop, Stage
from copydesk.pipelines.stages import STAGES
from copydesk.pipelines.supervisor import decide_next_agent
from copydesk.state.conversation import GateName
from copydesk.state.state import State


async def blog_pipeline(run: Run, custom: Sequence[type[Stage]] = ()) -> None:
    stage = cast(run, custom)
    critic_loop = Loop(stage["writer"], stage["fact_checker"], stage["examples"], stage["editor"], stage["critic"])
    gates = {name: Gate(run, name) for name in STAGE_AT}
    steps: list[Stage | Loop] = [
        Converse(run),  # a line from `revise`, or one that a crash left unanswered
        Loop(stage["translator"], stage["source_finder"], stage["updater"], stage["stylist"]),
        Loop(stage["researcher"], gates["research"]),
        Loop(stage["outliner"], gates["outline"]),
        Loop(stage["router"], critic_loop, stage["reviewer"], stage["fixes"], gates["post"]),
    ]
    # Again from the top if a gate sent work back, as /add and /undo do. What is done is skipped.
    is_held = False
    while decide_next_agent(run.state):
        last = Handoff.model_validate(run.state.handoff or {"role": "author"})
        try:
            with _catching_ctrl_c(run):
                if is_held:
                    await gates[_last_gate(run.state)].hold()
                is_held = False
                await sequentialpipeline(steps, last.as_message())
        except Held:
            if not (run.author and (run.state.research or run.state.outline)):  # there is no prompt to go back to
                raise asyncio.CancelledError from None
            is_held = True


def _catching_ctrl_c(run: Run) -> AbstractContextManager[None]:
    return run.author.catching_ctrl_c() if isinstance(run.author, AtKeyboard) else nullcontext()


def _last_gate(state: State) -> GateName:
    if state.draft:
        return "post"
    return "outline" if state.outline else "research"


def cast(run: Run, classes: Sequence[type[Stage]]) -> dict[str, Stage]:
    """The stages by name. A later class replaces an earlier one, and added stages join those that they follow."""
    for_reports = REPORT_STAGES if run.state.kind == "report" else ()
    for_adopted = ADOPTED_STAGES if run.state.is_adopted else ()
    stages = {cls.name: cls(run) for cls in [*STAGES, Refresh, *for_reports, *for_adopted, *classes]}
    for added in stages.values():
        if not added.after:
            continue
        if added.after not in stages:
            raise BadInput(f"{type(added).__name__}.after must be one of {', '.join(stages)}.")
        stages[added.after].followers.append(added)
    return stages
