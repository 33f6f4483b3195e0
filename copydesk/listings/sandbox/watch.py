"""Starts a sandbox's own program, and ends it at the first cap that it reaches."""

import asyncio
import time
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

import psutil

from copydesk.domain.text import printable
from copydesk.listings.sandbox.base import Execution, Limits

GLANCE = 0.1  # seconds between looks at the clock and the memory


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
