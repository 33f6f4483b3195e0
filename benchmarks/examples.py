"""How many planted faults in code examples are caught, and how many sound examples fail.

It counts what code finds by itself. Given a model, it also counts what the whole of `check` finds, with the Reviewer.
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import arguments, flags_of
from copydesk import Desk
from copydesk.code.runner import Runner
from copydesk.code.sandbox import open_sandbox
from copydesk.code.status import set_statuses
from copydesk.code.workbench import Workbench
from copydesk.domain.events import ignore
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.drafts.parsing import parse_post
from copydesk.store.folder import write_atomically
from copydesk.store.journal import Journal

CASES = Path(__file__).parent / "example_cases"  # Markdown in .txt files, so that no formatter mends the faults


async def reasons_in(cases: str, runner: Runner | None) -> dict[str, str]:
    """Each section is a case, checked as a post of its own. For each: why it failed, or ""."""
    source = Source.of((CASES / "source.md").read_text("utf-8"), "Skua handbook", "source.md")
    reasons = {}
    for section in parse_post((CASES / f"{cases}.txt").read_text("utf-8")).sections[1:]:
        post = Post(title="Skua", sections=[section])
        await set_statuses(post, [source], runner)
        reasons[section.heading] = " ".join(span.reason for span in post.failing)
    return reasons


async def reasons_of_check(cases: str, args, run_code: bool) -> dict[str, str]:
    """The same from `check`: why each case has a failed example or a proved error. A doubt catches nothing."""
    sections = parse_post((CASES / f"{cases}.txt").read_text("utf-8")).sections[1:]
    files = [args.runs_dir / "examples" / f"{cases}-{number}.md" for number in range(len(sections))]
    for file, section in zip(files, sections, strict=True):
        write_atomically(file, f"# Skua\n\n{section.text}\n")  # its heading would give the fault away
    reports = await Desk(**flags_of(args), run_code=run_code).check_all(files, [CASES / "source.md"])
    return {
        section.heading: " ".join(found.reason for found in report.problems() if found.kind in ("example", "erratum"))
        for section, report in zip(sections, reports, strict=True)
    }


def print_result(name: str, faulty: dict[str, str], sound: dict[str, str]) -> None:
    missed = [case for case, reason in faulty.items() if not reason]
    alarms = [f"{case}: {reason}" for case, reason in sound.items() if reason]
    caught = len(faulty) - len(missed)
    print(f"{name}: {caught} of {len(faulty)} faults caught; {len(alarms)} of {len(sound)} sound examples fail")
    for case in missed:
        print(f"  missed: {case}")
    for alarm in alarms:
        print(f"  failed: {alarm}")


async def main(args) -> None:
    with TemporaryDirectory() as folder:
        workbench = await Workbench.open(await open_sandbox({}), [], [], Path(folder), ignore)
        runner = Runner(workbench, Journal(Path(folder), "benchmark"))
        for mode, chosen in (("with --run-code", runner), ("without", None)):
            print_result(f"Code alone, {mode}", *[await reasons_in(cases, chosen) for cases in ("faulty", "sound")])
            if args.model or args.base_url or args.config:
                found = [await reasons_of_check(cases, args, bool(chosen)) for cases in ("faulty", "sound")]
                print_result(f"Code and the Reviewer, {mode}", *found)


if __name__ == "__main__":
    asyncio.run(main(arguments(__doc__).parse_args()))
