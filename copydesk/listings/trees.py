"""Syntax trees. Making one runs nothing."""

from collections.abc import Iterator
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


def tree_of(language: str, code: str) -> Node:
    return _parser(language).parse(f"{code}\n".encode()).root_node


def nodes_in(tree: Node, *kinds: str) -> Iterator[Node]:
    """In reading order: all of them, or those of the given kinds."""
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
