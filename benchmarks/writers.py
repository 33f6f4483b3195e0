"""Who writes the posts that are compared: the team, a coding agent, and one well-briefed prompt.

Each writer keeps its journal in its own folder, so a second call pays for nothing again. It then publishes its post
as post.md, beside any files that the post links to.
"""

import argparse
import asyncio
import shutil
import sys
from pathlib import Path

from benchmarks.common import ROOT, flags_of, gateway_in
from benchmarks.jobs import Job
from benchmarks.shell_agent import Shell, ShellAgent, open_workbench
from copydesk.api import Desk
from copydesk.configs.settings import load_settings
from copydesk.domain.text import length_of
from copydesk.drafts.parsing import parse_post
from copydesk.llm.call import Call
from copydesk.llm.pool import ModelPool
from copydesk.sources.files import read_path
from copydesk.sources.public_addresses import PublicAddresses
from copydesk.store.folder import Folder

POST = "post.md"
COMMISSION = """\
I need a technical blog post.
Topic: {job.topic}
{sources}
About {job.length} {job.unit}, not counting code and references, for working engineers. \
Make it a post I'd be proud to publish: accurate, with references to the sources. You have a shell."""
BRIEF = Path(__file__).with_name("briefed_prompt.md")  # frozen, so that this rival does not change with the team
REFERENCE_HEADINGS = {"references", "sources", "notes", "参考资料", "参考文献", "资料来源", "参考"}


class Writer:
    name: str

    def __init__(self, args: argparse.Namespace, job: Job) -> None:
        self.args = args
        self.job = job
        self.flags = flags_of(args) | {"source_urls": job.source_urls(args)}
        self.folder = args.runs_dir / job.name / f"{self.name}-run"
        self.post = args.runs_dir / job.name / self.name / POST

    async def write(self, folder: Path, models: ModelPool) -> None:
        """Writes the post in `folder`."""
        raise NotImplementedError

    async def publish(self) -> None:
        """Takes the post from the writer's folder to `self.post`."""
        raise NotImplementedError


class Team(Writer):
    name = "team"
    run_code = True

    async def write(self, folder: Path, models: ModelPool) -> None:
        desk = Desk(**self.flags, run_code=self.run_code, fresh=True)
        if not (folder / "state.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            Folder(folder).save(desk.brief(self.job.topic, self.job.path(self.args), length=self.job.length))
        state = await desk.resume(folder, models=models)
        if state.errors:
            raise SystemExit(f"{self.job.name}: {state.stop_reason}")

    async def publish(self) -> None:
        command = [ROOT / "run.py", "export", self.folder, "--to", "markdown", "-o", self.post]
        export = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=asyncio.subprocess.DEVNULL)
        if await export.wait():
            raise SystemExit(f"{self.job.name}: the post in {self.folder} could not be exported.")


class ReadingTeam(Team):
    name = "reading-team"
    run_code = False


class CodingAgent(Writer):
    name = "agent"

    async def write(self, folder: Path, models: ModelPool) -> None:
        shell = Shell(await open_workbench(models.settings, self.job.path(self.args)), folder / "work")
        agent = ShellAgent(gateway_in(folder, models), "writer", shell)
        answer = await agent.ask(f"{commission(self.args, self.job)} Save the post as {POST}.")
        if not (shell.folder / POST).exists():  # it gave the post as its answer
            shell.folder.mkdir(exist_ok=True)
            (shell.folder / POST).write_text(answer, encoding="utf-8")

    async def publish(self) -> None:
        work = self.folder / "work"
        post = (work / POST).read_text(encoding="utf-8")
        for file in work.rglob("*"):
            name = file.relative_to(work).as_posix()
            if file.is_file() and (f"({name}" in post or f"(./{name}" in post):  # the post links to it
                (self.post.parent / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, self.post.parent / name)
        shutil.copy(work / POST, self.post)


class BriefedPrompt(Writer):
    name = "briefed"

    def call(self, *later_turns: dict[str, str]) -> Call:
        job = self.job
        sources, _ = read_path(job.path(self.args))
        PublicAddresses(load_settings(**self.flags)).apply(sources)
        parts = []
        for source in sources:
            about = "; ".join(filter(None, [source.title, source.author, source.date, source.url]))
            parts.append(f"<source about={about!r}>\n{source.text}\n</source>")
        parts.append(
            f"Topic: {job.topic}\nLength: {job.length} {job.unit}, counting tables but not code or references.\n"
            "Cite the sources with Markdown footnotes that name the section. Answer with the Markdown alone."
        )
        system = {"role": "system", "content": BRIEF.read_text(encoding="utf-8").strip()}
        user = {"role": "user", "content": "\n\n".join(parts)}
        return Call("writer", [system, user, *later_turns], 0.6, room=4 * job.length + 2000)

    async def write(self, folder: Path, models: ModelPool) -> None:
        """It is held to the length, as the team is: it gets two more tries if it misses by 7%."""
        gateway = gateway_in(folder, models)
        turns: list[dict[str, str]] = []
        for _ in range(3):
            post = (await gateway.ask(self.call(*turns))).text
            length = length_of_post(post)
            if abs(length / self.job.length - 1) <= 0.07:
                break
            again = f"That is {length} long. Give the whole post again. Length: {self.job.length} {self.job.unit}."
            turns += [{"role": "assistant", "content": post}, {"role": "user", "content": again}]
        (folder / POST).write_text(post, encoding="utf-8")

    async def publish(self) -> None:
        shutil.copy(self.folder / POST, self.post)


def commission(args: argparse.Namespace, job: Job) -> str:
    return COMMISSION.format(job=job, sources=job.describe_sources(args))


def length_of_post(markdown: str) -> int:
    """As copydesk counts its own: prose and tables, without code, headings, marks or references."""
    lines = [line for line in markdown.split("\n") if not (line.startswith("[^") and "]:" in line)]
    sections = parse_post("\n".join(lines)).sections
    body = [section for section in sections if section.heading.strip().lower() not in REFERENCE_HEADINGS]
    return sum(length_of(span.plain) for section in body for span in section.sentences)
