"""What a run says about an example. It fails for its own faults, and never for what the sandbox lacks."""

import re
from dataclasses import dataclass
from doctest import ELLIPSIS, OutputChecker
from itertools import zip_longest

from copydesk.code.examples import CodeExample
from copydesk.code.sandbox import Execution, Limits
from copydesk.domain.post import Status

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

# Signs that an example needs something from outside it, and what that is.
NEEDS = {
    "a name that the post does not define": r"NameError|ReferenceError|undefined: \w+$|unbound variable",
    "a newer Python": r"^\s*(?:type \w+|(?:async )?def \w+\[|class \w+\[).*\n.*\nSyntaxError|SyntaxError: f-string",
    "a compiler for JSX": r"Unexpected token '<'$",
    "code around it": r"outside (?:async )?function|outside loop|not properly in loop|Illegal return|relative import",
    "a package or program that is not installed": (
        r"No module named|Cannot find (?:module|package)|no required module|cannot find package|command not found"
        r"|go\.mod file not found|is not in (?:GOROOT|std)|externally-managed|ensurepip"
    ),
    "the network": (
        r"name resolution|Name or service not known|Network is unreachable|[Cc]onnection refused|ECONNREFUSED"
        r"|ENOTFOUND|EAI_AGAIN|fetch failed|not resolve host|Failed to connect|dial tcp|No matching distribution"
    ),
    "files or rights that the sandbox does not give": (
        r"[Nn]o such file|ENOENT|[Rr]ead-only file system|EROFS|[Pp]ermission denied|not permitted|not a git repo"
        r"|No space left|No targets specified|No rule to make|not installable|^sudo:|Docker daemon"
    ),
    "input or a setting from the reader": r"EOFError|<frozen os>|os\.py\", line \d+, in __getitem__|sys\.argv|^usage:",
}
ERROR_NAME = re.compile(r"^(?:\w+\.)*(\w*(?:Error|Exception)|panic)\b.*", re.M)
SERVES = re.compile(r"serve_forever|run_forever|ListenAndServe|\.listen\(|http\.server|uvicorn|app\.run\(")
ASKS = re.compile(r"\b(?:p?grep|diff|cmp|test|false|let|expr|which|command -v)\b|(?<!\$)\(\(")
COMMENT = re.compile(r"(?:#|//).*")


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


@dataclass(frozen=True)
class Outcome:
    execution: Execution
    status: Status
    reason: str = ""


def outcome_of(example: CodeExample, execution: Execution, involved: str, limits: Limits) -> Outcome:
    """`involved` is all the code that took part."""
    output = execution.output
    if execution.cap == "time" and SERVES.search(involved):
        return Outcome(execution, "unchecked", "It is a server, and runs until it is stopped.")
    if execution.cap:
        return Outcome(execution, "failed", fault_of(execution, limits))
    if example.shown and is_same_output(example.shown, execution, involved):
        return Outcome(execution, "ran")
    if not execution.succeeded and _is_announced(example, execution):
        return Outcome(execution, "ran")
    is_console = example.language == "shell" and bool(example.shown)  # it goes on after an error
    if not execution.succeeded or is_console:
        for need, signs in NEEDS.items():
            if re.search(signs, output, re.M):
                return Outcome(execution, "unchecked", f"It needs {need}: {_error_line(output)}")
    if not execution.succeeded and not is_only_a_no(example, execution):
        return Outcome(execution, "failed", fault_of(execution, limits))
    if not example.shown:
        return Outcome(execution, "ran")
    if can_vary(involved, example.language):
        return Outcome(execution, "ran", "Its output can vary, and was not the one shown.")
    return Outcome(execution, "failed", f"When run, {first_difference(example.shown, execution, involved)}.")


def is_only_a_no(example: CodeExample, execution: Execution) -> bool:
    """`grep`, `diff` and `((n++))` answer with exit code 1, and complain of nothing."""
    is_script = example.language == "shell" and not (example.steps and example.shown)
    asks = bool(ASKS.search(example.program)) and "exit 1" not in example.program
    return is_script and asks and execution.exit_code == 1 and not (execution.stderr or execution.cap)


def fault_of(execution: Execution, limits: Limits) -> str:
    """Why it did not end well, if it did not."""
    if execution.cap == "time":
        return f"It did not end within {limits.seconds:g} seconds."
    if execution.cap == "memory":
        return f"It used more than {limits.memory // 2**20:,} MB of memory."
    if execution.cap == "output":
        return f"It printed more than {limits.output:,} bytes."
    if execution.exit_code:
        return f"It ends with exit code {execution.exit_code}: {_error_line(execution.output)}"
    return ""


def _is_announced(example: CodeExample, execution: Execution) -> bool:
    """Whether the error is the example's point, as a comment or the output shown says."""
    errors = list(ERROR_NAME.finditer(execution.stderr))
    if not errors:
        return False
    line, name = errors[-1][0], errors[-1][1]
    return line in example.shown or any(name in comment for comment in COMMENT.findall(example.program))


def _error_line(output: str) -> str:
    errors = [error[0] for error in ERROR_NAME.finditer(output)]
    lines = errors or output.strip().split("\n")
    return lines[-1].strip()[:200] or "no message"
