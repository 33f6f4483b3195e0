"""Downloads packages for the sandbox, from the author's own registry alone, and runs none of their code.

Each package manager starts in an empty folder, so that it obeys the author's settings and never a project's.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from copydesk.code.cache import cached
from copydesk.domain.errors import BadInput
from copydesk.domain.text import one_line
from copydesk.sources.secrets import mask_secrets

MOST_SECONDS = 600  # for one command
MOST_ROUNDS = 30  # of following the dependencies of Python's packages
NOT_FROM_REGISTRY = "only a name in your registry is allowed, with or without a version: no URL, git or path"
NPM_RANGE = r"(?!\.)(?!.*\.(?:tgz|tar|gz)$)[\w.*^~<>=|+ -]*"
NPM_REQUIREMENT = re.compile(rf"((?:@\w[\w.-]*/)?\w[\w.-]*)(?:@({NPM_RANGE}))?")
NPM_DEPENDENCY = re.compile(rf"{NPM_RANGE}|npm:{NPM_REQUIREMENT.pattern}")  # the second is an alias
NPM_KINDS = ("dependencies", "optionalDependencies", "peerDependencies")
GO_REQUIREMENT = re.compile(r"\w[\w-]*(?:\.[\w-]+)+(?:/[\w~-][\w.~-]*)*(?:@\w[\w.+-]*)?")


class Registry(ABC):
    """`runtime` is the sandbox's version of the language. In a container, that is not the host's."""

    name: str

    def __init__(self, cache: Path, runtime: str, program: str, is_in_container: bool) -> None:
        self.cache = cache
        self.runtime = runtime
        self.program = program
        self.is_in_container = is_in_container

    def fetch(self, requirements: list[str]) -> Path:
        """The folder in the cache with these packages and all that they need. Raises BadInput with the reason."""
        for requirement in requirements:
            if not self.is_allowed(requirement):
                raise BadInput(NOT_FROM_REGISTRY)
        wanted = sorted(set(requirements))
        key = wanted, self.runtime, self.is_in_container
        return cached(self.cache, self.name, key, lambda folder: self.download(wanted, folder))

    @abstractmethod
    def is_allowed(self, requirement: str) -> bool: ...

    @abstractmethod
    def download(self, requirements: list[str], folder: Path) -> None:
        """Fills an empty folder. What the sandbox gets of it is its subfolder `packages`."""


class Pip(Registry):
    name = "pip"

    def is_allowed(self, requirement: str) -> bool:
        try:
            parsed = Requirement(requirement)
        except InvalidRequirement:
            return False
        return not parsed.url and not parsed.name.endswith((".whl", ".zip", ".gz"))

    def download(self, requirements: list[str], folder: Path) -> None:
        """Follows the dependencies itself, since pip would fetch and build one that a wheel names by its URL."""
        (folder / "packages").mkdir()
        wanted: dict[str, Requirement] = {}
        wheels: dict[str, Path] = {}
        waiting = self._merge(requirements, {""}, wanted)
        for round_ in range(MOST_ROUNDS):
            if not waiting:
                break
            shelf = folder / "wheels" / str(round_)
            self._pip(folder, "download", f"--dest={shelf}", *(f"{name}{wanted[name].specifier}" for name in waiting))
            waiting = set()
            for wheel in sorted(shelf.glob("*.whl")):
                name = canonicalize_name(wheel.name.partition("-")[0])
                wheels[name] = wheel
                [package] = distributions(path=[str(wheel)])
                waiting |= self._merge(package.requires or [], {"", *wanted[name].extras}, wanted)
            waiting = {name for name in waiting if not _satisfies(wheels.get(name), wanted[name])}
        if wheels:
            self._pip(folder, "install", "--no-index", "--no-user", "--target=packages", *map(str, wheels.values()))
            shutil.rmtree(folder / "wheels")

    def _merge(self, requirements: list[str], extras: set[str], wanted: dict[str, Requirement]) -> set[str]:
        """Adds those requirements that apply to `wanted`, and gives the names of the ones that are news to it."""
        changed: set[str] = set()
        for text in requirements:
            try:
                new = Requirement(text)
            except InvalidRequirement:
                raise BadInput(f"it needs {text!r}, which is not a requirement") from None
            if new.marker and not any(new.marker.evaluate(self._markers() | {"extra": extra}) for extra in extras):
                continue
            if not self.is_allowed(text):
                raise BadInput(f"it needs {new.name} from elsewhere, and {NOT_FROM_REGISTRY}")
            name = canonicalize_name(new.name)
            before = str(wanted.get(name))
            known = wanted.setdefault(name, Requirement(name))
            known.specifier &= new.specifier
            known.extras |= new.extras
            if str(known) != before:
                changed.add(name)
        return changed

    def _markers(self) -> dict[str, str]:
        found = re.search(r"(\d+\.\d+)\.\d+", self.runtime)
        markers = {"python_full_version": found[0], "python_version": found[1]} if found else {}
        linux = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}
        return markers | linux if self.is_in_container else markers

    def _pip(self, folder: Path, action: str, *arguments: str) -> None:
        options = ["--no-deps", "--only-binary=:all:", "--no-input", "--retries=1", "--disable-pip-version-check"]
        interpreter = []
        if self.is_in_container:
            machine = {"arm64": "aarch64", "AMD64": "x86_64"}.get(platform.machine(), platform.machine())
            options += [f"--platform=manylinux{tag}_{machine}" for tag in ("_2_28", "2014")]
            options += [f"--python-version={self._markers().get('python_version', 3)}"]
        elif not Path(self.program).samefile(sys.executable):
            interpreter = ["--python", self.program]
        _run([sys.executable, "-m", "pip", *interpreter, action, *options, *arguments], folder, {})


def _satisfies(wheel: Path | None, requirement: Requirement) -> bool:
    """Whether a wheel is of a wanted version. One with extras is read again, for the dependencies that they add."""
    if not wheel or requirement.extras:
        return False
    return requirement.specifier.contains(wheel.name.split("-")[1], prereleases=True)


class Npm(Registry):
    name = "npm"

    def is_allowed(self, requirement: str) -> bool:
        return bool(NPM_REQUIREMENT.fullmatch(requirement))

    def download(self, requirements: list[str], folder: Path) -> None:
        parsed = filter(None, map(NPM_REQUIREMENT.fullmatch, requirements))
        (folder / "package.json").write_text(
            json.dumps({"dependencies": {found[1]: found[2] or "*" for found in parsed}})
        )
        settings = {"ignore_scripts": "true", "audit": "false", "fund": "false", "workspaces": "false"}
        settings |= {"fetch_retries": "1", "package_lock": "true", "update_notifier": "false", "global": "false"}
        settings |= {f"allow_{kind}": "none" for kind in ("git", "remote", "file", "directory")}
        settings["git"] = str(folder / "no-git")  # for an npm that is too old to know allow_git
        if self.is_in_container:
            settings |= {"os": "linux", "libc": "glibc"}
        environment = {f"npm_config_{name}": value for name, value in settings.items()}
        _run(["npm", "install", "--package-lock-only"], folder, environment)
        for package in json.loads((folder / "package-lock.json").read_text("utf-8")).get("packages", {}).values():
            needed = [item for kind in NPM_KINDS for item in package.get(kind, {}).items()]
            for name, wanted in needed:
                if not NPM_DEPENDENCY.fullmatch(wanted):
                    raise BadInput(f"it needs {name} from elsewhere, and {NOT_FROM_REGISTRY}")
        _run(["npm", "ci"], folder, environment)
        (folder / "node_modules").mkdir(exist_ok=True)
        (folder / "node_modules/.package-lock.json").unlink(missing_ok=True)  # it has the registry's address
        (folder / "node_modules").rename(folder / "packages")


class GoProxy(Registry):
    name = "go"

    def is_allowed(self, requirement: str) -> bool:
        return bool(GO_REQUIREMENT.fullmatch(requirement))

    def download(self, requirements: list[str], folder: Path) -> None:
        """The packages are a module cache, and go.mod says which versions were chosen."""
        (folder / "go.mod").write_text(f"module post\n\ngo {go_version(self.runtime)}\n")
        environment = {"GOMODCACHE": str(folder / "packages"), "GOFLAGS": "-modcacherw -mod=mod", "GOWORK": "off"}
        environment |= {"GOVCS": "*:off", "GOTOOLCHAIN": "local"}
        proxies = re.split(r"[,|]", _run(["go", "env", "GOPROXY"], folder, environment).strip())
        environment["GOPROXY"] = ",".join(proxy for proxy in proxies if proxy != "direct") or "off"
        _run(["go", "get", *requirements], folder, environment)
        _run(["go", "mod", "download"], folder, environment)


REGISTRIES: dict[str, type[Registry]] = {"python": Pip, "javascript": Npm, "go": GoProxy}


def go_version(runtime: str) -> str:
    found = re.search(r"go(\d+\.\d+)", runtime)
    return found[1] if found else "1.18"


def _run(command: list[str], folder: Path, variables: dict[str, str]) -> str:
    program = shutil.which(command[0])
    if not program:
        raise BadInput(f"{command[0]} is not installed")
    overridden = {name.lower() for name in variables}  # npm reads its variables in either case
    environment = {name: value for name, value in os.environ.items() if name.lower() not in overridden} | variables
    try:
        done = subprocess.run(
            [program, *command[1:]], cwd=folder, env=environment, input=b"", capture_output=True, timeout=MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise BadInput(f"the download did not end within {MOST_SECONDS} seconds") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [line for line in lines if re.match(r"ERROR|npm (?:error|ERR!)", line)] or lines
        without_addresses = re.sub(r"\w+://\S+", "the registry", " ".join(errors[:2]))  # one may hold a key
        raise BadInput(mask_secrets(one_line(without_addresses))[:300])
    return done.stdout.decode(errors="replace")
