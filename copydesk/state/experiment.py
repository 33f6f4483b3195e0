"""An experiment that was run for a post. Code writes down what ran and what it printed; no model does."""

import re

from pydantic import BaseModel

from copydesk.domain.evidence import Source
from copydesk.domain.post import EXPERIMENT
from copydesk.domain.text import Lang

TITLES = {"en": "Experiment run for this post", "zh": "为本文运行的实验"}


class Attempt(BaseModel):
    """One run of the program."""

    language: str
    file: str
    program: str
    session: str  # each command, and what it printed
    fault: str = ""  # why the run does not count


class Experiment(BaseModel):
    asked: str  # what the plan asked for
    attempts: list[Attempt] = []
    runtimes: list[str] = []  # that the last attempt used
    machine: str = ""
    fault: str = ""  # why the post goes on without it
    finding: str = ""  # the Experimenter's reading of the output
    supports_thesis: bool = True
    caveats: list[str] = []

    @property
    def risks(self) -> list[str]:
        """What the author must hear."""
        if self.fault:
            return [f"The experiment failed, and the post goes on without it: {self.fault}"]
        risks = []
        if not self.supports_thesis:
            risks.append(f"The experiment does not bear out the thesis: {self.finding}")
        if any(not attempt.fault for attempt in self.attempts[:-1]):
            risks.append("The experiment was changed after it had given a result. experimenter.md has each run.")
        return risks

    @property
    def notes_for_writer(self) -> list[str]:
        if self.fault:
            return ["The planned experiment gave no result. Do not mention it, and show no output for it."]
        notes = [f"The experiment shows: {self.finding}"]
        if not self.supports_thesis:
            notes.append("That goes against the plan's thesis. Say so plainly in the post.")
        return notes + [f"A caveat of the experiment: {caveat}" for caveat in self.caveats]

    def as_source(self, lang: Lang) -> Source:
        """Of the last attempt. The Experimenter's own words are not in it, so they are never taken for evidence."""
        last = self.attempts[-1]
        runtimes = "; ".join(self.runtimes)
        blocks = [
            f"This program was run for this post on {runtimes}, on {self.machine}.",
            fenced(last.language, last.program),
            "These are the commands, and all that they printed:",
            fenced("console", last.session),
        ]
        runtime = re.split(r" [|(]", self.runtimes[0])[0]  # without the details of its build
        title = f"{TITLES[lang]}: {last.file}, {runtime}, {self.machine}"
        return Source.of("\n\n".join(blocks) + "\n", title, EXPERIMENT, kind="run")


def render_experiment(experiment: Experiment) -> str:
    """The text of experimenter.md."""
    blocks = ["# Experiment", experiment.asked, experiment.finding]
    blocks.append("\n".join(f"- {line}" for line in experiment.risks + experiment.caveats))
    for number, attempt in enumerate(experiment.attempts, 1):
        blocks += [f"## Run {number}", fenced(attempt.language, attempt.program), fenced("console", attempt.session)]
        blocks.append(attempt.fault)
    blocks.append("; ".join(filter(None, [*experiment.runtimes, experiment.machine])))
    return "\n\n".join(filter(None, blocks)) + "\n"


def fenced(language: str, text: str) -> str:
    """In a fence that nothing in `text` can close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
