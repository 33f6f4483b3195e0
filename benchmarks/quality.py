"""The team's post against one prompt to the same model, judged blind.

Each job is written by the team, by a plain prompt, and by one prompt with the Writer's brief. Each pair is judged
twice, in opposite orders. Posts and verdicts are kept under --runs-dir, and nothing there is paid for again.
"""

import argparse
import asyncio
import json
import re
from pathlib import Path

from benchmarks.baselines import RIVALS, length_of_post
from benchmarks.common import arguments, bench_run, flags_of, print_rows, written
from benchmarks.jobs import JOBS, MAIN_JOBS, Job
from benchmarks.judging import Verdict, verdict
from copydesk.api import Desk
from copydesk.llm.call import Call
from copydesk.store.folder import Folder

STEPS = ("team", "rivals", "judges")


async def write_as_team(args: argparse.Namespace, job: Job) -> None:
    desk = Desk(**flags_of(args), run_code=args.run_code or None)
    state = await written(desk, job.topic, sources=args.data / job.sources, length=job.length)
    if not state.draft or state.errors:
        raise SystemExit(f"{job.name}: {state.stop_reason}")
    post_file(args, job, "team").write_text(state.markdown, encoding="utf-8")
    post_file(args, job, "team").with_suffix(".run").write_text(Path(state.run_dir).name, encoding="utf-8")


async def write_as_rival(args: argparse.Namespace, job: Job, rival: str) -> None:
    """The briefed rival is held to the length, as the team is: it gets two more tries if it misses by 7%."""
    messages = RIVALS[rival](job, job.read(args.data))
    async with bench_run(args, f"{job.name}-{rival}") as run:
        for _ in range(3):
            post = (await run.gateway.ask(Call("writer", messages, 0.6, room=4 * job.length + 2000))).text
            length = length_of_post(post)
            if rival == "plain" or abs(length / job.length - 1) <= 0.07:
                break
            again = f"That is {length} long. Give the whole post again. Length: {job.length} {job.unit}."
            messages = [*messages, {"role": "assistant", "content": post}, {"role": "user", "content": again}]
    post_file(args, job, rival).write_text(post, encoding="utf-8")


async def judge(args: argparse.Namespace, job: Job, rival: str) -> list[dict]:
    ours, theirs = (post_file(args, job, name).read_text(encoding="utf-8") for name in ("team", rival))
    state = Folder(args.runs_dir / post_file(args, job, "team").with_suffix(".run").read_text(encoding="utf-8")).load()
    sources = job.read(args.data) + [source for source in state.sources or [] if source.kind == "run"]
    points = job.key_points(args.data)
    judges = argparse.Namespace(**vars(args))
    judges.model, judges.base_url = args.judge_model or args.model, args.judge_base_url or args.base_url
    async with bench_run(judges, f"{job.name}-{rival}-judges") as run:
        orders = [verdict(run.gateway, job, sources, points, ours, theirs, first) for first in (True, False)]
        verdicts = await asyncio.gather(*orders)
    kept = json.dumps([one.model_dump() for one in verdicts], ensure_ascii=False, indent=1)
    post_file(args, job, rival).with_suffix(".json").write_text(kept, encoding="utf-8")
    return [row_of(job, rival, one, ours, theirs) for one in verdicts]


def row_of(job: Job, rival: str, one: Verdict, ours: str, theirs: str) -> dict:
    """Each pair of figures is the team's, then the rival's."""
    marks = len(re.findall(r"\[\^\d+\](?!:)", ours))
    return {
        "job": job.name,
        "rival": rival,
        "verdict": f"{'won' if one.won else 'lost'}, {one.margin}",
        "score": f"{one.ours.score:g} to {one.theirs.score:g}",
        "key points": f"{len(set(one.ours.points))} to {len(set(one.theirs.points))}",
        "misleading": f"{len(one.ours.misleading)} to {len(one.theirs.misleading)}",
        "invented opinions": f"{len(one.ours.opinions)} to {len(one.theirs.opinions)}",
        "length": f"{length_of_post(ours)} to {length_of_post(theirs)}",
        "marks in 1,000": round(1000 * marks / length_of_post(ours)),
    }


def post_file(args: argparse.Namespace, job: Job, writer: str) -> Path:
    return args.runs_dir / f"{job.name}-{writer}.md"


async def main(args: argparse.Namespace) -> None:
    args.runs_dir.mkdir(parents=True, exist_ok=True)
    jobs = [JOBS[name] for name in args.jobs]
    pairs = [(job, rival) for job in jobs for rival in args.rivals]
    if "team" in args.steps:
        await asyncio.gather(*(write_as_team(args, job) for job in jobs))
    if "rivals" in args.steps:
        await asyncio.gather(*(write_as_rival(args, *pair) for pair in pairs))
    if "judges" in args.steps:
        results = await asyncio.gather(*(judge(args, *pair) for pair in pairs))
        print_rows([row for rows in results for row in rows])


def parser() -> argparse.ArgumentParser:
    parser = arguments(__doc__)
    parser.add_argument("--judge-model", help="default: --model")
    parser.add_argument("--judge-base-url", help="default: --base-url")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=MAIN_JOBS)
    parser.add_argument("--rivals", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--run-code", action="store_true", help="the team may run an experiment")
    return parser


if __name__ == "__main__":
    asyncio.run(main(parser().parse_args()))
