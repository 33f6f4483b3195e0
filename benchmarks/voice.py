"""One topic in each sample voice and in none, with simple style measures beside the samples' own."""

import asyncio

from benchmarks.common import ROOT, arguments, flags_of, print_rows, written
from copydesk.agents.stylist import Style
from copydesk.api import Desk
from copydesk.drafts.parsing import parse_post
from copydesk.sources.files import read_path


def measured(name, posts):
    style = Style.of([span.plain for post in posts for span in post.sentences])
    return {"text": name, **{measure: f"{value:.1f}" for measure, value in style._asdict().items()}}


async def main(args):
    desk, rows = Desk(**flags_of(args)), []
    for voice in [None, *sorted((args.data / "voice").iterdir())]:
        brief = {"sources": ROOT / "examples/sources", "length": args.length, "voice": voice or ()}
        state = await written(desk, "How a write-ahead log works", **brief)
        if voice:
            rows.append(measured(f"{voice.name}: samples", [parse_post(s.text) for s in read_path(voice)[0]]))
        rows.append(measured(f"{voice.name}: post" if voice else "no voice", [state.draft]))
    print_rows(rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--length", type=int, default=200)
    asyncio.run(main(parser.parse_args()))
