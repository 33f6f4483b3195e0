"""What a run says about an example. It fails for its own faults, and never for what the sandbox lacks."""

import re
from dataclasses import dataclass

from copydesk.code.examples import CodeExample
from copydesk.code.output import Runs, first_difference, lines_of, quoted
from copydesk.code.sandbox import Execution, Limits
from copydesk.domain.post import Status

# What stays the same from one run to the next, but not from one day or machine to another.
READS_DATE_OR_MACHINE = re.compile(
    r"\.(?:now|utcnow|today|ctime|localtime)\(|time\.strftime\(|new Date\(\)|time\.Now\(\)\.|log\.Print|asctime"
    r"|sys\.version|cpu_count|NumCPU|platform\.\w+\(|getcwd|getpid|process\.(?:version|pid)|(?i:hostname|uname)\("
)
ASKS_DATE_OR_MACHINE = re.compile(r"--version|\s-VV?\b|\b(?:date|nproc|uname|whoami|hostname|pwd|ls|df|ps)\b")
DEPENDS_ON_MACHINE = "Its output depends on the date or the machine."
RUNS_COMMANDS = re.compile(r"subprocess|os\.(?:system|popen)|child_process|os/exec")

OWN_CHECK = "something that it checks for itself"
EXITS_WITH_A_MESSAGE = re.compile(r"(?:sys\.exit|SystemExit)\(f?[\"']")
# Signs that an example needs something from outside it, and what that is.
NEEDS = {
    "a name that the post does not define": r"NameError|ReferenceError|undefined: \w+$|unbound variable",
    "a newer Python": r"^\s*(?:type \w+|(?:async )?def \w+\[|class \w+\[).*\n.*\nSyntaxError|SyntaxError: f-string",
    "a compiler for JSX": r"Unexpected token '<'$",
    "code around it": r"outside (?:async )?function|outside loop|not properly in loop|Illegal return|relative import",
    "a package or program that is not installed": (
        r"No module named|Cannot find (?:module|package)|no required module|cannot find package|command not found"
        r"|go\.mod file not found|cannot find module|is not in (?:GOROOT|std)|externally-managed|ensurepip"
    ),
    "the network": (
        r"name resolution|Name or service not known|Network is unreachable|[Cc]onnection refused|ECONNREFUSED"
        r"|ENOTFOUND|EAI_AGAIN|fetch failed|not resolve host|Failed to connect|dial tcp|No matching distribution"
        r"|ENOTCACHED"
    ),
    "files or rights that the sandbox does not give": (
        r"[Nn]o such file|ENOENT|[Rr]ead-only file system|EROFS|[Pp]ermission denied|not permitted|not a git repo"
        r"|No space left|No targets specified|No rule to make|not installable|^sudo:|Docker daemon"
    ),
    "input or a setting from the reader": r"EOFError|<frozen os>|os\.py\", line \d+, in __getitem__|sys\.argv|^usage:",
    OWN_CHECK: r"in <module>\n +raise .*\n(?: .*\n)*\w+.*\Z",
}
ERROR_NAME = re.compile(r"^(?:\w+\.)*(\w*(?:Error|Exception)|panic)\b.*", re.M)
SERVES = re.compile(r"serve_forever|run_forever|ListenAndServe|\.listen\(|http\.server|uvicorn|app\.run\(")
ASKS = re.compile(r"\b(?:p?grep|diff|cmp|test|false|let|expr|which|command -v)\b|(?<!\$)\(\(")
GO_ERROR = re.compile(r"^(?:\S+\.go:\d+:\d+|fatal error): (.*)", re.M)


@dataclass(frozen=True)
class Outcome:
    execution: Execution
    status: Status
    reason: str = ""
    has_other_output: bool = False  # it ran well, but did not print what is shown. Its output may only vary


