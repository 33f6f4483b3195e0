"""Finds the interpreters and compilers on this machine, and the folders that a sandbox must show for them to start."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from copydesk.code.languages import RUNNABLE, language_named
from copydesk.domain.errors import BadInput

Runtimes = Mapping[str, str | list[str]]  # the setting: for each language, a command line or its words

OTHER_PYTHONS = [f"python3.{minor}{threads}" for minor in range(8, 20) for threads in ("", "t")] + ["pypy3"]
OTHER_TOOLS = [
    "deno", "bun", "gcc", "g++", "clang", "rustc", "cargo", "java", "javac", "ruby", "perl", "php", "lua", "Rscript",
    "julia", "sqlite3", "make", "git",
]  # fmt: skip
SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]

# What marks a folder as the installation of a runtime: a venv, a conda prefix, Python, Node, Go, Rust, Ruby, Java.
MARKS = ["pyvenv.cfg", "conda-meta", "lib/py*/os.py", "include/node", "pkg/tool", "lib/rustlib", "lib/ruby", "jmods"]
PARTS = ["bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "pyvenv.cfg"]
PARTS_BY_MARK = {"pkg/tool": ["pkg", "src", "go.env", "VERSION"], "jmods": ["conf", "release"]}


@dataclass(frozen=True)
class Installed:
    runtimes: dict[str, list[str]]  # for each language, the command that takes a file, with its full path
    programs: list[Path]  # the runtimes' programs, and then the other interpreters and compilers

    @classmethod
    def find(cls, named: Runtimes) -> "Installed":
        runtimes = _runtimes(commands_in(named))
        others = filter(None, map(find_program, OTHER_PYTHONS + OTHER_TOOLS))
        return cls(runtimes, [*(Path(command[0]) for command in runtimes.values()), *others])

    @property
    def path(self) -> str:
        """The PATH inside the sandbox."""
        folders = dict.fromkeys(str(program.parent) for program in self.programs)
        return ":".join([folder for folder in folders if folder not in SYSTEM_PATH] + SYSTEM_PATH)

    @property
    def launchers(self) -> dict[str, str]:
        """Scripts that make `python` and `python3` start the chosen Python, whatever its own name is."""
        script = f'#!/bin/sh\nexec {shlex.quote(self.runtimes["python"][0])} "$@"\n'
        return {"bin/python": script, "bin/python3": script}

    def paths_with(self, system: list[Path]) -> list[Path]:
        """What the sandbox shows of the host: the `system` paths that exist, and what the programs need."""
        paths = {path for path in system if path.exists()}
        for program in self.programs:
            paths.update(needed_by(program))
        return sorted(path for path in paths if paths.isdisjoint(path.parents))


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


def find_program(name: str) -> Path | None:
    found = shutil.which(os.path.expanduser(name))  # noqa: PTH111  (Path would drop a leading ./)
    program = _behind_shim(Path(os.path.normpath(Path(found).absolute()))) if found else None
    if not program:
        return None
    is_in_venv = (program.parent.parent / "pyvenv.cfg").exists()
    if not is_in_venv and str(program.parent) not in SYSTEM_PATH:  # these two are known by the link that starts them
        program = program.resolve()
    plain = program.with_name("python")  # readers type that, and not python3.14t
    return plain if plain.exists() and plain.samefile(program) else program


def needed_by(program: Path) -> list[Path]:
    """The program, with the parts of its installation and of those that it links to."""
    needed = _parts_around(program)
    while program.is_symlink():
        program = Path(os.path.normpath(program.parent / program.readlink()))
        needed += _parts_around(program)
    return needed + _parts_around(program.resolve())


def parts_of(prefix: Path) -> list[Path]:
    """The parts of an installation. The folder itself is never shown, since it may be a project with a venv in it."""
    names = PARTS + [name for mark, more in PARTS_BY_MARK.items() if (prefix / mark).exists() for name in more]
    return [prefix / name for name in names if (prefix / name).exists()]


def _parts_around(program: Path) -> list[Path]:
    prefix = program.parent.parent
    is_installation = any(list(prefix.glob(mark)) for mark in MARKS)
    is_personal = prefix in (Path.home(), Path.home() / ".local")
    if is_installation and not is_personal:
        return parts_of(prefix)
    return [program]


def _behind_shim(program: Path) -> Path | None:
    """The newest real program behind a shim of pyenv, rbenv, asdf, mise or rustup. A shim needs the author's home."""
    if program.parent.name == "shims":
        manager = program.parent.parent
        folders = [*manager.glob("versions/*/bin"), *manager.glob("installs/*/*/bin")]
    elif program.name in ("rustc", "cargo") and program.with_name("rustup").exists():
        folders = list(Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup").glob("toolchains/*/bin"))
    else:
        return program
    real = [folder / program.name for folder in folders if (folder / program.name).exists()]
    return max(real, key=lambda path: path.stat().st_mtime, default=None)


def _runtimes(named: dict[str, list[str]]) -> dict[str, list[str]]:
    """The usual runtimes that this machine has, and those that the author named, each by its full path."""
    usual = {language.name: language.command.split() for language in RUNNABLE}
    usual["python"] = [sys.executable]
    runtimes = {}
    for language, (name, *arguments) in (usual | named).items():
        program = find_program(name)
        if program:
            runtimes[language] = [str(program), *arguments]
        elif language in named:
            raise BadInput(f"runtimes.{language} names {name}, which is not a program here. Give its full path.")
    return runtimes
