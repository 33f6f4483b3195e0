"""Times the real CLI against one prompt and a four-call chain, all on the simulated hosted model."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks import baselines
from benchmarks.common import ROOT, arguments, print_rows
from copydesk.domain.text import tokens_in
from tests.answers import answer
from tests.stand_in import serve

TOPIC, LENGTHS = "Free-threaded Python", (800, 3000)
# How much longer the embedded model's answers are than the stand-in's, by benchmarks.lengths. None is made shorter.
WORDINESS = {"outliner": 1.56, "writer": 1.14, "fact_checker": 1.10, "editor": 1.97}
OVERSHOOT = 1.61  # of prose, past the length asked for: the worst that benchmarks.lengths has shown


def as_long_as_real(request):
    text = answer(request.body)
    return request.reply(text.ljust(round(len(text) * WORDINESS.get(request.role, 1))))


def overshooting(request):
    """Also when asked again for less, and also for the baselines."""
    task = request.body["messages"][1]
    task["content"] = re.sub(r"(?<=Length: )\d+", lambda n: str(round(int(n[0]) * OVERSHOOT)), task["content"])
    return as_long_as_real(request)


def timed(*command):
    """Seconds, and peak memory in MB."""
    started = time.time()
    process = subprocess.Popen([sys.executable, *map(str, command)], cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return time.time() - started, usage.ru_maxrss / 1024


def team(server, runs, gil, length):
    started = time.time()
    flags = ["-s", gil, "--length", length, "--auto", "--fresh", "--base-url", server.url, "--runs-dir", runs]
    seconds, _ = timed("run.py", "write", TOPIC, *flags)
    run = max(runs.iterdir())
    calls = [json.loads(line) for line in (run / "journal.jsonl").read_text().splitlines()]
    depth = {}  # the longest chain of calls in which each began after the one before it ended
    for call in sorted(calls, key=lambda call: call["ended"]):
        earlier = [n for ended, n in depth.items() if ended <= call["ended"] - call["seconds"] + 0.002]
        depth[call["ended"]] = 1 + max(earlier, default=0)
    gate = (run / "researcher.1.md").stat().st_mtime - started
    return seconds, f"{gate:.1f}", max(depth.values()), sum(c["input_tokens"] + c["output_tokens"] for c in calls)


def baseline(server, method, sources, length):
    tokens = []

    async def ask(prompt, _):
        messages = [{"role": "system", "content": baselines.BRIEF}, {"role": "user", "content": prompt}]
        reply = httpx.post(
            f"{server.url}/chat/completions", json={"model": "m", "messages": messages}, timeout=600, trust_env=False
        ).json()
        tokens.append(reply["usage"]["total_tokens"])
        return reply["choices"][0]["message"]["content"]

    started = time.time()
    asyncio.run(method(ask, TOPIC, sources, length))
    return time.time() - started, "–", len(tokens), sum(tokens)


def main(args):
    gil = args.data / "gil"
    sources = [(path.name, path.read_text()) for path in sorted(gil.iterdir())]
    share = 7000 / sum(tokens_in(text) for _, text in sources)
    few = [(name, text[: int(len(text) * share)]) for name, text in sources]
    others = {"one prompt": (baselines.one_prompt, sources), "chain": (baselines.chain, sources)}
    others["one prompt, 7,000 tokens of sources"] = (baselines.one_prompt, few)
    with (
        serve(slow=True) as server,
        serve(slow=True) as wordy,
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(9) as pool,
    ):
        server.hook, wordy.hook = as_long_as_real, overshooting
        cases = {length: (server, length) for length in LENGTHS} | {"800, overshot": (wordy, 800)}
        # The baselines only wait, so they can do it side by side.
        waiting = {
            (case, name): pool.submit(baseline, model, *how, length)
            for case, (model, length) in cases.items()
            for name, how in others.items()
        }
        time.sleep(2)
        runs = Path(scratch, "runs")
        ours = {case: team(model, runs, gil, length) for case, (model, length) in cases.items()}

        agentscope = min(timed("-c", "import agentscope.agent")[0] for _ in range(3))
        for command in (["--help"], ["runs", "--runs-dir", runs], ["show", "latest", "--runs-dir", runs]):
            ratio = min(timed("run.py", *command)[0] for _ in range(3)) / agentscope
            print(f"{command[0]}: {ratio:.2f}× the time of importing agentscope.agent")

        (topics := Path(scratch, "topics.txt")).write_text("".join(f"{TOPIC}, part {n}\n" for n in range(20)))
        flags = ["-s", gil, "--concurrency", 100, "--base-url", server.url, "--runs-dir", Path(scratch, "batch")]
        seconds, memory = timed("run.py", "batch", topics, *flags)
        print(f"batch of 20: {seconds / ours[800][0]:.2f}× one post, {memory:.0f} MB")

        rows = []
        for case, own in ours.items():
            for name in ["copydesk", *others]:
                seconds, gate, series, tokens = waiting[case, name].result() if name in others else own
                row = {"words": case, "method": name, "seconds": f"{seconds:.1f}", "first gate": gate}
                ratios = {"our time ÷ its": f"{own[0] / seconds:.2f}", "our tokens ÷ its": f"{own[3] / tokens:.2f}"}
                rows.append(row | {"calls in series": series, "tokens": tokens} | ratios)
        print_rows(rows)


if __name__ == "__main__":
    main(arguments(__doc__).parse_args())
