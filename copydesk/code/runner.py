"""Runs a post's examples in order, as a reader would, and never runs the same program anew on a later check."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from copydesk.code.examples import GAP, CodeExample
from copydesk.code.languages import language_named
from copydesk.code.outcomes import Outcome, is_only_a_no, outcome_of
from copydesk.code.output import Runs
from copydesk.code.sandbox import Execution
from copydesk.code.sandbox.archive import Files, as_files
from copydesk.code.workbench import Workbench
from copydesk.domain.text import digest
from copydesk.store.journal import Journal

MARK = "--- the example starts here ---"
PRINT_MARK = {
    "python": f'print("{MARK}"); print("{MARK}", file=__import__("sys").stderr)',
    "javascript": f';console.log("{MARK}"); console.error("{MARK}");',
    "shell": f'echo "{MARK}"; echo "{MARK}" >&2',
}
DECLARED = re.compile(r"^(?:const|let|class) (\w+|\{.*?\})", re.M)
IMPORTS = re.compile(r"^(?:import|export)\b", re.M)
EXPORTS = re.compile(r"^export\b", re.M)
IMPORT_LINE = re.compile(r"^(?:import .*|from \S+ import .*|const .* = require\(.*)(?<![({,\\])$", re.M)
IMPORT_STATEMENT = re.compile(r"""^import\s[^'"]*(['"]).*?\1;?""", re.M)
# Types each step as Python's own prompt would: values are echoed, and an error does not end the session.
PYTHON_SESSION = """\
for _step in {steps!r}:
    try:
        exec(compile(_step + "\\n", "<stdin>", "single"))
    except Exception as _error:
        _names = [f"{{type(_error).__module__}}.{{type(_error).__name__}}", type(_error).__name__]
        _shown = [_name for _name in _names if _name in {shown!r}]
        if not _shown:
            raise
        print(f"{{_shown[0]}}: {{_error}}".removesuffix(": "))
"""
GO_DECLARATIONS = ("func ", "type ", "const ", "var ")

MOST_WRITTEN = 100_000  # bytes of the files that one example leaves to the next

# Output that is not the one shown is run again, to learn what varies in it.
RERUNS = 8  # so that even the toss of a coin is seen to vary
RERUNS_IF_SLOW = 2
SLOW = 1.5  # seconds
READS_CLOCK = re.compile(
    r"perf_counter|monotonic|(?:\b|_)time(?:_ns)?\(|timeit|time\.(?:Now|Since)|performance\.now|Date\.now|hrtime"
    r"|\.now\(|time import time|(?:^|[;&|({/]) *time \w",
    re.M,
)
PAUSES = ("0.13", "0.57")  # seconds
# Stops a command again and again, for as long as its first argument says. Only what is timed then changes.
PAUSING = """\
exec 3>&2 2>/dev/null
set -m; "${@:2}" 2>&3 & set +m
while sleep 0.03; kill -STOP -- -$!; do sleep "$1"; kill -CONT -- -$!; done
wait $!
"""


class Result(Execution):
    written: dict[str, str] = {}  # the short text files that the program made or changed


class Runner:
    """Runs programs on the workbench, and keeps what they did in the journal."""

    def __init__(self, workbench: Workbench, journal: Journal) -> None:
        self.workbench = workbench
        self.sandbox = workbench.sandbox
        self.journal = journal

    async def run(self, language: str, command: list[str], files: dict[str, str], repeat: int = 0) -> Result:
        """Gives the journal's result if it has one. Each value of `repeat` is a run of its own."""
        key = digest(command, files, self.workbench.fingerprint, await self.sandbox.version(language), repeat)
        if key not in self.journal.executions:
            image = self.workbench.language if language == "shell" else language
            execution, left = await self.workbench.execute(image, command, as_files(files))
            self.journal.add_execution(key, execution.model_dump() | {"written": _written(left or {}, files)})
        return Result.model_validate(self.journal.executions[key])


