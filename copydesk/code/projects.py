"""Reads what a Python, JavaScript or Go project says of itself, without running any of it."""

import ast
import json
import re
import tomllib
from configparser import ConfigParser
from configparser import Error as ConfigError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from copydesk.code.source_copies import SourceCopy
from copydesk.domain.events import Emit, Event

NOT_THE_PROJECT = {"setup", "conftest", "noxfile", "test", "tests", "doc", "docs", "examples", "benchmarks", "scripts"}
GO_REQUIREMENT = re.compile(r"^(?:require)?\s+([\w.~/-]+) (v[\w.+-]+)\s*(?://.*)?$", re.M)


@dataclass
class Project:
    language: str
    copy: SourceCopy
    name: str  # as a registry would know it
    imports: list[str]  # the names by which a program imports it
    requirements: list[str] = field(default_factory=list)
    # Only a Python project has these.
    root: str = ""  # the folder that its modules are in, as a path from `sources`
    version: str = ""
    scripts: dict[str, str] = field(default_factory=dict)  # each command, and its function as in `dotenv.cli:main`


def projects_in(copies: list[SourceCopy], emit: Emit) -> list[Project]:
    projects = []
    for copy in copies:
        for read in (_javascript_project, _go_project, _python_project):
            try:
                projects.append(read(copy))
            except (ValueError, SyntaxError, TypeError, AttributeError, ConfigError) as error:
                emit(Event("warning", f"{copy.name} cannot be imported, since its manifest is broken: {error}"))
    return [project for project in projects if project]


def _javascript_project(copy: SourceCopy) -> Project | None:
    manifest = json.loads(_text(copy.path / "package.json") or "{}")
    name = manifest.get("name", "")
    if not re.fullmatch(r"(?:@\w[\w.-]*/)?\w[\w.-]*", name):
        return None
    needed = manifest.get("peerDependencies", {}) | manifest.get("dependencies", {})
    return Project("javascript", copy, name, [name], [f"{package}@{range_}" for package, range_ in needed.items()])


def _go_project(copy: SourceCopy) -> Project | None:
    manifest = _text(copy.path / "go.mod")
    module = re.search(r'^module\s+"?([\w.~/-]+)', manifest, re.M)
    if not module:
        return None
    required = "\n".join(re.findall(r"^require \([^)]*\)|^require .*", manifest, re.M))
    requirements = [f"{path}@{version}" for path, version in GO_REQUIREMENT.findall(required)]
    return Project("go", copy, module[1], [module[1]], requirements)


def _python_project(copy: SourceCopy) -> Project | None:
    is_module = copy.name.endswith(".py") and copy.path.is_file()
    if is_module or (copy.path / "__init__.py").is_file():
        return Project("python", copy, "", [copy.name.removesuffix(".py")], root=".")
    folder = next((name for name in ("src", "lib", "python", ".") if _modules_in(copy.path / name)), None)
    if not folder:
        return None
    declared = _from_setup_py(copy.path) | _from_setup_cfg(copy.path) | _from_pyproject(copy.path)
    requirements = declared.get("dependencies", _lines(_text(copy.path / "requirements.txt")))
    return Project(
        language="python",
        copy=copy,
        name=str(declared.get("name", "")),
        imports=_modules_in(copy.path / folder),
        requirements=[str(requirement) for requirement in requirements],
        root=f"{copy.name}/{folder}".removesuffix("/."),
        version=str(declared.get("version", "")),
        scripts={name: str(function) for name, function in declared.get("scripts", {}).items()},
    )


def _modules_in(folder: Path) -> list[str]:
    names = [file.parent.name for file in folder.glob("*/__init__.py")] + [file.stem for file in folder.glob("*.py")]
    return sorted(name for name in names if name.isidentifier() and name not in NOT_THE_PROJECT and name[0] != "_")


def _from_pyproject(folder: Path) -> dict[str, Any]:
    manifest = tomllib.loads(_text(folder / "pyproject.toml"))
    poetry = manifest.get("tool", {}).get("poetry", {})
    project = manifest.get("project", {})
    if project and "dependencies" not in project.get("dynamic", []):
        project.setdefault("dependencies", [])
    elif "dependencies" in poetry:
        needed = poetry["dependencies"].items()
        project["dependencies"] = [_from_poetry(name, wanted) for name, wanted in needed if _is_needed(name, wanted)]
    return poetry | project


def _is_needed(name: str, wanted: object) -> bool:
    return name != "python" and not (isinstance(wanted, dict) and wanted.get("optional"))


def _from_poetry(name: str, wanted: Any) -> str:
    """A dependency in Poetry's notation, as a standard requirement. ^1.2 is taken for any 1.x from 1.2 on."""
    table = wanted if isinstance(wanted, dict) else {"version": wanted if isinstance(wanted, str) else ""}
    if "version" not in table:
        return f"{name} @ file:elsewhere"  # from git, a URL or a path, so the registry's namesake must not be taken
    found = re.fullmatch(r"([\^~]?)((\d+)[\w.]*)", table["version"])
    if not found:
        return name + table["version"].removeprefix("*")
    return f"{name}>={found[2]},=={found[3]}.*" if found[1] else f"{name}=={found[2]}"


def _from_setup_cfg(folder: Path) -> dict[str, Any]:
    config = ConfigParser(interpolation=None)
    config.read_string(_text(folder / "setup.cfg"))
    declared: dict[str, Any] = {}
    for key in ("name", "version"):
        if config.has_option("metadata", key):
            declared[key] = config["metadata"][key]
    if config.has_option("options", "install_requires"):
        declared["dependencies"] = _lines(config["options"]["install_requires"])
    if config.has_option("options.entry_points", "console_scripts"):
        declared["scripts"] = _scripts(_lines(config["options.entry_points"]["console_scripts"]))
    return declared


def _from_setup_py(folder: Path) -> dict[str, Any]:
    """The arguments of setup() that are written out, there or in a variable."""
    values: dict[str | None, Any] = {}
    for node in ast.walk(ast.parse(_text(folder / "setup.py"))):
        with suppress(ValueError, KeyError):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                values[node.targets[0].id] = ast.literal_eval(node.value)
            elif isinstance(node, ast.keyword):
                value = node.value
                values[node.arg] = values[value.id] if isinstance(value, ast.Name) else ast.literal_eval(value)
    keys = {"name": "name", "version": "version", "install_requires": "dependencies"}
    declared = {key: values[argument] for argument, key in keys.items() if argument in values}
    if isinstance(values.get("entry_points"), dict):
        declared["scripts"] = _scripts(values["entry_points"].get("console_scripts", []))
    return declared


def _scripts(lines: list[str]) -> dict[str, str]:
    return {name.strip(): function.strip() for name, _, function in (line.partition("=") for line in lines)}


def _lines(text: str) -> list[str]:
    """The requirements in a list of them, without comments, hashes or options for pip."""
    lines = (re.split(r"(?:^|\s)(?:#|--hash)|\\$", line)[0].strip() for line in text.splitlines())
    return [line for line in lines if line and not line.startswith("-")]


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
