"""The FactChecker on WiCE and CiteCheck, beside a word-overlap baseline.

Rows at even positions are for tuning, and those at odd positions for reporting.
"""

import asyncio
import json
from pathlib import Path

from benchmarks.common import arguments, balanced_accuracy, bench_run, judged, print_rows
from copydesk.domain.events import ignore
from copydesk.domain.evidence import Source
from copydesk.pipelines.run import Run
from copydesk.sources.terms import terms_of
from copydesk.state.state import State


def overlap(row):
    words = set(terms_of(row["claim"]))
    return len(words & set(terms_of(row["evidence"]))) / (len(words) or 1)


def best_threshold(rows):
    labels = [row["supported"] for row in rows]
    overlaps = [overlap(row) for row in rows]

    def accuracy(threshold):
        return balanced_accuracy(labels, [share > threshold for share in overlaps])[0]

    return max((percent / 100 for percent in range(100)), key=accuracy)


async def verdict_on(row, shared):
    """Each row has its own sources, so it needs its own run; all share one gateway and its journal."""
    run = Run(State(topic="claims", kind="check"), shared.folder, shared.gateway.models, ignore, None)
    run.gateway = shared.gateway
    (span,) = await judged(run, row["claim"], [Source.of(row["evidence"], "Evidence", "row")], whole=True)
    return span


def scores(rows, passed):
    labels = [row["supported"] for row in rows]
    accuracy, margin, false_passed = balanced_accuracy(labels, passed)
    true_rejected = sum(label and not ok for label, ok in zip(labels, passed, strict=True)) / sum(labels)
    return {
        "balanced accuracy": f"{accuracy:.1f} ± {margin:.1f}",
        "true claims rejected": f"{true_rejected:.0%}",
        "false claims passed": f"{false_passed:.0f}%",
    }


async def measure(path, run, args):
    with path.open(encoding="utf-8") as file:
        every = [json.loads(line) for line in file]
    rows = {"tuning": every[::2], "held-out": every[1::2], "all": every}[args.half][: args.limit]
    spans = await asyncio.gather(*(verdict_on(row, run) for row in rows))
    for row, span in zip(rows, spans, strict=True):
        if args.mistakes and span.fails == row["supported"]:
            print(f"{row['id']}: {span.verdict}: {row['claim']}\n    {span.reason}")

    threshold = best_threshold(every[::2])
    passed = {
        "copydesk": [not span.fails for span in spans],
        "word overlap": [overlap(row) > threshold for row in rows],
    }
    return [{"set": path.name, "rows": len(rows), "checker": name, **scores(rows, passed[name])} for name in passed]


async def main(args):
    results = []
    async with bench_run(args, "claims") as run:
        for path in args.files or sorted(args.data.glob("claims/*.jsonl")):
            results += await measure(path, run, args)
    print_rows(results)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="JSON lines with claim, evidence and supported")
    parser.add_argument("--half", choices=["tuning", "held-out", "all"], default="held-out")
    parser.add_argument("--limit", type=int, help="only the first rows")
    parser.add_argument("--mistakes", action="store_true", help="print the rows that were judged wrongly")
    asyncio.run(main(parser.parse_args()))