def _written(left: Files, before: dict[str, str]) -> dict[str, str]:
    written = {}
    room = MOST_WRITTEN
    for name, file in sorted(left.items()):
        with suppress(UnicodeDecodeError):
            if file.content is not None and len(file.content) <= room and file.content.decode() != before.get(name):
                written[name] = file.content.decode()
                room -= len(file.content)
    return written


@dataclass
class Script:
    """An example as it is run: alone, or after the earlier examples that set things up for it."""

    example: CodeExample
    files: dict[str, str]
    earlier: list[CodeExample] = field(default_factory=list)
    stops_at_errors: bool = True  # of a shell script
    written: dict[str, str] = field(default_factory=dict)  # the files that its first run left

    @property
    def file(self) -> str:
        example = self.example
        suffix = language_named(example.language).suffix
        if example.file.endswith((f".{suffix}", ".mjs", ".cjs")):
            return example.file
        is_module = example.language == "javascript" and IMPORTS.search(self.text)
        return "example.mjs" if is_module else f"example.{suffix}"

    @property
    def text(self) -> str:
        language = self.example.language
        own = _script(self.example) if self.stops_at_errors else self.example.program
        scripts = [other.program if language == "shell" else _script(other) for other in self.earlier]
        if language == "go" or not scripts:  # in Go, the order of declarations is free
            return "\n".join([own, *scripts]) + "\n"
        opener, closer = _scope_marks(language, [*scripts, own])
        before = "".join(f"{script}\n{opener}" for script in scripts)
        text = f"{before}{PRINT_MARK[language]}\n{own}{closer * len(scripts)}\n"
        return _with_imports_first(text) if language == "javascript" else text

    @property
    def involved(self) -> str:
        """All the code that takes part, with the files that it names."""
        program = self.example.program
        used = [text for name, text in self.files.items() if PurePosixPath(name).stem in program]
        return "\n".join([program, *used, *(other.program for other in self.earlier)])


