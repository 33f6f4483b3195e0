"""Runs examples in the sandbox, in the post's order, and never the same program twice."""

import re
from dataclasses import asdict

from copydesk.code.examples import CodeExample
from copydesk.code.languages import language_named
from copydesk.code.outcomes import is_only_a_no
from copydesk.code.sandbox import Execution, Sandbox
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


class Runner:
    def __init__(self, sandbox: Sandbox, journal: Journal) -> None:
        self.sandbox = sandbox
        self.journal = journal

    async def run(self, language: str, command: list[str], files: dict[str, str]) -> Execution:
        """What it did the first time, if the journal has that."""
        runtimes = self.sandbox.runtimes if language == "shell" else self.sandbox.runtimes[language]
        key = digest(command, files, runtimes, await self.sandbox.version(language), asdict(self.sandbox.limits))
        if key not in self.journal.executions:
            execution = await self.sandbox.run(language, command, files)
            self.journal.add_execution(key, execution.model_dump())
        return Execution.model_validate(self.journal.executions[key])

    async def run_alone(self, example: CodeExample, files: dict[str, str]) -> Execution:
        return await self._run_example(example, files)

    async def run_after(
        self, earlier: list[CodeExample], example: CodeExample, files: dict[str, str]
    ) -> Execution | None:
        """With what the earlier examples set up, and without what they print. None if they cannot be joined."""
        scripts = [other.program if other.language == "shell" else _script(other) for other in earlier]
        if example.language == "go":  # the order of declarations is free
            return await self._run_script(example, "\n".join([example.program, *scripts]), files)
        if example.language not in PRINT_MARK:
            return None
        opener, closer = _scope_marks(example.language, [*scripts, example.program])
        before = "".join(f"{script}\n{opener}" for script in scripts) + PRINT_MARK[example.language] + "\n"
        execution = await self._run_example(example, files, before, after=closer * len(scripts))
        return _after_mark(execution) if MARK in execution.stdout else None

    async def _run_example(
        self, example: CodeExample, files: dict[str, str], before: str = "", after: str = ""
    ) -> Execution:
        """A shell script stops at its first error. If that was none, it runs again as it would when pasted."""
        execution = await self._run_script(example, before + _script(example) + after, files)
        if not is_only_a_no(example, _after_mark(execution)):
            return execution
        pasted = await self._run_script(example, before + example.program, files)
        if _after_mark(pasted).stderr:  # a later command went wrong
            pasted.exit_code = pasted.exit_code or 1
        return pasted

    async def _run_script(self, example: CodeExample, script: str, files: dict[str, str]) -> Execution:
        suffix = language_named(example.language).suffix
        file = example.file if example.file.endswith(f".{suffix}") else f"example.{suffix}"
        command = self.sandbox.command_for(example.language, file)
        return await self.run(example.language, command, {**files, file: script + "\n"})


def _scope_marks(language: str, scripts: list[str]) -> tuple[str, str]:
    """In a block of its own, JavaScript may declare a `const` again. But it cannot import there."""
    names = DECLARED.findall("\n".join(scripts))
    if language == "javascript" and len(set(names)) < len(names) and not any(map(IMPORTS.search, scripts[1:])):
        return ";{\n", "\n}"
    return "", ""


def _after_mark(execution: Execution) -> Execution:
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
    return example.program
