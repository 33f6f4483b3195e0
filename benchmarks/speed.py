"""Time and price of the real command against one prompt, on the simulated hosted model.

With --base-url, the answers come from there instead: a server that replays real answers at the simulated speed.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import ROOT, arguments, bench_run, print_rows
from benchmarks.jobs import JOBS, Job, fetch_sources
from benchmarks.simulation import price
from benchmarks.writers import BriefedPrompt
from copydesk.store.journal import Answer, Journal
from tests.stand_in import serve

BATCH = 20


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def timed(*command: object) -> Timing:
    started = time.time()
    process = subprocess.Popen([sys.executable, *map(str, command)], cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return Timing(time.time() - started, usage.ru_maxrss / 1024)


def flags(args: argparse.Namespace) -> list[object]:
    return ["--auto", "--base-url", args.base_url, "--model", args.model or "stand-in", "--runs-dir", args.runs_dir]


async def one_prompt(args: argparse.Namespace, job: Job) -> Answer:
    """With nothing cached, and no start-up."""
    async with bench_run(args, "one-prompt") as run:
        return await run.gateway.ask(BriefedPrompt(args, job).call())


def against_one_prompt(args: argparse.Namespace, job: Job) -> float:
    """Returns the seconds that the post took."""
    rival = asyncio.run(one_prompt(args, job))
    brief = ["-s", job.path(args), "--length", job.length]
    seconds = timed("run.py", "write", job.topic, *brief, *flags(args)).seconds
    (run,) = args.runs_dir.glob("2*")
    post = Journal(run, "").paid
    row = {
        "job": job.name,
        "seconds": f"{seconds:.0f} to {rival.seconds:.0f}",
        "time": f"{seconds / rival.seconds:.2f}×",
    }
    row |= {"price": f"{price(post) / price([rival]):.2f}×", "calls": str(len(post))}
    if not args.replay:
        timed("run.py", "revise", run, "Make it blunter.", "--section", 2, *flags(args))
        row["revising a section"] = f"{price(Journal(run, '').paid[len(post) :]) / price(post):.0%}"
    print_rows([row])
    return seconds


def start_up(runs: Path) -> None:
    agentscope = min(timed("-c", "import agentscope.agent").seconds for _ in range(3))
    for command in (["--help"], ["runs", "--runs-dir", runs], ["show", "latest", "--runs-dir", runs]):
        ratio = min(timed("run.py", *command).seconds for _ in range(3)) / agentscope
        print(f"{command[0]}: {ratio:.2f}× the time of importing agentscope.agent")


def batch(args: argparse.Namespace, job: Job, one_post: float) -> None:
    topics = args.runs_dir / "topics.txt"
    topics.write_text("".join(f"{job.topic}, part {number}\n" for number in range(BATCH)), encoding="utf-8")
    brief = ["-s", job.path(args), "--length", job.length, "--concurrency", 100]
    seconds, megabytes = timed("run.py", "batch", topics, *brief, *flags(args))
    print(f"batch of {BATCH}: {seconds / one_post:.2f}× one post, {megabytes:.0f} MB")


def main(args: argparse.Namespace) -> None:
    job = JOBS[args.job]
    fetch_sources(args, job)
    with serve(slow=True) as server, tempfile.TemporaryDirectory() as scratch:
        args.replay, args.runs_dir = bool(args.base_url), Path(scratch)
        args.base_url = args.base_url or server.url
        seconds = against_one_prompt(args, job)
        if not args.replay:
            start_up(args.runs_dir)
            batch(args, job, seconds)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--job", choices=JOBS, default="gil")
    main(parser.parse_args())
