"""The sandbox as the roles and a post's examples use it: with the sources, which can be imported, and with packages."""

import asyncio
import os
import re
import shlex
import shutil
from collections import defaultdict
from pathlib import Path

from packaging.utils import canonicalize_name

from copydesk.code.cache import cached
from copydesk.code.languages import NAMES
from copydesk.code.masking import mask_output
from copydesk.code.packages import REGISTRIES, Registry, go_version
from copydesk.code.projects import Project, projects_in
from copydesk.code.sandbox import Container, Execution, Sandbox, Setup
from copydesk.code.sandbox.archive import Files, load_folder, save_folder
from copydesk.code.sandbox.base import MEGABYTE
from copydesk.code.sandbox.programs import OTHER_PYTHONS, OTHER_TOOLS
from copydesk.code.source_copies import SourceCopy, copy_sources
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Emit, Event
from copydesk.domain.text import digest, one_line

SOURCES = "$HOME/work/sources"
GIT_CONFIG = "[safe]\ndirectory = *\n[user]\nname = copydesk\nemail = copydesk@localhost\n"
# Prints the system, the number of cores, and then each of the given programs that starts, with its version.
SURVEY = """\
uname -sm; nproc 2>/dev/null || sysctl -n hw.ncpu
for program; do
    [ "$program" = go ] && flag=version || flag=--version
    version=$("$program" $flag 2>&1) && echo "$program" $(echo "$version" | grep -oE '[0-9]+(\\.[0-9]+)+' | head -1)
done
"""
PYTHON_SCRIPT = """\
#!/usr/bin/env python
import sys
from pkgutil import resolve_name
sys.exit(resolve_name({function!r})())
"""
MOST_LISTED = 20  # names, in one line of the description
LONGEST_PROGRAM = 100_000  # bytes. A longer file is data, and no place for a made-up password


