"""The sandbox on macOS: the built-in `sandbox-exec`, with a profile that denies whatever it does not list."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import psutil

from copydesk.code.sandbox.base import Execution, Job, Limits, Sandbox, watch
from copydesk.code.sandbox.programs import Installed, Runtimes, parts_of
from copydesk.store.disk_usage import bytes_in

SYSTEM_FILES = [
    "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple",
    "/Library/Developer/CommandLineTools", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app",
    "/private/var/db/dyld", "/private/var/db/timezone", "/private/var/db/xcode_select_link", "/private/var/select",
]  # fmt: skip
PREFIXES = [Path("/usr"), Path("/usr/local"), Path("/opt/homebrew")]
HOMEBREW_PARTS = ["Cellar", "opt", "Frameworks"]  # not etc and var, which hold settings and databases
# The names under `sysctl` are listed one by one, since kern.procargs2 gives the environment of other processes.
PROFILE = """\
(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64" "vm.loadavg"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/null" "/dev/zero" "/dev/random" "/dev/urandom") (subpath "/dev/fd"))
(allow file-read* file-map-executable {readable})
(allow file-write* (subpath {home}))
(allow file-write-data (literal "/dev/null" {left}) (subpath "/dev/fd"))
"""
UNDER_CAPS = 'ulimit -c 0; ulimit -f "$1"; ulimit -u "$2" 2>/dev/null; shift 2; cd "$HOME" && exec "$@"'


class Seatbelt(Sandbox):
    name = "sandbox-exec"
    advice = "It comes with macOS, and cannot start inside another sandbox. Use a plain terminal, or install Docker."

    def __init__(self, runtimes: Runtimes, limits: Limits) -> None:
        super().__init__(limits)
        self.sandbox_exec = shutil.which("sandbox-exec") or self.refuse("sandbox-exec is not on the PATH")
        installed = Installed.find(runtimes)
        self.runtimes, self.launchers, self.path = installed.runtimes, installed.launchers, installed.path
        system = [*map(Path, SYSTEM_FILES)]
        for prefix in PREFIXES:
            system += parts_of(prefix) + [prefix / part for part in HOMEBREW_PARTS]
        self.shown = installed.paths_with(system)

    async def enclose(self, job: Job) -> Execution:
        with tempfile.TemporaryDirectory(prefix="copydesk-", ignore_cleanup_errors=True) as scratch:
            home = Path(scratch).resolve()
            _furnish(home, job.setup.mounts)
            furniture = bytes_in(home)
            profile = profile_for([*self.shown, *job.setup.mounts.values()], home, job.left)
            # The cap on processes is one on all of the user's, so it starts from those that there are.
            caps = [str(self.limits.disk // 512), str(len(psutil.pids()) + self.limits.processes)]
            command = [self.sandbox_exec, "-p", profile, "/bin/sh", "-c", UNDER_CAPS, "sh", *caps]
            own = {"PATH": self.path, "LANG": "en_US.UTF-8", "OPENSSL_CONF": os.devnull, "COPYFILE_DISABLE": "1"}
            environment = job.setup.environment(str(home)) | own
            command += job.entry(str(job.left))
            return await watch(command, job.archive, self.limits, environment, lambda _: bytes_in(home) - furniture)


def profile_for(readable: Iterable[Path], home: Path, left: Path) -> str:
    """A program may read `readable` and its home, and write only its home and the content of the file `left`."""
    subpaths = " ".join(f"(subpath {_quoted(path.resolve())})" for path in [*readable, home])
    return PROFILE.format(readable=subpaths, home=_quoted(home), left=_quoted(left))


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def _furnish(home: Path, mounts: dict[str, Path]) -> None:
    """macOS cannot mount. The sources are copied, since `find` would not follow a link, and packages are linked."""
    for name, path in mounts.items():
        inside = home / name
        inside.parent.mkdir(parents=True, exist_ok=True)
        if not name.startswith("work/"):
            inside.symlink_to(path)
        elif path.is_dir():
            shutil.copytree(path, inside)
        else:
            shutil.copy(path, inside)
