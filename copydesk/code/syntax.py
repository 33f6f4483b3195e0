"""Whether an example parses, and so can be run. It takes a reader to tell a slip from a fragment or pseudo-code."""

import ast
import re
import warnings

from copydesk.code.examples import CodeExample
from copydesk.code.languages import GRAMMARS, nodes_in, text_of, tree_of

# `...` for what is left out, `<name>` for what the reader fills in, and a template's `{{ name }}`.
PLACEHOLDER = re.compile(r"(?<![\w\])])\.\.\.(?![\w\[({])|…|<[^\W\d][\w ./-]*>|\{\{ ?[\w.]+ ?\}\}")


def syntax_fault(example: CodeExample) -> str:
    """Why it does not parse. Empty if it does, or if there is no parser for its language."""
    if example.language not in GRAMMARS:
        return ""
    faults = (_fault_in(example.language, step) for step in example.steps or [example.program])
    return next(filter(None, faults), "")


def is_fragment(example: CodeExample) -> bool:
    """Whether code that parses is still not meant to be run as it stands."""
    if example.language == "go":
        return "package main" not in example.program or "func main(" not in example.program
    is_shell = example.language == "shell"
    return is_shell and bool(PLACEHOLDER.search(without_strings_and_comments("shell", example.program)))


def _fault_in(language: str, program: str) -> str:
    tree = tree_of(language, program)
    if language == "python":
        return _python_fault(program, tree.has_error)
    if not tree.has_error:
        return ""
    wrong = next((node for node in nodes_in(tree) if node.is_error or node.is_missing), tree)
    line = wrong.start_point.row + 1
    if wrong.is_missing:
        return f"`{wrong.type}` is missing on line {line}"
    near = text_of(wrong).strip().split("\n")[0][:40]
    return f"line {line}, near `{near}`"


def _python_fault(program: str, has_grammar_error: bool) -> str:
    """Python's own parser explains best, but knows no syntax newer than itself. So the grammar must agree."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(program)
    except SyntaxError as error:
        is_certain = isinstance(error, IndentationError) or error.msg.startswith("Missing parentheses")
        if has_grammar_error or is_certain:
            return f"{error.msg}, on line {error.lineno}"
    except (ValueError, RecursionError, MemoryError):
        return "Python cannot read it"
    return ""


def without_strings_and_comments(language: str, program: str) -> str:
    """In those, three dots are no blank to fill in, and a name is no call."""
    kinds = ("comment", "string", "raw_string", "template_string", "interpreted_string_literal", "heredoc_body")
    for node in nodes_in(tree_of(language, program), *kinds):
        program = program.replace(text_of(node), " ", 1)
    return program
