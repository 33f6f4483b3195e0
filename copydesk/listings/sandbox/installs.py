"""Finds a runtime on this machine, and the least of the disk that must be shown for it to start."""

import os
import shutil
from pathlib import Path

# What marks a folder as the installation of a runtime: a venv, a conda prefix, Python, Node, Go.
MARKS = ["pyvenv.cfg", "conda-meta", "lib/python*/os.py", "include/node", "pkg/tool"]
PARTS = ["bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "pyvenv.cfg"]
GO_PARTS = ["pkg", "src", "go.env", "VERSION"]


def find_program(name: str) -> Path | None:
    found = shutil.which(os.path.expanduser(name))  # noqa: PTH111  (Path would drop a leading ./)
    if not found:
        return None
    program = Path(os.path.normpath(Path(found).absolute()))
    is_in_venv = (program.parent.parent / "pyvenv.cfg").exists()
    if not is_in_venv:  # a venv is known by the link that it is started through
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
    """Never the folder itself, which may be a project with a venv made in it."""
    names = PARTS + GO_PARTS if (prefix / "pkg/tool").exists() else PARTS
    return [prefix / name for name in names if (prefix / name).exists()]


def _parts_around(program: Path) -> list[Path]:
    prefix = program.parent.parent
    is_installation = any(list(prefix.glob(mark)) for mark in MARKS)
    is_personal = prefix in (Path.home(), Path.home() / ".local")
    if is_installation and not is_personal:
        return parts_of(prefix)
    return [program]
