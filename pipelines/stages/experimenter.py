"""The Experimenter's stage: what really ran becomes a source."""

from copydesk.agents.experimenter import Experimenter
from copydesk.code.laboratory import Laboratory
from copydesk.domain.errors import Stopped
from copydesk.domain.events import Event
from copydesk.domain.outline import Outline
from copydesk.domain.post import EXPERIMENT
from copydesk.pipelines.changes import drop_source
from copydesk.pipelines.stage import Stage
from copydesk.pipelines.verdicts import runner_for
from copydesk.sources.dossier import Dossier
from copydesk.state.experiment import Experiment

# The post can do without a model that cannot experiment. Any other stop would stop the next role too.
BEYOND_THE_MODEL = ("invalid_schema", "answer_cut", "context_too_small", "provider_rejected")


class RunExperiment(Stage):
    name = "experimenter"

    async def work(self) -> list[str]:
        state = self.state
        assert state.outline
        self._forget_last_experiment()
        if not state.outline.experiment:
            return ["no experiment"]
        experiment = state.experiment = await self._experiment(state.outline)
        is_gate_next = self.run.author and "outline" not in state.approvals
        if not is_gate_next:
            for risk in experiment.risks:
                self.run.emit(Event("warning", risk))
        if experiment.fault:
            return ["the experiment failed"]
        self.run.add_sources([experiment.as_source(state.lang)], [])
        return [f"a result in run {len(experiment.attempts)}"]

    def risks(self) -> list[str]:
        own = self.state.experiment.notes_for_writer if self.state.experiment else []
        return self.handoff.risks + own

    async def _experiment(self, outline: Outline) -> Experiment:
        runner = await runner_for(self.run)
        if not runner:
            return Experiment(asked=outline.experiment, fault="Nothing is run without --run-code.")
        laboratory = await Laboratory.open(runner)
        experimenter = await self.hire(Experimenter)
        try:
            return await experimenter.experiment(outline, Dossier(self.run.library), laboratory)
        except Stopped as stop:
            if stop.name not in BEYOND_THE_MODEL:
                raise
            experiment = laboratory.record(outline.experiment)
            experiment.fault = str(stop).partition(": ")[2]
            return experiment

    def _forget_last_experiment(self) -> None:
        state = self.state
        outdated = state.experiment.notes_for_writer if state.experiment else []
        self.handoff.risks = [risk for risk in self.handoff.risks if risk not in outdated]
        state.experiment = None
        for source in state.sources or []:
            if source.location == EXPERIMENT:
                drop_source(state, source.id, "replaced")
        state.skipped = [skipped for skipped in state.skipped if skipped.location != EXPERIMENT]
