"""The sandbox on macOS and Windows: a container for each program, with nothing mounted."""

import shutil
import uuid

from copydesk.code.languages import RUNNABLE, SHELL
from copydesk.code.sandbox.base import ENVIRONMENT, FOLDER, Execution, Limits, Runtimes, Sandbox, commands_in, watch
from copydesk.domain.errors import BadInput

IMAGE_PREFIX = "docker://"
# Engines pass these on from the author's settings, and they can hold a password.
PROXIES = ["http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"]
KILLED = 137


class Container(Sandbox):
    name = "a container"
    advice = f"Install Docker or Podman, start it, and fetch an image with `docker pull {SHELL.image}`."

    def __init__(self, runtimes: Runtimes, limits: Limits) -> None:
        super().__init__(limits)
        self.name = "docker" if shutil.which("docker") else "podman"
        self.engine = shutil.which(self.name) or self.refuse("neither Docker nor Podman is installed")
        self.images = {language.name: language.image for language in RUNNABLE}
        self.runtimes = {language.name: language.command.split() for language in RUNNABLE}
        for language, words in commands_in(runtimes).items():
            if words[0].startswith(IMAGE_PREFIX):
                self.images[language] = words.pop(0).removeprefix(IMAGE_PREFIX)
            if language not in self.images or not words:
                raise BadInput(f'runtimes.{language} needs an image and a command, such as "docker://ruby:3 ruby".')
            self.runtimes[language] = words
        self.images["shell"] = self.images["python"]  # so that a shell example starts the same Python

    async def enclose(self, language: str, command: list[str], archive: bytes) -> Execution:
        container = f"copydesk-{uuid.uuid4().hex}"
        start = [self.engine, "run", "--name", container, *self._options(), self.images[language], *command]
        try:
            execution = await watch(start, archive, self.limits, environment=None)
        finally:  # ending the engine's client does not end the container
            await watch([self.engine, "rm", "--force", container], b"", Limits(), environment=None)
        if execution.exit_code == KILLED and not execution.cap:
            execution.cap = "memory"
        return execution

    async def cores(self) -> int:
        counted = await self.run("shell", ["nproc"], {})
        return int(counted.stdout)

    def _options(self) -> list[str]:
        limits = self.limits
        options = ["--rm", "--interactive", "--pull=never", "--network=none", "--read-only", "--entrypoint="]
        options += ["--user=65534:65534", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
        options += [f"--memory={limits.memory}", f"--memory-swap={limits.memory}", f"--pids-limit={limits.processes}"]
        options += [f"--tmpfs={FOLDER}:exec,mode=1777,size={limits.disk}", f"--workdir={FOLDER}"]
        options += [f"--env={name}={value}" for name, value in ENVIRONMENT.items()]
        for name in PROXIES:
            options += [f"--env={name}=", f"--env={name.upper()}="]
        return options
