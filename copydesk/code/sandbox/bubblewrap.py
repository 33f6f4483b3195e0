"""The sandbox on Linux. AgentScope's bubblewrap workspace insists on sharing the network, and sets no caps."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from copydesk.code.sandbox.base import HOME, Execution, Job, Limits, Sandbox, watch
from copydesk.code.sandbox.programs import Installed, Runtimes, parts_of

SYSTEM_FILES = ["/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
NAMESPACES = ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
IN_MEMORY = (HOME, "/dev/shm")
LEFT = "/left.tar"
NOBODY = 65534

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
INSTALL = "Install it with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`."
ALLOW_NAMESPACES = (
    "It must be allowed to make user namespaces, which `sysctl user.max_user_namespaces` at 0 forbids, "
    "as do most containers."
)
ALLOW_IN_APPARMOR = """AppArmor blocks it on this system until its profile is loaded. Run:
  sudo apt install bubblewrap apparmor-profiles
  sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""


class Bubblewrap(Sandbox):
    name = "bubblewrap"

    def __init__(self, runtimes: Runtimes, limits: Limits) -> None:
        super().__init__(limits)
        bwrap = shutil.which("bwrap")
        is_restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
        self.advice = ALLOW_IN_APPARMOR if is_restricted else ALLOW_NAMESPACES if bwrap else INSTALL
        self.bwrap = bwrap or self.refuse("bubblewrap is not installed")
        self.is_recent = True  # 0.8 or later. Ubuntu 22.04 has 0.6
        installed = Installed.find(runtimes)
        self.runtimes, self.launchers, self.path = installed.runtimes, installed.launchers, installed.path
        system = [*map(Path, SYSTEM_FILES), *Path("/etc").glob("java-*")]
        self.shown = installed.paths_with(system + parts_of(Path("/usr")) + parts_of(Path("/usr/local")))

    async def try_out(self) -> None:
        usage = await watch([self.bwrap, "--help"], b"", Limits(), environment={})
        self.is_recent = "--disable-userns" in usage.output
        await super().try_out()

    async def enclose(self, job: Job) -> Execution:
        options = [*NAMESPACES, "--hostname", "sandbox", "--die-with-parent", "--new-session", *self._disk(job)]
        for name, value in (job.setup.environment(HOME) | {"PATH": self.path}).items():
            options += ["--setenv", name, value]
        command = [self.bwrap, *options, *self._without_privilege(), *self._caps(), *job.entry(LEFT)]
        # Bubblewrap itself gets no environment, since a program could read it in /proc/1.
        return await watch(command, job.archive, self.limits, {}, None if self.is_recent else _disk_used)

    def _disk(self, job: Job) -> list[str]:
        options = ["--proc", "/proc", "--dev", "/dev"]
        size = ["--size", str(self.limits.disk)] if self.is_recent else []
        for folder in IN_MEMORY:
            options += ["--perms", "1777", *size, "--tmpfs", folder]
        options += ["--perms", "0777", "--dir", f"{HOME}/work"]
        mounts = {path: path for path in self.shown} | {Path(HOME, at): path for at, path in job.setup.mounts.items()}
        for inside, outside in mounts.items():
            options += ["--dir", str(inside.parent), "--ro-bind", str(outside), str(inside)]
        return [*options, "--bind", str(job.left), LEFT, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", HOME]

    def _without_privilege(self) -> list[str]:
        """Bubblewrap's last options, and the start of the command inside."""
        if os.geteuid() != 0:
            return ["--unshare-user", "--disable-userns", "--"] if self.is_recent else ["--unshare-user", "--"]
        # The kernel holds root to no cap on processes, even in a user namespace. So root sets up the disk, and then
        # becomes nobody. The new namespace keeps the count apart from nobody's other processes.
        capabilities = ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        become_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--inh-caps=-all"]
        return [*capabilities, "--", *become_nobody, "unshare", "--user"]

    def _caps(self) -> list[str]:
        limits = self.limits
        return [
            "prlimit",
            f"--nproc={limits.processes}",
            f"--data={limits.memory}",
            f"--fsize={limits.disk}",
            "--core=0",
        ]


def _disk_used(family: list[psutil.Process]) -> int:
    """How full the sandbox's folders in memory are, as seen through one of its processes."""
    for member in reversed(family):
        root = Path(f"/proc/{member.pid}/root")
        with suppress(OSError):
            if (root / LEFT.lstrip("/")).exists():  # bubblewrap's own processes see the host
                return max(shutil.disk_usage(f"{root}{folder}").used for folder in IN_MEMORY)
    return 0
