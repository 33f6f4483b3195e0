"""The tools that run commands in the sandbox. What a command did becomes a source, which code alone writes."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentscope.tool import ToolChunk

from copydesk.domain.events import Event, is_yes
from copydesk.domain.evidence import Source
from copydesk.domain.text import fenced, one_line, unescaped
from copydesk.sources.dossier import Dossier, key_of_found
from copydesk.tools.context import ToolContext
from copydesk.tools.toolbox import Tools, clipped, result

LONGEST_PURPOSE = 100  # characters
LONGEST_FILE = 30_000  # bytes. A longer file is left out of the record of a run
CAPS = {
    "time": "It was stopped at the time limit.",
    "memory": "It was stopped at the memory limit.",
    "disk": "It was stopped for writing too much.",
    "output": "It was stopped for printing too much.",
}


class RunningTools(Tools):
    """`name` is the role's, as the author sees it. It also names the role's own folder."""

    def __init__(self, context: ToolContext, dossier: Dossier, name: str) -> None:
        self.context = context
        self.dossier = dossier
        self.name = name
        self.location = f"work/{name.lower().replace(' ', '-')}"
        self.folder = context.run_folder / self.location

    def offered(self) -> list[Callable[..., Any]]:
        if self.context.workbench:
            return [self.run, self.install]
        return [self.history] if self.context.history else []

    async def run(self, command: str, purpose: str = "") -> ToolChunk:
        """Runs a shell command in your own folder, in a sandbox. Its result gets an id that you can cite.

        Args:
            command: The command. It may write files, which stay for your next call.
            purpose: What you are trying, in a few words, for the author to follow.
        """
        assert self.context.workbench
        command = unescaped(command)
        purpose = one_line(purpose or command)[:LONGEST_PURPOSE]
        self.context.emit(Event("note", f"{self.name} tries: {purpose}"))
        files = _files_named(command, self.folder)
        execution = await self.context.workbench.run(command, self.folder)
        files = dict(sorted(files.items() & _files_named(command, self.folder).items()))  # not those it rewrote
        ending = CAPS.get(execution.cap) or (f"Exit code {execution.exit_code}." if execution.exit_code else "")
        shown = self._as_evidence(purpose, command, execution.output, ending, files, self.context.workbench.runtime)
        shown.metadata["seconds"] = execution.seconds  # for the journal alone
        return shown

    async def install(self, package: str) -> ToolChunk:
        """Asks the author for a package that the sandbox lacks.

        Args:
            package: Its name in the registry.
        """
        question = f"{self.name} would like the package {one_line(package)!r} in the sandbox. Download it? [y/N]"
        if not is_yes(await self.context.ask_author(question)):
            return result("The author has not agreed. Do without it.")
        await self.context.add_package(package)
        return result("It is installed.", package=package)

    async def history(self, path: str = "", containing: str = "", commit: str = "") -> ToolChunk:
        """Reads the git log of the repository among the sources. Its result gets an id that you can cite.

        Args:
            path: Only the commits that changed this file.
            containing: Only the commits that added or removed this text.
            commit: Instead of the log, this commit's message and diff.
        """
        assert self.context.history
        words = ["show", commit] if commit else ["log", *([f"-S{containing}"] if containing else [])]
        command = shlex.join(["git", *words, *(["--", path] if path else [])])
        self.context.emit(Event("note", f"{self.name} reads the history: {one_line(command)[:LONGEST_PURPOSE]}"))
        output = await self.context.history(path, containing, commit)
        return self._as_evidence(one_line(command), command, output, "", {}, "a copy of the repository")

    async def keep(self, record: dict[str, Any]) -> None:
        if "package" in record:
            await self.context.add_package(record["package"])
        if "run" in record:
            source = self._source(**record["run"])
            self.context.add_source(source)
            self.dossier.add_run(source)

    def _as_evidence(
        self, title: str, command: str, output: str, ending: str, files: dict[str, str], runtime: str
    ) -> ToolChunk:
        output = clipped(output)
        blocks = [f"This was run for the post, on {runtime}."]
        for name, content in files.items():
            blocks += [f"## File {name}", fenced("", content)]
        blocks += ["## Command", fenced("sh", command), "## Output", fenced("text", output), ending]
        run = {"title": title, "text": "\n\n".join(filter(None, blocks)) + "\n"}

        source = self._source(**run)
        key = key_of_found(source.receipt(0, len(source.text)))
        return result("\n".join(filter(None, [f"[{key}]", output or "(It printed nothing.)", ending])), run=run)

    def _source(self, title: str, text: str) -> Source:
        return Source.of(text, f"Run: {title}", self.location, kind="run")


def _files_named(command: str, folder: Path) -> dict[str, str]:
    """The short text files from earlier calls that a command names, since a reader needs them to repeat it."""
    files = {}
    for word in dict.fromkeys(re.findall(r"[\w./-]{1,100}", command)):
        path = folder / word
        is_own = path.resolve().is_relative_to(folder.resolve()) and path.is_file()
        if is_own and path.stat().st_size <= LONGEST_FILE and b"\0" not in path.read_bytes():
            files[word] = path.read_text(encoding="utf-8", errors="replace")
    return files
