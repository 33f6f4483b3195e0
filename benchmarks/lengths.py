"""Are the stand-in's answers as long as a real model's? The same post on both, with a strong model's prompts."""

import asyncio
from pathlib import Path
from statistics import mean

from benchmarks.common import ROOT, arguments, flags_of, print_rows, written
from copydesk.api import Desk
from copydesk.domain.text import tokens_in
from copydesk.store.journal import Journal
from tests.stand_in import serve


async def tokens_an_answer(flags, length):
    """By role, counted as the simulated model counts them."""
    desk = Desk(**flags, profile="strong", max_revisions=0)
    brief = {"sources": ROOT / "benchmarks/packs/ternwire.md", "length": length}
    state = await written(desk, "How Ternwire delivers messages", **brief)
    answers = Journal(Path(state.run_dir), "").paid
    return {a.role: mean(tokens_in(b.text) for b in answers if b.role == a.role) for a in answers}


async def main(args):
    real = await tokens_an_answer(flags_of(args) | {"runs_dir": args.runs_dir / "lengths"}, args.length)
    with serve() as server:
        flags = {"base_url": server.url, "runs_dir": args.runs_dir / "lengths-stand-in", "fresh": True}
        ours = await tokens_an_answer(flags, args.length)
    rows = [(role, real[role], ours[role]) for role in ours if role in real]
    rows.append(("in series", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    print_rows([{"role": role, "real": round(a), "stand-in": round(b), "ratio": f"{b / a:.2f}"} for role, a, b in rows])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--length", type=int, default=200)
    asyncio.run(main(parser.parse_args()))
