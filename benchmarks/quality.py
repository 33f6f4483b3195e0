"""The team against one prompt and the chain: the same model, and the same budget of source text.

Code scores all but the last column, which our own FactChecker judges.
"""

import asyncio
import re
from itertools import combinations
from pathlib import Path

from benchmarks import baselines
from benchmarks.common import ROOT, arguments, bench_run, flags_of, judged, print_rows, written
from copydesk.api import Desk
from copydesk.domain.editing import repeats
from copydesk.domain.figures import missing_figures
from copydesk.domain.parse import parse_post
from copydesk.domain.style import runs_of
from copydesk.domain.text import language_of
from copydesk.llm.wire import Call
from copydesk.sources.files import read_path
from copydesk.store.journal import Journal

PACKS = ROOT / "benchmarks/packs"
# Each topic's sources, which are small enough for every method to be given whole, and its key facts as patterns.
TOPICS = {
    "How a write-ahead log works": (
        ROOT / "examples/sources",
        ["fsync", "checksum", "checkpoint", "ARIES", "group commit", "twice|amplification"],
    ),
    "How Ternwire delivers messages": (
        PACKS / "ternwire.md",
        ["64 KB", "three replicas", "nine|9 ", "12 (ms|milli)", "72 hours", r"2\.4"],
    ),
    "青岚缓存的设计与取舍": (PACKS / "qinglan.md", ["256", "两层|双层", "87%", "15 ?秒", "12%", r"1\.6"]),
}


async def score(run, markdown, sources, key_facts, length):
    body = re.sub(r"(?im)^\W*(References|Sources|参考资料|参考文献)\W*$", "\0", markdown).partition("\0")[0]
    cited = re.findall(r"\[\^?(\d+)\]", body)
    post = parse_post(re.sub(r" ?(\[\^?\d+\]|⚠\[.*?\])", "", body))
    text, known = " ".join(span.plain for span in post.sentences), "\n".join(source.text for source in sources)
    claims = [
        s
        for s in await judged(run, "\n\n".join(s.plain for s in post.sentences), sources)
        if s.verdict != "not_a_claim"
    ]
    copied = runs_of(text, size := 14 if language_of(text) == "zh" else 8)
    return {
        "key facts": f"{sum(bool(re.search(fact, text, re.I)) for fact in key_facts)}/{len(key_facts)}",
        "figures in no source": len(missing_figures(text, known)),
        "citations that resolve": f"{sum(1 <= int(n) <= len(sources) for n in cited)}/{len(cited)}",
        "length error": f"{post.length / length - 1:+.0%}",
        "repeats": sum(repeats(a.plain, b.plain) for a, b in combinations(post.sentences, 2)),
        "copied": f"{len(copied & runs_of(known, size)) / (len(copied) or 1):.0%}",
        "supported": f"{sum(not span.fails for span in claims)}/{len(claims)}",
    }


async def main(args):
    rows, desk = [], Desk(**flags_of(args))
    topics = {topic: pack for topic, pack in TOPICS.items() if args.topic.lower() in topic.lower()}
    teams = {}
    for topic, (path, _) in topics.items() if "team" in args.methods else []:
        teams[topic] = await written(desk, topic, sources=path, length=args.length)
    async with bench_run(args, "quality") as run:

        async def ask(prompt, length):
            messages = [{"role": "system", "content": baselines.BRIEF}, {"role": "user", "content": prompt}]
            return (await run.door.ask(Call("writer", messages, 0.6, room=3 * length, may_be_cut=True))).text

        for team in teams.values():  # its checks are paid for
            run.door.journal.answers |= Journal(Path(team.run_dir), "").answers
        for topic, (path, key_facts) in topics.items():
            sources, _ = read_path(path)
            given = [(source.title, source.text) for source in sources]
            for name in args.methods:
                method = getattr(baselines, name, None)
                markdown = (
                    await method(ask, topic, given, args.length, language_of(topic))
                    if method
                    else teams[topic].markdown
                )
                (run.folder.path / f"{path.stem}-{name}.md").write_text(markdown)
                rows.append(
                    {"topic": topic, "method": name, **await score(run, markdown, sources, key_facts, args.length)}
                )
    print_rows(rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--length", type=int, default=200)
    parser.add_argument("--topic", default="", help="only topics with these words")
    parser.add_argument(
        "--methods", nargs="+", default=["team", "one_prompt", "chain"], choices=["team", "one_prompt", "chain"]
    )
    asyncio.run(main(parser.parse_args()))
