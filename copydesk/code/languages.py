"""The programming languages that are known without any setting, and their syntax trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import tree_sitter_bash
import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_python
from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser

GRAMMARS = {
    "python": tree_sitter_python,
    "shell": tree_sitter_bash,
    "javascript": tree_sitter_javascript,
    "go": tree_sitter_go,
}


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


def tree_of(language: str, code: str) -> Node:
    return _parser(language).parse(f"{code}\n".encode()).root_node


def nodes_in(tree: Node, *kinds: str) -> Iterator[Node]:
    """The nodes of a tree in reading order. With `kinds`, only the nodes of those kinds."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if not kinds or node.type in kinds:
            yield node
        waiting.extend(reversed(node.children))


def text_of(node: Node | None, field: str = "") -> str:
    if node and field:
        node = node.child_by_field_name(field)
    return node.text.decode() if node and node.text else ""


@cache
def _parser(language: str) -> Parser:
    return Parser(Grammar(GRAMMARS[language].language()))
