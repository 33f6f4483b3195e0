"""Source code and data files: all of the text, and where each definition starts."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate

from copydesk.domain.evidence import Heading
from copydesk.sources.formats.document import WHOLE_FILE, Document

LARGEST_PARSED = 500_000  # characters; a syntax tree takes a hundred times the memory of its text
LONGEST_LINE = 300
ABOVE_DEFINITION = ("#", "//", "/*", "*", "@", "--", "[", "template")  # its comment and its attributes
MODIFIERS = (
    r"(?:(?:export|default|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|abstract|sealed|async"
    r'|unsafe|const|extern(?: "C")?|override|open|data|local|inline|suspend|typedef) )*'
)
DEFINITIONS = [
    # One that opens with a keyword, in most languages. A Go method has its receiver before its name.
    re.compile(
        rf"\s{{0,4}}{MODIFIERS}(?:def|defp|defmodule|fn|fun|func|function\*?|sub|class|interface|trait|module|object)"
        r" (?:\([^()]*\) )?(?P<name>[\w.:$]+)(?! \w+ \w+ \w+ )"
    ),
    re.compile(rf"{MODIFIERS}(?:struct|enum|union|type|message|service) (?P<name>\w++)(?! [\w *]*[(;])"),
    re.compile(r"(?P<name>impl\b[^{]*)"),
    # JavaScript's `const name = (…) =>`
    re.compile(r"(?:export )?const (?P<name>[\w$]+)[^=]*= (?:async )?(?:function|\(.*=>|\w+ =>)"),
    # A method in Java or C#, and a function in C or a shell.
    re.compile(r"\s{1,4}(?:public|private|protected|internal) [^=(;]*?(?P<name>\w++)\([^;]*$"),
    re.compile(r"(?!(?:if|for|while|switch|return)\b)(?:\w[\w:<>,*& ]*[ *&])?(?P<name>[\w:~]++) ?\([^;'\"]*[{),]$"),
]


def read_data(text: str) -> Document:
    return Document(text, lines=WHOLE_FILE, is_code=True)


def read_code(text: str) -> Document:
    lines = text.split("\n")
    return _with_definitions(text, lines, _by_their_look(lines))


def read_python(text: str) -> Document:
    if len(text) > LARGEST_PARSED:
        return read_code(text)
    try:
        with warnings.catch_warnings(action="ignore"):  # about the author's escapes
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # such as code for another version of Python
        return read_code(text)
    return _with_definitions(text, text.split("\n"), _in_python(module.body, ""))


def _with_definitions(text: str, lines: list[str], definitions: Iterator[tuple[int, str]]) -> Document:
    """A definition is the index of its line, and its name."""
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    headings = []
    previous = -1
    for at, name in definitions:
        first = at
        while first - 1 > previous and lines[first - 1].lstrip().startswith(ABOVE_DEFINITION):
            first -= 1
        headings.append(Heading(starts[first], name))
        previous = at
    return Document(text, headings=headings, lines=WHOLE_FILE, is_code=True)


def _by_their_look(lines: list[str]) -> Iterator[tuple[int, str]]:
    for at, line in enumerate(lines):
        if not line.strip() or len(line) > LONGEST_LINE or line.startswith("     "):
            continue
        for pattern in DEFINITIONS:
            found = pattern.match(line.rstrip())
            if found:
                yield at, found["name"].strip(" :")
                break


def _in_python(body: list[ast.stmt], owner: str) -> Iterator[tuple[int, str]]:
    follows_definition = False
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            name = f"{owner}.{node.name}" if owner else node.name
            first = node.decorator_list[0] if node.decorator_list else node
            yield first.lineno - 1, name
            if isinstance(node, ast.ClassDef):
                yield from _in_python(node.body, name)
            follows_definition = True
        elif follows_definition:
            yield node.lineno - 1, owner
            follows_definition = False
