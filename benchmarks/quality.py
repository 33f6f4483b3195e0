"""The team's posts against those of two rivals on the same model: blind verdicts, time and price.

The team meets a coding agent, and the team that may not run code meets one well-briefed prompt. Two judges read each
pair, in opposite orders. Each post is at RUNS_DIR/JOB/WRITER/post.md, and one that is there already is used as it is.
Its journal is in RUNS_DIR/JOB/WRITER-run. To have a post written anew, delete both folders.
"""

import argparse
import asyncio
import json
from typing import NamedTuple

from benchmarks.common import arguments, open_models, print_rows
from benchmarks.jobs import JOBS, fetch_sources
from benchmarks.judging import Verdict, verdict
from benchmarks.simulation import simulated_cost
from benchmarks.writers import BriefedPrompt, CodingAgent, ReadingTeam, Team, Writer, length_of_post
from copydesk.domain.errors import CopydeskError

RIVALS = {"agent": (Team, CodingAgent), "briefed": (ReadingTeam, BriefedPrompt)}
STEPS = ("team", "rivals", "judges", "cost")


class Pair(NamedTuple):
    ours: Writer
    theirs: Writer


async def write_posts(writers: list[Writer]) -> None:
    async def write(writer: Writer) -> None:
        async with open_models(writer.flags) as models:
            await writer.write(writer.folder, models)
        writer.post.parent.mkdir(exist_ok=True)
        await writer.publish()

    await asyncio.gather(*(write(writer) for writer in writers if not writer.post.exists()))


async def judge_pairs(args: argparse.Namespace, pairs: list[Pair]) -> None:
    for pair in pairs:
        for writer in pair:
            if not writer.post.exists():
                raise SystemExit(f"There is no {writer.post} to judge. Put it there, or run the other --steps first.")
    judged = list(zip(pairs, await asyncio.gather(*(judge(args, pair) for pair in pairs)), strict=True))
    print_rows([verdict_row(pair, one) for pair, verdicts in judged for one in verdicts])
    print()
    for rival in args.rivals:
        against = [one for pair, verdicts in judged if pair.theirs.name == rival for one in verdicts]
        won = [one.margin for one in against if one.won]
        print(f"Against {rival}: won {len(won)} of {len(against)}, and {won.count('clearly')} of them clearly.\n")


async def judge(args: argparse.Namespace, pair: Pair) -> list[Verdict]:
    """The verdicts are also saved with their reasons, as RUNS_DIR/JOB/verdicts-RIVAL.json."""
    ours, theirs = pair
    orders = [verdict(args, ours.job, ours.post, theirs.post, ours_first) for ours_first in (True, False)]
    verdicts = await asyncio.gather(*orders)
    saved = json.dumps([one.model_dump() for one in verdicts], ensure_ascii=False, indent=1)
    (args.runs_dir / ours.job.name / f"verdicts-{theirs.name}.json").write_text(saved, encoding="utf-8")
    return verdicts


def verdict_row(pair: Pair, one: Verdict) -> dict[str, str]:
    """Each pair of figures is the team's, and then the rival's."""
    our_length, their_length = (length_of_post(writer.post.read_text(encoding="utf-8")) for writer in pair)
    return {
        "job": pair.ours.job.name,
        "rival": pair.theirs.name,
        "verdict": f"{'won' if one.won else 'lost'}, {one.margin}",
        "score": f"{one.ours.score:g} to {one.theirs.score:g}",
        "misleading": f"{len(one.ours.misleading)} to {len(one.theirs.misleading)}",
        "length": f"{our_length} to {their_length}",
    }


def compare_costs(pairs: list[Pair]) -> None:
    """A post that was written elsewhere has no journal, so its pair is left out."""
    rows = [cost_row(pair) for pair in pairs if all(writer.folder.exists() for writer in pair)]
    if rows:
        print_rows(rows)


def cost_row(pair: Pair) -> dict[str, str]:
    ours, theirs = map(simulated_cost, pair)
    return {
        "job": pair.ours.job.name,
        "rival": pair.theirs.name,
        "time": f"{ours.seconds / theirs.seconds:.2f}×",
        "price": f"{ours.price / theirs.price:.2f}×",
        "seconds": f"{ours.seconds:.0f} to {theirs.seconds:.0f}",
        "of them in commands": f"{ours.command_seconds:.0f} to {theirs.command_seconds:.0f}",
        "model calls": f"{ours.calls} to {theirs.calls}",
    }


def main(args: argparse.Namespace) -> None:
    pairs = []
    for job in (JOBS[name] for name in args.jobs):
        fetch_sources(args, job)
        for team, rival in (RIVALS[name] for name in args.rivals):
            pairs.append(Pair(team(args, job), rival(args, job)))
    teams = [pair.ours for pair in pairs if "team" in args.steps]
    rivals = [pair.theirs for pair in pairs if "rivals" in args.steps]
    try:
        asyncio.run(write_posts(teams + rivals))
        if "judges" in args.steps:
            asyncio.run(judge_pairs(args, pairs))
        if "cost" in args.steps:
            compare_costs(pairs)
    except CopydeskError as error:
        raise SystemExit(str(error)) from None


def parser() -> argparse.ArgumentParser:
    parser = arguments(__doc__)
    parser.add_argument("--judge-model", help="default: --model")
    parser.add_argument("--judge-base-url", help="default: --base-url")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--rivals", nargs="+", choices=RIVALS, default=list(RIVALS))
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    return parser


if __name__ == "__main__":
    main(parser().parse_args())