class PostRunner:
    """Runs the examples of one post, and remembers what the later ones may need of the earlier."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.files: dict[str, str] = {}  # the examples so far that have a file name, and the files that they wrote
        self.writers: dict[str, str] = {}  # for each file that was written, the language of the example that did it
        self.earlier: list[CodeExample] = []  # those that a later one can follow
        self.count = 0

    async def run(self, example: CodeExample) -> Outcome:
        """Runs an example alone, as a reader would first try it. If that goes wrong, runs it after those above it."""
        self.count += 1
        script = Script(example, self.files)
        outcome = await self._first_outcome(script)
        earlier = [other for other in self.earlier if other.language == example.language]
        can_follow = earlier and example.language in (*PRINT_MARK, "go") and not outcome.execution.cap
        if outcome.status != "ran" and can_follow:
            # The earlier examples run again, and so write their files again.
            files = {name: text for name, text in self.files.items() if self.writers.get(name) != example.language}
            following = Script(example, files, earlier)
            second = await self._first_outcome(following)
            if _is_likelier(second, outcome):
                script, outcome = following, second
        if outcome.has_other_output:
            outcome = await self._outcome_of_reruns(script, outcome)
        if outcome.execution.succeeded and example.language != "go":
            self.earlier.append(example)
        elif outcome.status == "ran" and example.language in ("python", "javascript"):
            # Its point is its error, but the later examples still count on its imports.
            self.earlier.append(CodeExample(example.language, "\n".join(IMPORT_LINE.findall(example.program))))
        self.files |= script.written
        self.writers |= dict.fromkeys(script.written, example.language)
        return outcome

    def remember(self, example: CodeExample) -> None:
        """Keeps what later examples may need of this one, whether or not it was run."""
        if example.file and not GAP.search(example.code):  # an excerpt is not the file
            self.files[example.file] = example.program.rstrip("\n") + "\n"
            self.writers.pop(example.file, None)
        lines = [line for line in example.program.split("\n") if line.strip() and not line.startswith("//")]
        is_declaration = bool(lines) and lines[0].startswith(GO_DECLARATIONS)
        if example.language == "go" and is_declaration and "func main(" not in example.program:
            self.earlier.append(example)

    async def _first_outcome(self, script: Script) -> Outcome:
        """A shell script stops at its first error. If that was no real error, it runs as it would when pasted."""
        execution = await self._execute(script)
        if is_only_a_no(script.example, execution):
            script.stops_at_errors = False
            execution = await self._execute(script)
            if execution.stderr:  # a later command went wrong
                execution.exit_code = execution.exit_code or 1
        return self._outcome(script, Runs([execution], [], reads_clock=False))

    async def _outcome_of_reruns(self, script: Script, outcome: Outcome) -> Outcome:
        runs = Runs([outcome.execution], [], bool(READS_CLOCK.search(script.involved)))
        reruns = RERUNS_IF_SLOW if outcome.execution.seconds > SLOW else RERUNS
        pauses = [""] * reruns + list(PAUSES if runs.reads_clock else ())
        for repeat, pause in enumerate(pauses, 1):
            execution = await self._execute(script, repeat, pause)
            if execution.cap:
                break
            if execution.exit_code == runs.normal[0].exit_code or not pause:
                (runs.slowed if pause else runs.normal).append(execution)
            outcome = self._outcome(script, runs)
            if outcome.status == "ran" and repeat >= RERUNS_IF_SLOW:  # two runs alone can mislead as to what varies
                break
        return outcome

    async def _execute(self, script: Script, repeat: int = 0, pause: str = "") -> Execution:
        language = script.example.language
        command = self.runner.sandbox.command_for(language, script.file)
        if pause:
            command = ["bash", "-c", PAUSING, "bash", pause, *command]
        result = await self.runner.run(language, command, {**script.files, script.file: script.text}, repeat)
        if not repeat:
            script.written = result.written
        return _after_mark(result)

    def _outcome(self, script: Script, runs: Runs) -> Outcome:
        return outcome_of(script.example, runs, script.involved, self.runner.sandbox.limits)


def _is_likelier(after_others: Outcome, alone: Outcome) -> bool:
    """Whether the run after the earlier examples counts: it does better, or the run alone only lacked something."""
    if after_others.status == "ran":
        return True
    if "has already been declared" in after_others.execution.stderr:  # the fault of joining them, not the example's
        return False
    if alone.has_other_output:
        return after_others.has_other_output and after_others.execution.stdout != alone.execution.stdout
    return after_others.has_other_output or alone.status == "unchecked"


def _scope_marks(language: str, scripts: list[str]) -> tuple[str, str]:
    """In a block of its own, JavaScript may declare a `const` again. But it cannot export there."""
    names = DECLARED.findall("\n".join(scripts))
    if language == "javascript" and len(set(names)) < len(names) and not any(map(EXPORTS.search, scripts[1:])):
        return ";{\n", "\n}"
    return "", ""


def _with_imports_first(script: str) -> str:
    """JavaScript imports a name only once, and never in a block."""
    imports = dict.fromkeys(found[0].removesuffix(";").replace('"', "'") for found in IMPORT_STATEMENT.finditer(script))
    return "".join(f"{statement};\n" for statement in imports) + IMPORT_STATEMENT.sub("", script)


def _after_mark(execution: Execution) -> Execution:
    """Without what the earlier examples printed."""
    stdout = execution.stdout.rpartition(MARK + "\n")[2]
    stderr = execution.stderr.rpartition(MARK + "\n")[2]
    return execution.model_copy(update={"stdout": stdout, "stderr": stderr})


def _script(example: CodeExample) -> str:
    if example.language == "python" and example.steps:
        return PYTHON_SESSION.format(steps=example.steps, shown=example.shown)
    if example.language == "shell" and example.steps and example.shown:
        return f"set +e; exec 2>&1\n{example.program}"  # a terminal shows errors in their place, and goes on
    if example.language == "shell":
        return f"set -e; {example.program}"
    return example.program if example.shown else example.comments.program