class Workbench:
    description: str  # a few lines for a prompt. They stay the same when a package is added
    runtime: str  # one line for a receipt

    def __init__(self, sandbox: Sandbox, copies: list[SourceCopy], projects: list[Project], cache: Path) -> None:
        self.sandbox = sandbox
        self.copies = copies
        self.projects = projects
        self.cache = cache
        # The subject's language decides which registry a bare name is looked up in, and which image a container has.
        self.language = projects[0].language if projects else "python"
        self.requirements: dict[str, list[str]] = defaultdict(list)  # by language, those that are installed
        self.added: list[str] = []  # what `add_package` has installed
        self._downloads: dict[str, Path] = {}  # by language
        self._setup = Setup()
        self._installing = asyncio.Lock()

    @classmethod
    async def open(
        cls, sandbox: Sandbox, given: list[str], packages: list[str], cache: Path, emit: Emit
    ) -> "Workbench":
        """`given` are the author's paths and URLs. A source or a package that cannot be had is only a warning."""
        copies = await copy_sources(given, cache, emit)
        workbench = cls(sandbox, copies, projects_in(copies, emit), cache)
        await workbench._install_declared(packages, emit)
        await workbench._arrange()
        await workbench._describe()
        return workbench

    async def run(self, command: str, folder: Path) -> Execution:
        """Runs a shell command in `folder`. The folder changes only once the command has ended by itself."""
        if "\0" in command or len(command.encode()) > LONGEST_PROGRAM:
            return Execution(stderr=f"A command is plain text of at most {LONGEST_PROGRAM:,} bytes.", exit_code=126)
        execution, left = await self.execute(self.language, ["bash", "-c", command], load_folder(folder))
        if left is not None:
            try:
                save_folder(folder, left)
            except OSError:  # such as a name that this file system cannot hold
                left = None
        if left is None and not execution.cap:
            execution.stderr += f"\n(The folder is as it was before. {self._what_is_kept()})\n"
        return execution

    async def execute(self, language: str, command: list[str], files: Files) -> tuple[Execution, Files | None]:
        """Runs a command among some files. Gives what it printed, fit for a model, and the files that it left."""
        execution, left = await self.sandbox.run_and_keep(language, command, files, self._setup)
        programs = [file.content for file in files.values() if file.content and len(file.content) <= LONGEST_PROGRAM]
        typed = [*command, *(program.decode(errors="replace") for program in programs)]
        execution.stdout = self._for_a_model(execution.stdout, typed)
        execution.stderr = self._for_a_model(execution.stderr, typed)
        return execution, left

    async def add_package(self, name: str) -> None:
        """Takes a name with or without a version, after `pip:`, `npm:` or `go:` if need be. Raises BadInput."""
        language, requirement = self._registry_for(name)
        async with self._installing:
            try:
                await self._install(language, [requirement])
            except BadInput as error:
                raise BadInput(f"{one_line(name)} was not installed: {error}") from None
            self.added.append(name)
            await self._arrange()

    @property
    def fingerprint(self) -> str:
        """Changes whenever the same program might do something else here."""
        mounts = {name: path.parent.name for name, path in self._setup.mounts.items()}
        return digest(mounts, self.sandbox.runtimes, self.sandbox.limits)

    def _for_a_model(self, output: str, typed: list[str]) -> str:
        for copy in self.copies:
            output = copy.with_real_ids(output)
        return mask_output(output, typed)

    def _registry_for(self, name: str) -> tuple[str, str]:
        """The language whose registry has a package, and the requirement without its prefix."""
        name = name.strip()
        for language, registry in REGISTRIES.items():
            if name.startswith(f"{registry.name}:"):
                return language, name.partition(":")[2]
        if name.startswith("@"):
            return "javascript", name
        return ("go" if re.match(r"[\w-]+\.[\w.-]+/", name) else self.language), name

    async def _install_declared(self, packages: list[str], emit: Emit) -> None:
        wanted = defaultdict(list)
        own = {(project.language, canonicalize_name(project.name)) for project in self.projects}
        declared = [(project.language, needed) for project in self.projects for needed in project.requirements]
        for language, requirement in declared + [self._registry_for(name) for name in packages]:
            if (language, canonicalize_name(_name_in(requirement))) not in own:
                wanted[language].append(requirement)
        for language, requirements in wanted.items():
            emit(Event("progress", f"Getting packages for the sandbox: {_listed(list(map(_name_in, requirements)))}"))
            try:
                await self._install(language, requirements)
            except BadInput:  # one of them must not cost the others
                for requirement in requirements:
                    try:
                        await self._install(language, [requirement])
                    except BadInput as error:
                        emit(Event("warning", f"The sandbox lacks {_name_in(requirement) or 'a package'}: {error}"))

    async def _install(self, language: str, more: list[str]) -> None:
        requirements = list(dict.fromkeys([*self.requirements[language], *more]))
        registry = await self._registry(language)
        self._downloads[language] = await asyncio.to_thread(registry.fetch, requirements)
        self.requirements[language] = requirements

    async def _registry(self, language: str) -> Registry:
        runtime = await self.sandbox.version(language)
        if not runtime:
            raise BadInput(f"the sandbox has no runtime for {language}")
        program = self.sandbox.runtimes[language][0]
        return REGISTRIES[language](self.cache, runtime, program, isinstance(self.sandbox, Container))

    async def _arrange(self) -> None:
        """Lays out the program's home so that each language finds the projects and the packages by their names."""
        setup = Setup({f"work/sources/{copy.name}": copy.path for copy in self.copies}, {".gitconfig": GIT_CONFIG})
        projects = {name: [project for project in self.projects if project.language == name] for name in REGISTRIES}
        _arrange_python(setup, projects["python"], self._downloads.get("python"))
        if projects["javascript"] or "javascript" in self._downloads:
            download = self._downloads.get("javascript")
            setup.mounts["node_modules"] = _node_modules(self.cache, projects["javascript"], download)
        if projects["go"] or "go" in self._downloads:
            _arrange_go(setup, projects["go"], self._downloads.get("go"), await self.sandbox.version("go"))
        self._setup = setup

    async def _describe(self) -> None:
        programs = ["python", "node", "go", *OTHER_PYTHONS, *OTHER_TOOLS]
        survey = await self.sandbox.run(self.language, ["sh", "-c", SURVEY, "sh", *programs], {})
        system, cores, *found = survey.stdout.splitlines() + ["unknown"] * (2 - survey.stdout.count("\n"))
        for language, command in self.sandbox.runtimes.items():
            if language not in NAMES and await self.sandbox.version(language):  # one that a setting adds
                found.append(f"{shlex.join(command)} ({_short(await self.sandbox.version(language))})")
        version = _short(await self.sandbox.version(self.language))
        self.runtime = f"{version}; {system}, {cores} cores".removeprefix("; ")

        limits = self.sandbox.limits
        self.description = "\n".join(
            [
                *self._lines_on_sources(),
                f"Programs: bash, {', '.join(found)}.",
                f"{self.runtime}, {cores} cores, no network. Commands run one at a time, each for at most "
                f"{limits.seconds:g} s, with {limits.memory // MEGABYTE:,} MB and {limits.output:,} bytes of output.",
                self._what_is_kept(),
            ]
        )

    def _lines_on_sources(self) -> list[str]:
        lines = []
        if self.copies:
            entries = [
                f"sources/{copy.name}" + ("/ (a git repository)" if copy.commits else "") for copy in self.copies
            ]
            lines.append(f"Read-only, without hidden or ignored files, and with x's for secrets: {_listed(entries)}.")
        if any(copy.commits for copy in self.copies):
            lines.append("A repository's history has its recent commits, and only the files that still exist.")
        for project in self.projects:
            commands = f"; its commands: {_listed(list(project.scripts))}" if project.scripts else ""
            lines.append(
                f"In {project.language}, import {_listed(project.imports)} from {project.copy.name}{commands}."
            )
        for language, requirements in self.requirements.items():
            if requirements:
                lines.append(f"Packages from {REGISTRIES[language].name}: {_listed(requirements)}.")
        return lines

    def _what_is_kept(self) -> str:
        limits = self.sandbox.limits
        return (
            f"The working folder keeps up to {limits.kept_files:,} plain files of {limits.kept_bytes // MEGABYTE} MB "
            "in all, but no links, .git folders or running processes."
        )