def outcome_of(example: CodeExample, runs: Runs, involved: str, limits: Limits) -> Outcome:
    """Judges an example by its first run, and by the others for what varies. `involved` is all the code that ran."""
    execution = runs.normal[0]
    if execution.cap == "time" and SERVES.search(involved):
        return Outcome(execution, "unchecked", "It is a server, and runs until it is stopped.")
    if execution.cap:
        return Outcome(execution, "failed", _fault_of(execution, limits))
    difference = _difference(example, runs)
    if example.shown and not difference:
        return Outcome(execution, "ran")
    if not execution.succeeded and _shows_its_error(example, execution) and (example.shown or not difference):
        return Outcome(execution, "ran")
    is_console = example.language == "shell" and bool(example.shown)  # it goes on after an error
    if not execution.succeeded or is_console:
        for need, signs in NEEDS.items():
            sign = re.search(rf"(?:{signs}).*", execution.output, re.M)
            if sign:
                return Outcome(execution, "unchecked", f"It needs {need}: {_error_line(sign.string[: sign.end()])}")
    if not execution.succeeded and EXITS_WITH_A_MESSAGE.search(example.program) and "Traceback" not in execution.stderr:
        return Outcome(execution, "unchecked", f"It needs {OWN_CHECK}: {_error_line(execution.output)}")
    if not execution.succeeded and not is_only_a_no(example, execution):
        names_another_error = example.shown or re.search(r"[a-z](?:Error|Exception)\b", example.remarks)
        if example.is_meant_to_fail and not names_another_error:
            return Outcome(execution, "unchecked", f"It fails, as the post says: {_error_line(execution.output)}")
        return Outcome(execution, "failed", _fault_of(execution, limits))
    if not difference:
        return Outcome(execution, "ran")
    if _depends_on_date_or_machine(involved, example.language):
        reason = f"{DEPENDS_ON_MACHINE} Here, {difference}."
        return Outcome(execution, "unchecked", reason, has_other_output=True)
    return Outcome(execution, "failed", f"When run, {difference}.", has_other_output=True)


def _difference(example: CodeExample, runs: Runs) -> str:
    """How the output in the post, in a fence or in comments, departs from the real one. Empty if it does not."""
    if example.shown and not runs.could_print(example.shown):
        return first_difference(example.shown, runs.normal[0])
    unprinted = runs.first_unprinted(example.comments.output, example.comments.is_in_order)
    if unprinted and not example.shown:
        real = " ⏎ ".join(lines_of(runs.normal[0].output))
        return f"it prints {quoted(real)} where a comment shows {quoted(unprinted)}"
    return ""


def _depends_on_date_or_machine(program: str, language: str) -> bool:
    runs_commands = language == "shell" or RUNS_COMMANDS.search(program)  # elsewhere, `df` and `date` are only names
    return bool(READS_DATE_OR_MACHINE.search(program) or (runs_commands and ASKS_DATE_OR_MACHINE.search(program)))


def is_only_a_no(example: CodeExample, execution: Execution) -> bool:
    """`grep`, `diff` and `((n++))` answer with exit code 1, and complain of nothing."""
    is_script = example.language == "shell" and not (example.steps and example.shown)
    asks = bool(ASKS.search(example.program)) and "exit 1" not in example.program
    return is_script and asks and execution.exit_code == 1 and not (execution.stderr or execution.cap)


def _fault_of(execution: Execution, limits: Limits) -> str:
    """Why a program did not end well, or "" if it did."""
    if execution.cap == "time":
        return f"It did not end within {limits.seconds:g} seconds."
    if execution.cap == "memory":
        return f"It used more than {limits.memory // 2**20:,} MB of memory."
    if execution.cap == "output":
        return f"It printed more than {limits.output:,} bytes."
    if execution.cap == "disk":
        return f"It wrote more than {limits.disk // 2**20:,} MB."
    if execution.exit_code:
        return f"It ends with exit code {execution.exit_code}: {_error_line(execution.output)}"
    return ""


def _shows_its_error(example: CodeExample, execution: Execution) -> bool:
    """Whether the error is the example's point: the output shown has it, or a comment or the text around names it."""
    named = list(ERROR_NAME.finditer(execution.stderr))
    messages = [error[0] for error in named[-1:]] + GO_ERROR.findall(execution.stderr)[:1]
    if example.shown:
        has_the_rest = "..." in example.shown or set(lines_of(execution.stdout)) <= set(lines_of(example.shown))
        return has_the_rest and any(message in example.shown for message in messages)
    names = [error[1] for error in named[-1:]]
    return any(words in example.remarks for words in messages + names)


def _error_line(output: str) -> str:
    errors = [error[0] for error in ERROR_NAME.finditer(output)]
    lines = errors or GO_ERROR.findall(output)[:1] or output.strip().split("\n")
    return lines[-1].strip()[:200] or "no message"
