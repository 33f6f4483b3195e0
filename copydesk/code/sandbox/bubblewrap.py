"""The sandbox on Linux. AgentScope's bubblewrap workspace insists on sharing the network, and sets no caps."""

import os
import shutil
import sys
from pathlib import Path

import psutil

from copydesk.code.languages import RUNNABLE
from copydesk.code.sandbox.base import ENVIRONMENT, FOLDER, Execution, Limits, Runtimes, Sandbox, commands_in, watch
from copydesk.domain.errors import BadInput

# What marks a folder as the installation of a runtime: a venv, a conda prefix, Python, Node, Go.
MARKS = ["pyvenv.cfg", "conda-meta", "lib/python*/os.py", "include/node", "pkg/tool"]
PARTS = ["bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "pyvenv.cfg"]
GO_PARTS = ["pkg", "src", "go.env", "VERSION"]

SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
SYSTEM_FILES = ["/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
NAMESPACES = ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
NOBODY = 65534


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


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    advice = (
        "Install bubblewrap 0.8 or later (`apt install bubblewrap`, `dnf install bubblewrap`), "
        "and allow it to make user namespaces."
    )

    def __init__(self, runtimes: Runtimes, limits: Limits) -> None:
        super().__init__(limits)
        self.bwrap = shutil.which("bwrap") or self.refuse("bubblewrap is not installed")
        self.runtimes = _installed(commands_in(runtimes))

    async def enclose(self, language: str, command: list[str], archive: bytes) -> Execution:
        walls = [*NAMESPACES, "--hostname", "sandbox", "--die-with-parent", "--new-session"]
        whole = [self.bwrap, *walls, *self._disk(), *self._variables(), *_without_privilege(), *self._caps(), *command]
        # Bubblewrap itself gets no environment, since a program could read it in /proc/1.
        return await watch(whole, archive, self.limits, environment={})

    async def cores(self) -> int:
        return len(psutil.Process().cpu_affinity())

    def _disk(self) -> list[str]:
        options = ["--proc", "/proc", "--dev", "/dev"]
        for folder in (FOLDER, "/dev/shm"):
            options += ["--perms", "1777", "--size", str(self.limits.disk), "--tmpfs", folder]
        for path in self._shown():
            options += ["--dir", str(path.parent), "--ro-bind", str(path), str(path)]
        return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", FOLDER]

    def _shown(self) -> list[Path]:
        """The system's programs and the runtimes, each once."""
        paths = {Path(name) for name in SYSTEM_FILES if Path(name).exists()}
        paths.update(parts_of(Path("/usr")), parts_of(Path("/usr/local")))
        for command in self.runtimes.values():
            paths.update(needed_by(Path(command[0])))
        return sorted(path for path in paths if paths.isdisjoint(path.parents))

    def _variables(self) -> list[str]:
        folders = [str(Path(command[0]).parent) for command in self.runtimes.values()]
        path = [folder for folder in folders if folder not in SYSTEM_PATH] + SYSTEM_PATH
        options = ["--setenv", "PATH", ":".join(path)]
        for name, value in ENVIRONMENT.items():
            options += ["--setenv", name, value]
        return options

    def _caps(self) -> list[str]:
        limits = self.limits
        return [
            "prlimit",
            f"--nproc={limits.processes}",
            f"--data={limits.memory}",
            f"--fsize={limits.disk}",
            "--core=0",
        ]


def _without_privilege() -> list[str]:
    """Bubblewrap's last options, and the start of the command inside."""
    if os.geteuid() != 0:
        return ["--unshare-user", "--disable-userns", "--"]
    # The kernel holds root to no cap on processes, even in a user namespace. So root sets up the disk, and then
    # becomes nobody. The new namespace keeps the count apart from nobody's other processes.
    capabilities = ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    become_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
    return [*capabilities, "--", *become_nobody, "unshare", "--user"]


def _installed(named: dict[str, list[str]]) -> dict[str, list[str]]:
    """The usual runtimes that this machine has, and those that the author named, each by its full path."""
    usual = {language.name: language.command.split() for language in RUNNABLE}
    usual["python"] = [sys.executable]  # the one on the PATH is often a shim, which needs the author's home
    runtimes = {}
    for language, (name, *arguments) in (usual | named).items():
        program = find_program(name)
        if program:
            runtimes[language] = [str(program), *arguments]
        elif language in named:
            raise BadInput(f"runtimes.{language} names {name}, which is not a program here. Give its full path.")
    return runtimes
