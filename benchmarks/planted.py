"""A sound post about the GIL, and copies of it with errors planted: what is flagged, and what is caught?

The post and its errors are model-labelled. In planted_post.md, {kind|sound|planted} marks each error.
"""

import asyncio
import re
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.common import arguments, bench_run, print_rows
from copydesk.drafts.parsing import parse_post
from copydesk.pipelines.verdicts import check_sentences
from copydesk.sources.files import read_path

TEMPLATE = Path(__file__).with_name("planted_post.md").read_text(encoding="utf-8")
ERRORS = list(re.finditer(r"\{(\w+)\|([^|{}]*)\|([^|{}]*)\}", TEMPLATE))
COPIES = 3  # each has every third error, so that the errors stand among sound sentences


def post_with(errors):
    text = TEMPLATE
    for error in reversed(ERRORS):
        words = error[3] if error in errors else error[2]
        text = text[: error.start()] + words + text[error.end() :]
    return parse_post(text)


def place_of(error):
    """The number of the sentence that the error changes."""
    pairs = zip(post_with([]).sentences, post_with([error]).sentences, strict=True)
    return next(at for at, (sound, planted) in enumerate(pairs) if sound.text != planted.text)


async def false_alarms(run):
    post = post_with([])
    await check_sentences(run, post)
    answers = list(run.gateway.journal.answers.values())
    claims = [span for span in post.sentences if span.verdict != "not_a_claim"]
    for span in post.failing:
        print(f"flagged: {span.plain}\n    {span.reason}")
    row = {
        "words": post.length,
        "claims": len(claims),
        "flagged": f"{len(post.failing)} ({len(post.failing) / len(claims):.0%})",
        "calls": len(answers),
        "tokens read": sum(answer.input_tokens for answer in answers),
        "tokens written": sum(answer.output_tokens for answer in answers),
    }
    print_rows([row])


async def missed_among(run, errors):
    post = post_with(errors)
    await check_sentences(run, post)
    missed = []
    for error in errors:
        span = post.sentences[place_of(error)]
        if not span.fails:
            print(f"missed ({error[1]}, {span.verdict}): {span.plain}")
            missed.append(error)
    return missed


async def catches(run, copies):
    shares = [ERRORS[copy::COPIES] for copy in copies]
    missed = Counter()
    for errors in await asyncio.gather(*(missed_among(run, share) for share in shares)):
        missed.update(error[1] for error in errors)
    planted = Counter(error[1] for share in shares for error in share)
    row = {kind: f"{count - missed[kind]}/{count}" for kind, count in planted.items()}
    print_rows([row | {"caught": f"{planted.total() - missed.total()}/{planted.total()}"}])


async def main(args):
    sources, _ = read_path(args.data / "gil")
    for name, measure in (("sound", false_alarms), ("planted", partial(catches, copies=args.copies))):
        if args.only in (None, name):
            async with bench_run(args, name) as run:
                run.state.sources = sources
                await measure(run)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["sound", "planted"])
    parser.add_argument("--copies", nargs="+", type=int, choices=range(COPIES), default=range(COPIES))
    asyncio.run(main(parser.parse_args()))
