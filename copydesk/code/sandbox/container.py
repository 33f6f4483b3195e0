"""The sandbox on Windows, and wherever the system's own does not work: a container for each program."""

import shutil
import uuid

from copydesk.code.languages import RUNNABLE, SHELL
from copydesk.code.sandbox.base import HOME, Execution, Job, Limits, Sandbox, watch
from copydesk.code.sandbox.programs import Runtimes, commands_in
from copydesk.domain.errors import BadInput

ENGINES = ("docker", "podman")
IMAGE_PREFIX = "docker://"
# Engines pass these on from the author's settings, and they can hold a password.
PROXIES = ["http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"]
LEFT = "/left.tar"
KILLED = 137


class Container(Sandbox):
    def __init__(self, runtimes: Runtimes, limits: Limits, engine: str = "docker") -> None:
        super().__init__(limits)
        self.name = engine
        image = SHELL.image.removesuffix("-slim")
        self.advice = f"Install Docker or Podman, start it, and fetch an image with `{engine} pull {image}`."
        self.engine = shutil.which(engine) or self.refuse("Neither Docker nor Podman is installed")
        self.images = {language.name: language.image for language in RUNNABLE}
        self.runtimes = {language.name: language.command.split() for language in RUNNABLE}
        self.named = commands_in(runtimes)
        for language, words in self.named.items():
            if words[0].startswith(IMAGE_PREFIX):
                self.images[language] = words[0].removeprefix(IMAGE_PREFIX)
                words = words[1:]
            if language not in self.images or not words:
                raise BadInput(f'runtimes.{language} needs an image and a command, such as "docker://ruby:3 ruby".')
            self.runtimes[language] = words
        self.images["shell"] = self.images["python"]  # so that a shell example starts the same Python

    async def try_out(self) -> None:
        """Takes the full image instead of the slim one where it has been pulled, since it has git and a compiler."""
        for language, image in self.images.items():
            full = image.removesuffix("-slim")
            if full != image and language not in self.named and language != "shell":
                found = await self._engine("image", "inspect", "--format={{.Id}}", full)
                self.images[language] = full if found.succeeded else image
        self.images["shell"] = self.images["python"]
        await super().try_out()

    async def enclose(self, job: Job) -> Execution:
        container = f"copydesk-{uuid.uuid4().hex}"
        start = [self.engine, "run", "--name", container, *self._options(job), self.images[job.language]]
        try:
            execution = await watch([*start, *job.entry(LEFT)], job.archive, self.limits, environment=None)
        finally:  # ending the engine's client does not end the container
            await self._engine("rm", "--force", container)
        if execution.exit_code == KILLED and not execution.cap:
            execution.cap = "memory"
        return execution

    async def _engine(self, *arguments: str) -> Execution:
        return await watch([self.engine, *arguments], b"", Limits(), environment=None)

    def _options(self, job: Job) -> list[str]:
        limits = self.limits
        options = ["--rm", "--interactive", "--pull=never", "--network=none", "--read-only", "--entrypoint="]
        options += ["--user=65534:65534", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
        options += [f"--memory={limits.memory}", f"--memory-swap={limits.memory}", f"--pids-limit={limits.processes}"]
        options += [f"--ulimit=fsize={limits.disk}", f"--workdir={HOME}", f"--volume={job.left}:{LEFT}"]
        for folder in (HOME, f"{HOME}/work"):  # the engine would make `work` root's, as the parent of a volume
            options.append(f"--tmpfs={folder}:exec,mode=1777,size={limits.disk}")
        options += [f"--volume={path}:{HOME}/{name}:ro" for name, path in job.setup.mounts.items()]
        options += [f"--env={name}={value}" for name, value in job.setup.environment(HOME).items()]
        for name in PROXIES:
            options += [f"--env={name}=", f"--env={name.upper()}="]
        return options
