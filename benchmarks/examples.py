"""How many planted faults in code examples are caught, and how many sound examples fail. It needs no model.

python -m benchmarks.examples
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from copydesk.code.runner import Runner
from copydesk.code.sandbox import open_sandbox
from copydesk.code.status import set_statuses
from copydesk.code.workbench import Workbench
from copydesk.domain.events import ignore
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.drafts.parsing import parse_post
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


async def main() -> None:
    with TemporaryDirectory() as folder:
        workbench = await Workbench.open(await open_sandbox({}), [], [], Path(folder), ignore)
        runner = Runner(workbench, Journal(Path(folder), "benchmark"))
        for mode, chosen in (("With --run-code", runner), ("Without", None)):
            faulty = await reasons_in("faulty", chosen)
            sound = await reasons_in("sound", chosen)
            missed = [case for case, reason in faulty.items() if not reason]
            alarms = [f"{case}: {reason}" for case, reason in sound.items() if reason]
            caught = len(faulty) - len(missed)
            print(f"{mode}: {caught} of {len(faulty)} faults caught; {len(alarms)} of {len(sound)} sound examples fail")
            for case in missed:
                print(f"  missed: {case}")
            for alarm in alarms:
                print(f"  failed: {alarm}")


if __name__ == "__main__":
    asyncio.run(main())
