"""Are the stand-in's answers as long as a real model's? Puts the speed benchmark's own requests to both."""

import asyncio
import tempfile

from benchmarks.common import arguments, bench_run, print_rows, written
from benchmarks.speed import LENGTHS, TOPIC
from copydesk.api import Desk
from copydesk.domain.text import tokens_in
from copydesk.llm.wire import Call
from tests.answers import answer
from tests.stand_in import serve


def call_of(request):
    body = request.body
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    return Call(request.role, body["messages"], body["temperature"], body["max_tokens"], schema, may_be_cut=True)


async def main(args):
    with serve() as server, tempfile.TemporaryDirectory() as runs:
        await written(Desk(base_url=server.url, runs_dir=runs), TOPIC, sources=args.data / "gil", length=LENGTHS[0])
    rows = []
    async with bench_run(args, "lengths") as run:
        for role in dict.fromkeys(request.role for request in server.requests):
            # The longest answers are those that a stage waits for.
            requests = sorted(server.asked(role), key=lambda r: (-len(answer(r.body)), r.prompt))[: args.calls]
            answers = await asyncio.gather(*(run.door.ask(call_of(request)) for request in requests))
            real, ours = sum(tokens_in(a.text) for a in answers), sum(tokens_in(answer(r.body)) for r in requests)
            rows.append(
                {"role": role, "calls": len(requests), "real": real, "stand-in": ours, "ratio": f"{real / ours:.2f}"}
            )
    print_rows(rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--calls", type=int, default=2, help="for each role")
    asyncio.run(main(parser.parse_args()))
