"""How many known errors `check` finds and proves in published posts, beside one prompt that asks for the errors.

A folder of posts has an errors.jsonl, whose entries give `file`, `lines` and `wrong`. A report finds a known error if
its quote is on one of those lines. A judge rules on each other report that has a proof, so that figure is
model-labelled.
"""

import asyncio
import json
import sys
from argparse import Namespace
from pathlib import Path
from subprocess import PIPE

from pydantic import BaseModel

from benchmarks.common import ROOT, arguments, bench_run, flags_of, print_rows
from copydesk.agents.json_answers import parse_form
from copydesk.domain.errata import Erratum
from copydesk.llm.call import Call

ONE_PROMPT = """\
Find the errors in this technical post: anything that is wrong and would mislead a reader. Answer as JSON: \
{"errors": [{"line": 12, "quote": "the words at fault", "problem": "…", "fix": "what to write instead"}]}"""
JUDGE = """\
A reviewer says that this post has the error below. Decide for yourself whether it is one: something that was wrong \
when the post was written, and that its author would correct if told. Style, fair simplifications and mistakes shown \
on purpose are no errors. Answer as JSON: {"reason": "…", "is_error": true}"""


class Errors(BaseModel):
    errors: list[Erratum]


class Ruling(BaseModel):
    reason: str = ""
    is_error: bool


class Result(BaseModel):
    """What one reader reported of one post."""

    file: str
    reports: list[Erratum]
    known: list[dict]
    rulings: dict[int, Ruling] = {}  # by the position of the report

    def finds(self, error, proved=False):
        return any(matches(report, error) and (report.is_proved or not proved) for report in self.reports)

    def is_known(self, report):
        return any(matches(report, error) for error in self.known)


def matches(report, error):
    lines = range(report.line, report.line + report.quote.count("\n") + 1)
    first, last = min(error["lines"]), max(error["lines"])
    return any(first <= line <= max(last, first + error["wrong"].count("\n")) for line in lines)


async def ask(run, role, post, task, form):
    numbered = "\n".join(f"{number}|{line}" for number, line in enumerate(post.read_text().split("\n"), 1))
    prompt = f'<draft>\n{numbered}\n</draft>\n\n<task for="{role}">\n{task}\n</task>'
    answer = await run.gateway.ask(Call("reviewer", [{"role": "user", "content": prompt}], 0, room=4000))
    return parse_form(form, answer.text)


async def checked(args, posts):
    """The errata of each post, from the real command, which checks several at once."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in flags_of(args).items() if value]
    command = [sys.executable, ROOT / "run.py", "check", *posts, "--no-links", "--run-code", "--json", *flags]
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=PIPE)
    out, err = await process.communicate()
    if process.returncode not in (0, 1) or not out:
        raise SystemExit(f"The check ended with {process.returncode}:\n{err.decode()}")
    errata = json.loads(out)["errata"]
    return [[entry for entry in errata if entry.get("file", str(post)) == str(post)] for post in posts]


async def judge(run, post, result, every):
    """Rules on the reports that are no known error: on `every` one, or else on those with a proof."""

    async def rule(number, report):
        task = f"{JUDGE}\n\nLine {report.line}: {report.summary}"
        result.rulings[number] = await ask(run, "errata_judge", post, task, Ruling)

    others = [(n, r) for n, r in enumerate(result.reports) if not result.is_known(r) and (every or r.is_proved)]
    await asyncio.gather(*(rule(number, report) for number, report in others))


def row_of(name, results, has_proofs):
    known = [(result, error) for result in results for error in result.known]
    failing = [r for result in results for r in result.reports if r.is_proved or not has_proofs]
    false = sum(not ruling.is_error for result in results for ruling in result.rulings.values())
    doubts = sum(not report.is_proved for result in results for report in result.reports)
    found = share(sum(result.finds(error) for result, error in known), len(known))
    proved = share(sum(result.finds(error, proved=True) for result, error in known), len(known))
    return {
        "Reader": name,
        "Found (target 90%)": found,
        "Proved (65%)": proved if has_proofs else "–",
        "Proved, or the prompt's, and judged no error (3%)": share(false, len(failing)),
        "Doubts a post (2)": f"{doubts / len(results):.1f}" if has_proofs else "–",
    }


def share(count, whole):
    return f"{count} of {whole} ({count / whole:.0%})" if whole else "0 of 0"


async def main(args):
    folder = args.posts or args.data / "errata"
    errors = [json.loads(line) for line in (folder / "errors.jsonl").read_text().splitlines() if line.strip()]
    posts = [post for post in sorted(folder.glob("*.md")) if not args.only or post.stem in args.only]
    judge_args = Namespace(**vars(args) | {"base_url": args.judge_base_url or args.base_url})

    async with bench_run(args, "errata-rival") as rival, bench_run(judge_args, "errata-judge") as judging:

        async def one_prompt(post):
            return (await ask(rival, "errata_rival", post, ONE_PROMPT, Errors)).errors

        async def judged(post, reports, every):
            known = [error for error in errors if error["file"] == post.name]
            result = Result(file=post.name, reports=reports, known=known)
            await judge(judging, post, result, every)
            return result

        ours, theirs = await asyncio.gather(checked(args, posts), asyncio.gather(*map(one_prompt, posts)))
        ours, theirs = await asyncio.gather(
            asyncio.gather(*(judged(post, reports, False) for post, reports in zip(posts, ours, strict=True))),
            asyncio.gather(*(judged(post, reports, True) for post, reports in zip(posts, theirs, strict=True))),
        )

    print_rows([row_of("copydesk check", ours, True), row_of("One prompt", theirs, False)])
    missed = [result.file for result in ours if not all(map(result.finds, result.known))]
    details = args.runs_dir / "errata.json"
    dumped = {"check": [r.model_dump() for r in ours], "one_prompt": [r.model_dump() for r in theirs]}
    details.write_text(json.dumps(dumped, indent=1, ensure_ascii=False))
    print(f"\nMissed by check: {', '.join(missed) or 'none'}. Every report and ruling is in {details}.")
    print("For sentences against sources, run benchmarks.claims and benchmarks.planted.")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--posts", type=Path, help="another folder with posts and an errors.jsonl")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only these posts, such as 01 02")
    parser.add_argument("--judge-base-url")
    asyncio.run(main(parser.parse_args()))