def _arrange_python(setup: Setup, projects: list[Project], download: Path | None) -> None:
    """Does what an editable install would: the modules are on the path, pip knows the name, and the commands start."""
    for project in projects:
        if re.fullmatch(r"\w[\w.-]*", project.name):
            version = project.version if re.fullmatch(r"\d[\w.+!]*", project.version) else "0+unknown"
            folder = f"{canonicalize_name(project.name).replace('-', '_')}-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: {project.name}\nVersion: {version}\n"
            setup.files[f"projects/{folder}/METADATA"] = metadata
        for name, function in project.scripts.items():
            if re.fullmatch(r"\w[\w.-]*", name):
                setup.files[f"bin/{name}"] = PYTHON_SCRIPT.format(function=function.partition(" [")[0])
    if download:
        setup.mounts["packages/python"] = download / "packages"
    if projects or download:
        roots = [f"{SOURCES}/{project.root}" for project in projects]
        setup.variables["PYTHONPATH"] = ":".join([*roots, "$HOME/projects", "$HOME/packages/python"])


def _node_modules(cache: Path, projects: list[Project], download: Path | None) -> Path:
    """One folder with the packages and the projects, as `npm install` would have made it."""

    def make(folder: Path) -> None:
        modules = folder / "node_modules"
        if download:
            shutil.copytree(download / "packages", modules, symlinks=True, copy_function=os.link)
        for project in projects:
            shutil.rmtree(modules / project.name, ignore_errors=True)  # a package may have needed the released one
            shutil.copytree(project.copy.path, modules / project.name, ignore=shutil.ignore_patterns(".git"))

    key = [project.copy.folder.name for project in projects], download.name if download else ""
    return cached(cache, "node", key, make) / "node_modules"


def _arrange_go(setup: Setup, projects: list[Project], download: Path | None, runtime: str) -> None:
    """The home is a module that requires the projects, and the downloads are its module cache."""
    module = (download / "go.mod").read_text() if download else f"module post\n\ngo {go_version(runtime)}\n"
    for project in projects:
        major = re.search(r"[/.](v\d+)$", project.name)
        module += f"require {project.name} {major[1] if major else 'v0'}.0.0\n"
        module += f'replace {project.name} => "./work/sources/{project.copy.name}"\n'
    setup.files["go.mod"] = module
    setup.variables |= {"GOFLAGS": "-p=2 -mod=mod", "GOSUMDB": "off", "GOTOOLCHAIN": "local", "GOPROXY": "off"}
    if download:
        setup.mounts["packages/go"] = download / "packages"
        setup.variables["GOMODCACHE"] = "$HOME/packages/go"


def _name_in(requirement: str) -> str:
    found = re.match(r"@?[\w./-]*", requirement)
    return found[0] if found else ""


def _short(version: str) -> str:
    """A version without the date and the compiler of its build."""
    short = re.split(r" [(|\[]", version)[0].removeprefix("go version ")
    return re.sub(r"^v(?=\d)", "Node.js ", short)  # Node does not give its name


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more
