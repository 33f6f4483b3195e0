"""A stage: one role's step, skipped unless the Supervisor calls for it, and saved when it ends."""

import time
from typing import ClassVar, TypeVar

from agentscope.message import Msg

from copydesk.agents.handoff import Handoff
from copydesk.agents.role import Role
from copydesk.domain.errors import Refused
from copydesk.domain.events import Event
from copydesk.domain.evidence import Source
from copydesk.llm.call import Call
from copydesk.pipelines.changes import drop_source
from copydesk.pipelines.operators import whilelooppipeline
from copydesk.pipelines.run import Run
from copydesk.pipelines.supervisor import decide_next_agent
from copydesk.sources.library import Library
from copydesk.state.stage_files import stage_views
from copydesk.state.state import State

REASON = "the provider's moderation refused it"

R = TypeVar("R", bound=Role)


async def drop_refused_sources(run: Run, stage: str, prompt: str) -> bool:
    """Whether any was dropped. If all are refused, none is."""
    role = stage if stage in run.settings.roles else "researcher"
    library = run.library
    refused = []
    for source in library.sources.values():
        if await _is_refused(run, role, _quoted_in(prompt, source, library)):
            refused.append(source)
    if len(refused) == len(library.sources):
        return False
    for source in refused:
        drop_source(run.state, source.id, REASON)
        run.emit(Event("warning", f"Skipped {source.location}: {REASON}"))
    return bool(refused)


def _quoted_in(prompt: str, source: Source, library: Library) -> str:
    quoted = []
    for passage in library.passages:
        if passage.source != source.id:
            continue
        for sentence in library.sentences(passage):
            if len(sentence.prose) > 20 and (sentence.prose in prompt or sentence.quote in prompt):
                quoted.append(sentence.prose)
    return " ".join(quoted)


async def _is_refused(run: Run, role: str, text: str) -> bool:
    if not text:
        return False
    try:
        await run.gateway.ask(Call(role, [{"role": "user", "content": text}], 0, 16, may_be_cut=True))
    except Refused:
        return True
    return False


class Stage:
    """Subclass a built-in stage to replace it. To add one, subclass this and set `name` and `after`."""

    name: ClassVar[str]
    after: ClassVar[str | None] = None  # the name of the stage that an added one follows, each time it runs

    def __init__(self, run: Run) -> None:
        self.run = run
        self.followers: list[Stage] = []
        self.handoff = Handoff(role="author")  # from the stage before

    @property
    def state(self) -> State:
        return self.run.state

    @property
    def label(self) -> str:
        return self.name.title().replace("_", "")

    @property
    def is_due(self) -> bool:
        if any(follower.is_due for follower in self.followers):
            return True
        if self.after:
            return self.name in self.state.agenda.redo
        return decide_next_agent(self.state) == self.name

    async def work(self) -> list[str]:
        """Changes `self.state`, and returns its findings: a few words each."""
        raise NotImplementedError

    def risks(self) -> list[str]:
        """What the next role should beware of: by default, all that this one was told."""
        return self.handoff.risks

    async def hire(self, role: type[R]) -> R:
        """An agent that has the author's feedback, and the findings and risks of the stage before."""
        agent = await self.run.hire(role)
        agent.handoff = self.handoff
        return agent

    async def __call__(self, x: Msg | None) -> Msg | None:
        if self.is_due and not any(follower.is_due for follower in self.followers):
            self.handoff = Handoff.of(x)
            x = await self._work_and_hand_off()
        for follower in self.followers:
            x = await follower(x)
        return x

    async def _work_and_hand_off(self) -> Msg:
        started, state = time.monotonic(), self.state
        self.run.emit(Event("started", self.label))
        findings = await self._work_whole()
        state.agenda.has_run(self.name)
        for follower in self.followers:
            state.agenda.run_again(follower.name)
        handoff = Handoff(role=self.name, findings=findings, risks=self.risks())
        summary = f"{self.label}: {', '.join(findings)}"
        state.history.append(summary)
        state.handoff = handoff.model_dump(mode="json")
        view = stage_views(state).get(self.name, "")
        self.run.save()
        if view:
            self.run.folder.keep_round(self.name, view)
        self.run.emit(Event("finished", summary, time.monotonic() - started))
        return handoff.as_message(view or summary)

    async def _work_whole(self) -> list[str]:
        """A stage that fails changes nothing. One that a provider's moderation stops goes on without that source."""
        while True:
            before = self.state.model_copy(deep=True)
            try:
                return await self.work()
            except Refused as refusal:
                self.state.become(before)
                if not await drop_refused_sources(self.run, self.name, refusal.prompt):
                    raise
            except BaseException:
                self.state.become(before)
                raise


class Loop:
    """Repeats its steps in order for as long as the Supervisor calls for any of them."""

    def __init__(self, *steps: "Stage | Loop") -> None:
        self.steps = steps

    @property
    def is_due(self) -> bool:
        return any(step.is_due for step in self.steps)

    async def __call__(self, x: Msg | None) -> Msg | None:
        return await whilelooppipeline(self.steps, lambda _rounds, _message: self.is_due, x)
