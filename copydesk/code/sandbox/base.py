"""What all sandboxes share: files go in, a command runs under caps, and its output and plain files come out.

A program has a home folder that is thrown away afterwards. It starts in `work` there.
"""

import asyncio
import os
import signal
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NoReturn
from weakref import WeakKeyDictionary

import psutil
from pydantic import BaseModel

from copydesk.code.languages import language_named
from copydesk.code.sandbox.archive import Files, as_files, pack, unpack
from copydesk.domain.text import one_line, printable

MEGABYTE = 2**20
HOME = "/tmp"  # on Linux and in a container, where it is in memory
ENVIRONMENT = {
    "HOME": "$HOME",
    "TMPDIR": "$HOME/tmp",
    "LANG": "C.UTF-8",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PIP_RETRIES": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_offline": "true",
    "GOFLAGS": "-p=2",
}
# Unpacks the files, runs the command, and packs what it leaves into the file that the first argument names.
ENTRY = """\
cd "$HOME" && mkdir -p tmp work && tar -xf - 2>/dev/null && cd work || exit 125
export PATH="$HOME/bin:$PATH:$HOME/packages/python/bin:$HOME/node_modules/.bin"
left=$1; shift
"$@" </dev/null; code=$?
tar -cf - --exclude=./sources --exclude=.git . 2>/dev/null >"$left"
exit $code
"""
GLANCE = 0.1  # seconds between looks at the clock, the memory and the disk

_TURNS: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


class NoSandbox(Exception):
    """One kind of sandbox does not work here. The message says why, and what to do."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    memory: int = 2048 * MEGABYTE
    processes: int = 256  # threads count too
    output: int = 20_000  # bytes, on each stream
    disk: int = 256 * MEGABYTE
    kept_bytes: int = 50 * MEGABYTE  # of the files that come out
    kept_files: int = 2000


class Execution(BaseModel):
    """What a program did."""

    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0
    cap: Literal["", "time", "memory", "output", "disk"] = ""  # the cap that ended it
    seconds: float = 0

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and not self.cap

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).rstrip()


@dataclass
class Setup:
    """What a program finds in its home besides its own files. Each name is a path from there."""

    mounts: dict[str, Path] = field(default_factory=dict)  # read-only files and folders of the host
    files: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)  # in a value, $HOME stands for the home

    def environment(self, home: str) -> dict[str, str]:
        return {name: value.replace("$HOME", home) for name, value in (ENVIRONMENT | self.variables).items()}


@dataclass
class Job:
    language: str  # a container takes this language's image
    command: list[str]
    archive: bytes  # of the home's files
    setup: Setup
    left: Path  # the one file of the host that the program can write. It gets an archive of the working folder

    def entry(self, left: str) -> list[str]:
        """The command to start inside, where `self.left` has the path `left`."""
        return ["/bin/sh", "-c", ENTRY, "sh", left, *self.command]


class Sandbox(ABC):
    name: str
    advice: str  # how to get one that works
    runtimes: dict[str, list[str]]  # for each language that can be run, the command that takes a file

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.launchers: dict[str, str] = {}  # scripts in the home's `bin`, which comes first on the PATH
        self._versions: dict[str, str] = {}

    @abstractmethod
    async def enclose(self, job: Job) -> Execution:
        """Runs the job's entry inside, with its archive as the standard input."""

    async def run(self, language: str, command: list[str], files: dict[str, str]) -> Execution:
        """Runs a command among some text files, and keeps none of what it leaves."""
        execution, _ = await self.run_and_keep(language, command, as_files(files), Setup())
        return execution

    async def run_and_keep(
        self, language: str, command: list[str], files: Files, setup: Setup
    ) -> tuple[Execution, Files | None]:
        """Also gives the files that are left. There are none if a cap ended the command, or if they are too large."""
        home = as_files(self.launchers | setup.files) | {f"work/{name}": file for name, file in files.items()}
        with tempfile.TemporaryDirectory(prefix="copydesk-") as scratch:
            left = Path(scratch, "left.tar").resolve()
            left.touch()
            left.chmod(0o666)  # the program may run as another user
            # Programs take turns, so that none spoils another's timings.
            async with _TURNS.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
                execution = await self.enclose(Job(language, command, pack(home), setup, left))
            return execution, None if execution.cap else unpack(left, self.limits.kept_bytes, self.limits.kept_files)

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
        """The version of each runtime that starts, by its language."""
        found = {language: await self.version(language) for language in self.runtimes}
        return {language: version for language, version in found.items() if version}

    async def try_out(self) -> None:
        probe = await self.run("shell", ["cat", "probe"], {"probe": "works"})
        if probe.stdout != "works":
            self.refuse(f"{self.name} does not work here ({one_line(probe.stderr)[:300]})")

    def refuse(self, cause: str) -> NoReturn:
        raise NoSandbox(f"{cause}. {self.advice}")


def _version_from(asked: Execution, language: str) -> str:
    is_missing = asked.exit_code in (125, 126, 127)  # as shells and container engines report it
    if is_missing:
        return ""
    if asked.succeeded and asked.output:
        return one_line(asked.output.strip().splitlines()[0])
    return language


async def watch(
    command: list[str],
    stdin: bytes,
    limits: Limits,
    environment: dict[str, str] | None,
    disk_used: Callable[[list[psutil.Process]], int] | None = None,
) -> Execution:
    """Runs a sandbox's own command, and ends it at a cap. `disk_used` is for a sandbox that cannot cap its disk."""
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, start_new_session=True
    )
    assert process.stdin and process.stdout and process.stderr
    process.stdin.write(stdin)
    process.stdin.close()
    stdout, stderr = bytearray(), bytearray()
    ended = asyncio.gather(
        _collect(process.stdout, stdout, limits.output), _collect(process.stderr, stderr, limits.output), process.wait()
    )
    started = time.monotonic()
    execution = Execution()
    try:
        while process.returncode is None and not execution.cap:
            await asyncio.wait([ended], timeout=GLANCE)
            family = _family(process)
            if max(len(stdout), len(stderr)) > limits.output:
                execution.cap = "output"
            elif _memory_of(family) > limits.memory:
                execution.cap = "memory"
            elif disk_used and disk_used(family) > limits.disk:
                execution.cap = "disk"
            elif time.monotonic() - started > limits.seconds and process.returncode is None:
                execution.cap = "time"
    finally:
        _kill(process)
        with suppress(TimeoutError):  # on macOS, a daemon that got away may hold the pipes open
            await asyncio.wait_for(ended, 10)
    execution.seconds = round(time.monotonic() - started, 2)
    execution.exit_code = process.returncode or 0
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


def _memory_of(family: list[psutil.Process]) -> int:
    """The sum over several processes, which the kernel caps only one by one."""
    total = 0
    for member in family:
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


def _kill(process: Process) -> None:
    for member in _family(process):
        with suppress(psutil.Error):
            member.kill()
    if sys.platform == "darwin":  # no namespace ends there with the command, so its orphans are found by their group
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
