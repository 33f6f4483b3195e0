"""The languages that are known without any setting."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    name: str
    suffix: str
    aliases: tuple[str, ...] = ()  # what else a fence may call it
    command: str = ""  # runs a file
    version_flag: str = "--version"
    image: str = ""  # has the runtime, where the sandbox is a container


PYTHON = Language("python", "py", ("py", "python3", "py3", "pycon"), "python", "-VV", "docker.io/library/python:3-slim")
SHELL = Language("shell", "sh", ("sh", "bash", "console", "shell-session"), "bash", image=PYTHON.image)
JAVASCRIPT = Language("javascript", "js", ("js", "node", "mjs", "cjs"), "node", image="docker.io/library/node:lts-slim")
GO = Language("go", "go", ("golang",), "go run", "version", "docker.io/library/golang:1")
RUNNABLE = [PYTHON, SHELL, JAVASCRIPT, GO]
NAMES = [language.name for language in RUNNABLE]


def language_named(tag: str) -> Language:
    """The language that a fence or a setting calls `tag`."""
    tag = tag.lower()
    for language in RUNNABLE:
        if tag == language.name or tag in language.aliases:
            return language
    return Language(tag, suffix=tag)
