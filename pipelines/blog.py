"""The team at work. Each Loop is a `whilelooppipeline`, and `decide_next_agent` is its condition."""

from collections.abc import Sequence

from copydesk.agents.handoff import Handoff
from copydesk.domain.errors import BadInput
from copydesk.pipelines.adopt.stages import ADOPTED_STAGES
from copydesk.pipelines.gate import Gate
from copydesk.pipelines.operators import sequentialpipeline
from copydesk.pipelines.refresh.stage import Refresh
from copydesk.pipelines.report import REPORT_STAGES
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Loop, Stage
from copydesk.pipelines.stages import STAGES
from copydesk.pipelines.supervisor import decide_next_agent


async def blog_pipeline(run: Run, custom: Sequence[type[Stage]] = ()) -> None:
    stage = cast(run, custom)
    critic_loop = Loop(stage["writer"], stage["fact_checker"], stage["examples"], stage["editor"], stage["critic"])
    steps = [
        Loop(stage["translator"], stage["source_finder"], stage["updater"], stage["stylist"]),
        Loop(stage["researcher"], Gate(run, "research")),
        Loop(stage["outliner"], Gate(run, "outline")),
        Loop(stage["router"], critic_loop, stage["reviewer"], stage["fixes"], Gate(run, "post")),
    ]
    # Again from the top if a gate sent work back, as /add and /undo do. What is done is skipped.
    while decide_next_agent(run.state):
        last = Handoff.model_validate(run.state.handoff or {"role": "author"})
        await sequentialpipeline(steps, last.as_message())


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
