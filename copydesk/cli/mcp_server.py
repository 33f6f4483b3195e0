"""`copydesk mcp`: serves `check` to a coding agent, over standard input and output."""

import asyncio
from itertools import accumulate, count
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

from copydesk.api import Desk
from copydesk.checking.report import Problem, Report
from copydesk.cli.problems import details_of
from copydesk.domain.errata import Proof
from copydesk.domain.errors import BadInput, CopydeskError
from copydesk.domain.events import Event
from copydesk.domain.evidence import Skipped
from copydesk.domain.text import digest
from copydesk.sources.files import existing
from copydesk.sources.web.urls import is_url
from copydesk.store.folder import write_atomically

PROGRESS_SECONDS = 10  # a client gives up on a call that stays silent
LONGEST_RESULT = 18_000  # characters of findings. A client cuts a result at 25,000 tokens, and may count it twice
LONGEST_FIELD = 1000  # characters
MOST_WARNINGS = 5
DESCRIPTION = (
    "Checks a Markdown draft for errors that would mislead a reader, and holds its claims against its links and "
    "sources. It never changes the draft. Give either `path` or `text`. A check can take minutes; if a call times "
    "out, repeat it, and it goes on from where it stopped."
)


class Finding(BaseModel):
    line: int
    kind: str = Field(description="Such as error, doubt, unsupported, contradicted, example failed or dead link.")
    quote: str
    problem: str
    fix: str | None = Field(None, description="For an error or a doubt, the text to put in the quote's place.")
    proof: Proof | None = None
    evidence: list[str]


class CheckResult(BaseModel):
    passed: bool
    problems: list[Finding] = Field(description="What fails the check.")
    doubts: list[Finding] = Field(description="Possible errors with no proof. They fail nothing.")
    left_out: int = Field(description="Findings that did not fit. Mend the others and check again.")
    verdicts: dict[str, int] = Field(description="How many sentences have each verdict. `unchecked` is no pass.")
    warnings: list[str]


def server_for(flags: dict[str, Any], own_sources: list[str], version: str) -> MCPServer:
    """`flags` and `own_sources` are the command's. Only they can let it run code or reach a private host."""
    server = MCPServer("copydesk", version=version, log_level="WARNING")
    one_at_a_time = asyncio.Lock()  # two checks of one draft would need the same folder

    @server.tool(description=DESCRIPTION)
    async def check(
        context: Context,
        path: Annotated[str | None, Field(description="A Markdown file.")] = None,
        text: Annotated[str | None, Field(description="The draft itself, if it has no relative links.")] = None,
        sources: Annotated[tuple[str, ...], Field(description="Files and folders to hold it against.")] = (),
        links: Annotated[bool, Field(description="Whether to read what the draft links to.")] = True,
    ) -> CheckResult:
        events: list[Event] = []
        reporting = asyncio.create_task(_report_progress(context, events))
        try:
            desk = Desk(emit=events.append, **flags)
            file, given = _draft_file(path, text, desk.runs_dir), own_sources + _local_only(sources)
            async with one_at_a_time:
                [report] = await desk.check_all([file], given, links)
        except (CopydeskError, OSError) as error:
            raise ToolError(str(error)) from None
        finally:
            reporting.cancel()
        if isinstance(report, Skipped):
            raise ToolError(report.reason)
        return _result_of(report, [event.text for event in events if event.kind == "warning"])

    return server


def _draft_file(path: str | None, text: str | None, runs_dir: Path) -> Path:
    """A text gets a folder of its own, named after its words, so that the same text is not paid for twice."""
    if path is not None and text is None:
        return Path(path)
    if path is not None or not (text and text.strip()):
        raise BadInput("Give either `path` or `text`.")
    file = runs_dir / "checks" / "texts" / digest(text) / "draft.md"
    write_atomically(file, text.encode(errors="replace"))
    return file


def _local_only(sources: tuple[str, ...]) -> list[str]:
    """A URL among the sources is trusted to be private, so a caller gives web pages as links, which are not."""
    if any(is_url(source.strip()) for source in sources):
        raise BadInput("`sources` takes files and folders. To have a web page read, link to it in the draft.")
    return [str(existing(source).resolve()) for source in sources]


async def _report_progress(context: Context, events: list[Event]) -> None:
    for step in count(1):
        notes = [event.text for event in events if event.kind in ("note", "progress")]
        await context.report_progress(step, message=notes[-1] if notes else "Reading the draft")
        await asyncio.sleep(PROGRESS_SECONDS)


def _result_of(report: Report, warnings: list[str]) -> CheckResult:
    problems = report.problems()
    findings = [_finding_of(problem) for problem in problems + report.doubts()]
    sizes = accumulate(len(finding.model_dump_json()) for finding in findings)
    shown = [finding for finding, size in zip(findings, sizes, strict=True) if size <= LONGEST_RESULT]
    return CheckResult(
        passed=not problems,
        problems=shown[: len(problems)],
        doubts=shown[len(problems) :],
        left_out=len(findings) - len(shown),
        verdicts=report.draft.post.tally,
        warnings=[warning[:LONGEST_FIELD] for warning in warnings[:MOST_WARNINGS]],
    )


def _finding_of(problem: Problem) -> Finding:
    finding = Finding(
        line=problem.line,
        kind=problem.label,
        quote=problem.text[:LONGEST_FIELD],
        problem=problem.reason[:LONGEST_FIELD],
        evidence=[detail[:LONGEST_FIELD] for detail in details_of(problem)],
    )
    if problem.erratum:
        finding.quote, finding.fix, finding.proof = problem.erratum.quote, problem.erratum.fix, problem.erratum.proof
    return finding
