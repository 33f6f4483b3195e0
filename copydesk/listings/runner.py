"""Runs examples in the sandbox, in the post's order, and never the same program twice."""

from dataclasses import asdict

from copydesk.domain.text import digest
from copydesk.listings.languages import language_named
from copydesk.listings.listing import Listing
from copydesk.listings.sandbox import Execution, Sandbox
from copydesk.store.journal import Journal

MARK = "--- the example starts here ---"
PRINT_MARK = {
    "python": f'print("{MARK}"); print("{MARK}", file=__import__("sys").stderr)',
    "javascript": f';console.log("{MARK}"); console.error("{MARK}");',
    "shell": f'echo "{MARK}"; echo "{MARK}" >&2',
}
# Types each step as Python's own prompt would: values are echoed, and an error does not end the session.
PYTHON_SESSION = """\
for _step in {steps!r}:
    try:
        exec(compile(_step + "\\n", "<stdin>", "single"))
    except Exception as _error:
        if type(_error).__name__ not in {shown!r}:
            raise
        print(f"{{type(_error).__name__}}: {{_error}}".removesuffix(": "))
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

    async def run_alone(self, listing: Listing, files: dict[str, str]) -> Execution:
        return await self._run_script(listing, _script(listing), files)

    async def run_after(self, earlier: list[Listing], listing: Listing, files: dict[str, str]) -> Execution | None:
        """With what the earlier examples set up, and without what they print. None if they cannot be joined."""
        scripts = [_script(other) for other in earlier]
        if listing.language == "go":  # the order of declarations is free
            return await self._run_script(listing, "\n".join([listing.program, *scripts]), files)
        if listing.language not in PRINT_MARK:
            return None
        joined = "\n".join([*scripts, PRINT_MARK[listing.language], _script(listing)])
        execution = await self._run_script(listing, joined, files)
        if MARK not in execution.stdout:
            return None
        execution.stdout = execution.stdout.rpartition(MARK + "\n")[2]
        execution.stderr = execution.stderr.rpartition(MARK + "\n")[2]
        return execution

    async def _run_script(self, listing: Listing, script: str, files: dict[str, str]) -> Execution:
        suffix = language_named(listing.language).suffix
        file = listing.file if listing.file.endswith(f".{suffix}") else f"example.{suffix}"
        command = self.sandbox.command_for(listing.language, file)
        return await self.run(listing.language, command, {**files, file: script + "\n"})


def _script(listing: Listing) -> str:
    if listing.language == "python" and listing.steps:
        return PYTHON_SESSION.format(steps=listing.steps, shown=listing.shown)
    if listing.language == "shell" and listing.steps and listing.shown:
        return f"set +e; exec 2>&1\n{listing.program}"  # a terminal shows errors in their place, and goes on
    if listing.language == "shell":
        return f"set -e; {listing.program}"
    return listing.program
