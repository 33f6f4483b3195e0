"""What all sandboxes share: files go in, a command runs under caps, and only its output comes out."""

import asyncio
import io
import shlex
import tarfile
import time
from abc import ABC, abstractmethod
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NoReturn

import psutil
from pydantic import BaseModel

from copydesk.code.languages import language_named
from copydesk.domain.errors import BadInput
from copydesk.domain.text import one_line, printable

Runtimes = Mapping[str, str | list[str]]  # the setting: for each language, a command line or its words

MEGABYTE = 2**20
FOLDER = "/tmp"  # the only one that a program can write in. It is in memory, and goes with the program
ENVIRONMENT = {"HOME": FOLDER, "LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1", "PIP_RETRIES": "0", "GOFLAGS": "-p=2"}
UNPACK_AND_RUN = ["sh", "-c", 'tar -xmf - && exec "$@" </dev/null', "sh"]

GLANCE = 0.1  # seconds between looks at the clock and the memory


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    memory: int = 2048 * MEGABYTE
    processes: int = 256  # threads count too
    output: int = 20_000  # bytes, on each stream
    disk: int = 256 * MEGABYTE


class Execution(BaseModel):
    """What a program did."""

    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0
    cap: Literal["", "time", "memory", "output"] = ""  # the cap that ended it
    seconds: float = 0

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and not self.cap

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).rstrip()


class Sandbox(ABC):
    name: str
    advice: str  # how to get one that works
    runtimes: dict[str, list[str]]  # for each language that can be run, the command that takes a file

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._versions: dict[str, str] = {}

    @abstractmethod
    async def enclose(self, language: str, command: list[str], archive: bytes) -> Execution:
        """Runs `command` inside, where the runtime of `language` is, with `archive` as its standard input."""

    @abstractmethod
    async def cores(self) -> int:
        """How many a program can use."""

    async def run(self, language: str, command: list[str], files: dict[str, str]) -> Execution:
        return await self.enclose(language, [*UNPACK_AND_RUN, *command], _archive(files))

    def command_for(self, language: str, file: str) -> list[str]:
        runtime = self.runtimes[language]
        if any("{file}" in word for word in runtime):
            return [word.replace("{file}", file) for word in runtime]
        return [*runtime, file]

    async def version(self, language: str) -> str:
        """The runtime's own account of itself, or "" if there is none that starts in here."""
        if language not in self.runtimes:
            return ""
        if language not in self._versions:
            program = self.runtimes[language][0]
            asked = await self.run(language, [program, language_named(language).version_flag], {})
            self._versions[language] = _version_from(asked, language)
        return self._versions[language]

    async def versions(self) -> dict[str, str]:
        """Of each runtime that starts."""
        found = {language: await self.version(language) for language in self.runtimes}
        return {language: version for language, version in found.items() if version}

    async def try_out(self) -> None:
        probe = await self.run("shell", ["cat", "probe"], {"probe": "works"})
        if probe.stdout != "works":
            self.refuse(f"{self.name} does not work here ({one_line(probe.stderr)[:300]})")

    def refuse(self, cause: str) -> NoReturn:
        raise BadInput(f"Code is only ever run in a sandbox, and {cause}. {self.advice} Or leave out --run-code.")


def commands_in(runtimes: Runtimes) -> dict[str, list[str]]:
    """The setting `runtimes`, with each language under its usual name and each command split into words."""
    commands = {}
    for language, line in runtimes.items():
        try:
            words = shlex.split(line) if isinstance(line, str) else list(line)
        except ValueError as error:
            raise BadInput(f"runtimes.{language} is not a command line: {error}.") from None
        if not words:
            raise BadInput(f"runtimes.{language} is empty. Give the command that runs a file, or remove it.")
        commands[language_named(language).name] = words
    return commands


def _version_from(asked: Execution, language: str) -> str:
    is_missing = asked.exit_code in (125, 126, 127)  # as shells and container engines report it
    if is_missing:
        return ""
    if asked.succeeded and asked.output:
        return one_line(asked.output.strip().splitlines()[0])
    return language


def _archive(files: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in files.items():
            content = text.encode()
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mode = 0o755
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


async def watch(command: list[str], stdin: bytes, limits: Limits, environment: dict[str, str] | None) -> Execution:
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment)
    assert process.stdin and process.stdout and process.stderr
    process.stdin.write(stdin)
    process.stdin.close()
    stdout, stderr = bytearray(), bytearray()
    ended = asyncio.gather(
        _collect(process.stdout, stdout, limits.output), _collect(process.stderr, stderr, limits.output), process.wait()
    )
    deadline = time.monotonic() + limits.seconds
    execution = Execution()
    try:
        while not ended.done() and not execution.cap:
            await asyncio.wait([ended], timeout=GLANCE)
            if max(len(stdout), len(stderr)) > limits.output:
                execution.cap = "output"
            elif _memory_of(process) > limits.memory:
                execution.cap = "memory"
            elif time.monotonic() > deadline and not ended.done():
                execution.cap = "time"
    finally:
        _kill(process)
        await ended
    execution.seconds = round(time.monotonic() - deadline + limits.seconds, 2)
    execution.exit_code = await process.wait()
    execution.stdout = printable(stdout[: limits.output].decode(errors="replace"))
    execution.stderr = printable(stderr[: limits.output].decode(errors="replace"))
    return execution


async def _collect(stream: asyncio.StreamReader, kept: bytearray, most: int) -> None:
    """Reads to the end, and keeps little more than `most` bytes."""
    while not stream.at_eof():
        chunk = await stream.read(2**16)
        if len(kept) <= most:
            kept += chunk


def _family(process: Process) -> list[psutil.Process]:
    if process.returncode is not None:
        return []
    try:
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _memory_of(process: Process) -> int:
    """The kernel's cap is on each process. This is for their sum."""
    total = 0
    for member in _family(process):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


def _kill(process: Process) -> None:
    for member in _family(process):
        with suppress(psutil.Error):
            member.kill()
