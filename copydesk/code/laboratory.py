"""Where the Experimenter works. It keeps the record of each attempt, and allows three."""

import platform
import re
import shlex
from pathlib import PurePosixPath

from copydesk.code.languages import RUNNABLE
from copydesk.code.outcomes import fault_of
from copydesk.code.runner import Runner
from copydesk.state.experiment import Attempt, Experiment

MOST_ATTEMPTS = 3  # the program is mended at most twice
MOST_COMMANDS = 4
LONGEST_PROGRAM = 8000  # characters
LONGEST_OUTPUT = 3000  # characters, of each command
FILE_NAME = re.compile(r"\w[\w-]*\.\w+", re.A)


class Laboratory:
    def __init__(self, runner: Runner, versions: dict[str, str], cores: int) -> None:
        self.runner = runner
        self.attempts: list[Attempt] = []
        self.seconds = runner.sandbox.limits.seconds
        self.machine = f"Linux {platform.machine()}, {cores} {'core' if cores == 1 else 'cores'}"
        self.programs: dict[str, str] = {}  # the version of each, by the name that starts it
        for language, version in versions.items():
            path = runner.sandbox.runtimes[language][0]
            name = PurePosixPath(path).name
            self.programs[path if name in self.programs else name] = version

    @classmethod
    async def open(cls, runner: Runner) -> "Laboratory":
        return cls(runner, await runner.sandbox.versions(), await runner.sandbox.cores())

    def record(self, asked: str) -> Experiment:
        """What has been run so far. The last attempt is the one that counts."""
        experiment = Experiment(asked=asked, attempts=self.attempts, machine=self.machine)
        if not self.attempts:
            experiment.fault = "No program was run."
            return experiment
        last = self.attempts[-1]
        commands = [line for line in last.session.split("\n") if line.startswith("$ ")]
        words = " ".join(commands).split()
        experiment.runtimes = [version for name, version in self.programs.items() if name in words]
        experiment.fault = last.fault
        return experiment

    async def run_program(self, file: str, program: str, commands: list[str]) -> str:
        """Saves a program in an empty folder of the sandbox, runs each command there, and gives what they print.

        Args:
            file: The program's file name, such as primes.py.
            program: The whole program.
            commands: One to four command lines, such as `python primes.py`. Each names a runtime and the file.
        """
        if len(self.attempts) >= MOST_ATTEMPTS:
            return "Not run: you have had all your runs. Give your answer."
        objection = self._objection(file, program, commands)
        if objection:
            return f"Not run: {objection}."
        attempt = Attempt(language=_language_of(file), file=file, program=program.strip("\n"), session="")
        for command in commands:
            await self._run_command(command.strip(), attempt)
            if attempt.fault:
                break
        self.attempts.append(attempt)
        left = MOST_ATTEMPTS - len(self.attempts)
        return "\n".join(filter(None, [attempt.session, attempt.fault, f"Runs left: {left}."]))

    async def _run_command(self, command: str, attempt: Attempt) -> None:
        files = {attempt.file: attempt.program + "\n"}
        language = attempt.language if attempt.language in self.runner.sandbox.runtimes else "shell"
        # The count tells a repeat from a replay: a command given twice is run twice.
        repeat = str(attempt.session.count(f"$ {command}\n"))
        execution = await self.runner.run(language, ["sh", "-c", command, f"run-{repeat}"], files)
        attempt.session += f"$ {command}\n{execution.output[-LONGEST_OUTPUT:]}\n"
        attempt.fault = fault_of(execution, self.runner.sandbox.limits)
        if not attempt.fault and not 0 < len(execution.output) <= LONGEST_OUTPUT:
            attempt.fault = f"It must print its result, in at most {LONGEST_OUTPUT:,} characters."

    def _objection(self, file: str, program: str, commands: list[str]) -> str:
        if not FILE_NAME.fullmatch(file):
            return "`file` must be a plain name, such as primes.py"
        if not 0 < len(program.strip()) <= LONGEST_PROGRAM:
            return f"the program must have 1 to {LONGEST_PROGRAM:,} characters"
        if not 0 < len(commands) <= MOST_COMMANDS:
            return f"give 1 to {MOST_COMMANDS} commands"
        for command in commands:
            words = command.split()
            if "\n" in command.strip() or file not in words or self.programs.keys().isdisjoint(words):
                return f"each command is one line that names {file} and one of {shlex.join(self.programs)}"
        return ""


def _language_of(file: str) -> str:
    suffix = file.rpartition(".")[2]
    return next((language.name for language in RUNNABLE if suffix in (language.suffix, *language.aliases)), suffix)
