"""Holds the output that a post shows against what a program really printed."""

import re
from doctest import ELLIPSIS, OutputChecker
from itertools import zip_longest

from copydesk.listings.sandbox import Execution

UNIT = r" ?(?:[nµμum]?s|secs?|(?:milli|micro)?seconds?|毫?秒|[x×倍])(?![A-Za-z])"
ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
SET = re.compile(r"\{([^{}:\n]++)\}")  # Python orders a set's strings anew in each run
PLAIN_TIMING = re.compile(rf"\d+\.\d+{UNIT}")
# A program that reads the clock may work any fraction or rate out of it.
ANY_TIMING = re.compile(rf"\d[\d,]*(?:\.\d+)?(?:e-\d+)?{UNIT}|\d+\.\d+(?:e-\d+)?|\d[\d,]*(?= ?\w*/s)")
READS_CLOCK = re.compile(
    r"perf_counter|monotonic|(?:\b|_)time(?:_ns)?\(|timeit|time\.(?:Now|Since)|performance\.now|Date\.now|hrtime"
    r"|time import time|(?:^|[;&|({/]) *time \w",
    re.M,
)
VARIES = re.compile(
    r"random|\brand\.|uuid|secrets|getpid|fromtimestamp|\bid\(|\bhash\(|\.(?:now|utcnow|today)\(|Date\(\)", re.I
)
DEPENDS_ON_MACHINE = re.compile(r"sys\.version|cpu_count|NumCPU|platform\.|getcwd|(?i:hostname|uname)\(")
VARYING_COMMAND = re.compile(r"--version|\s-VV?\b|\b(?:date|nproc|uname|whoami|hostname|pwd|ls|df|ps)\b")
RUNS_COMMANDS = re.compile(r"subprocess|os\.(?:system|popen)|child_process|os/exec")
TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?:(?:[ \t].*|\.\.\.)\n)*", re.M)


def is_same_output(shown: str, execution: Execution, program: str) -> bool:
    """Timings, addresses, spacing and the order of a set may differ, and `...` stands for anything."""
    wanted = _steady(shown, program)
    candidates = [execution.stdout, execution.stdout + execution.stderr, execution.stderr + execution.stdout]
    if any(OutputChecker().check_output(wanted, _steady(real, program), ELLIPSIS) for real in candidates):
        return True
    return _is_interleaved(wanted, _steady(execution.stdout, program), _steady(execution.stderr, program))


def _is_interleaved(wanted: str, stdout: str, stderr: str) -> bool:
    """A terminal shows the lines of both streams as they come."""
    errors = stderr.splitlines()
    others = []
    for line in wanted.splitlines():
        if errors and line == errors[0]:
            del errors[0]
        else:
            others.append(line)
    return not errors and others == stdout.splitlines()


def can_vary(program: str, language: str) -> bool:
    """Whether it may rightly print something else on another day or machine."""
    runs_commands = language == "shell" or RUNS_COMMANDS.search(program)  # elsewhere, `df` and `date` are only names
    if runs_commands and VARYING_COMMAND.search(program):
        return True
    return bool(VARIES.search(program) or DEPENDS_ON_MACHINE.search(program))


def first_difference(shown: str, execution: Execution, program: str) -> str:
    for wanted, real in zip_longest(_lines(shown), _lines(execution.output), fillvalue=""):
        if _steady(wanted, program) != _steady(real, program):
            return f"it prints {_quoted(real)} where the post shows {_quoted(wanted)}"
    return "it prints something other than the post shows"


def _steady(output: str, program: str) -> str:
    timing = ANY_TIMING if READS_CLOCK.search(program) else PLAIN_TIMING
    text = "\n".join(_lines(output)).replace("…", "...")
    text = SET.sub(_in_order, text)
    return timing.sub("TIME", ADDRESS.sub("ADDRESS", text))


def _in_order(printed_set: re.Match[str]) -> str:
    members = printed_set[1].split(", ")
    if not all(member.startswith("'") for member in members):
        return printed_set[0]
    return "{" + ", ".join(sorted(members)) + "}"


def _lines(output: str) -> list[str]:
    lines = TRACEBACK.sub("", output).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


def _quoted(line: str) -> str:
    return f"`{line[:120]}`" if line else "nothing"
