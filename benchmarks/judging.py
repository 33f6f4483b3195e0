"""A blind verdict on two posts. The judge has the sources and a shell, and is not told where either post came from."""

import argparse
import shutil
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from benchmarks.common import flags_of, gateway_in, open_models
from benchmarks.jobs import Job
from benchmarks.shell_agent import Shell, ShellAgent, open_workbench
from benchmarks.writers import commission
from copydesk.agents.json_answers import parse_form, reason_for
from copydesk.domain.text import digest

TRIES = 3
TASK = """\
You are the editor of a respected technical publication. Two posts were written to this commission:

<commission>
{commission}
</commission>

<post name="A">
{A}
</post>

<post name="B">
{B}
</post>

You have the same sources and shell. The folders A and B hold each post and the files that are published with it. \
Read both as your readers would, check their claims and references against the sources, and run their examples. \
Ask of each: is it true, does it explain, does it make the points that matter, does it tell readers something that \
skimming the docs would not, can they act on it, can they follow its references, and is it a pleasure to read? \
Neither order nor length is a merit in itself.

Score each out of 10, and quote whatever in it is false or misleading, references included, with why. \
Then say which you would publish, whether slightly or clearly, and why, with the worst fault of each.
Answer as JSON: {{"A": {{"score": 7.5, "misleading": ["…"]}}, "B": {{…}}, "publish": "A or B", \
"margin": "slightly or clearly", "reasons": "…"}}"""


class Marks(BaseModel):
    score: float
    misleading: list[str | dict] = []


class Ruling(BaseModel):
    """What the judge answers."""

    A: Marks
    B: Marks
    publish: Literal["A", "B"]
    margin: Literal["slightly", "clearly"]
    reasons: str


class Verdict(BaseModel):
    """A ruling, once it is known whose post was whose."""

    ours_was: str
    won: bool
    margin: str
    ours: Marks
    theirs: Marks
    reasons: str


async def verdict(args: argparse.Namespace, job: Job, ours: Path, theirs: Path, ours_first: bool) -> Verdict:
    us, them = ("A", "B") if ours_first else ("B", "A")
    ruling = await _ruling(args, job, {us: ours, them: theirs})
    return Verdict(
        ours_was=us,
        won=ruling.publish == us,
        margin=ruling.margin,
        ours=getattr(ruling, us),
        theirs=getattr(ruling, them),
        reasons=ruling.reasons,
    )


async def _ruling(args: argparse.Namespace, job: Job, posts: dict[str, Path]) -> Ruling:
    texts = {letter: post.read_text(encoding="utf-8").strip() for letter, post in posts.items()}
    folder = args.runs_dir / job.name / "judges" / digest(texts)  # a post that has changed gets a new judge
    for letter, post in posts.items():
        shutil.copytree(post.parent, folder / "work" / letter, dirs_exist_ok=True)

    own_model = {"model": args.judge_model or args.model, "base_url": args.judge_base_url or args.base_url}
    async with open_models(flags_of(args) | own_model) as models:
        shell = Shell(await open_workbench(models.settings, job.path(args)), folder / "work")
        judge = ShellAgent(gateway_in(folder, models), "critic", shell)
        request = TASK.format(commission=commission(args, job), **texts)
        for _ in range(TRIES):
            answer = await judge.ask(request)
            try:
                return parse_form(Ruling, answer)
            except ValueError as error:
                request = f"That cannot be read: {reason_for(error)}. Give the same verdict as the JSON alone."
    raise SystemExit(f"{job.name}: a judge gave no usable verdict. Delete {folder} to ask again.")
