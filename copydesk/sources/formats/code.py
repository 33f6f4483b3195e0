"""Reads source code and data files whole, and finds where each definition starts and ends."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from copydesk.domain.evidence import Heading
from copydesk.sources.formats.document import WHOLE_FILE, Document

LARGEST_PARSED = 500_000  # characters; a syntax tree takes a hundred times the memory of its text
LONGEST_LINE = 300
ABOVE_DEFINITION = ("#", "//", "/*", "*", "@", "--", "[", "template")  # its comment and its attributes
DIRECTIVE = re.compile(r"#(?:!|include|import|define|undef|pragma|if|el[is]|endif)")
MODIFIERS = (
    r"(?:(?:export|default|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|abstract|sealed|async"
    r'|unsafe|const|extern(?: "C")?|override|open|data|local|inline|suspend|typedef|partial|mutating|case) )*'
)
NO_STATEMENT = r"(?!(?:if|else|for|foreach|while|switch|match|catch|return|new|throw|await|typedef|using|go|defer)\b)"
NAME = r"(?P<name>[\w.:$?!]++)"
# Each of these is matched against a line without its indent.
TYPES = [
    re.compile(rf"(?:(?:const|let|var) )?{NAME} = class\b"),
    re.compile(rf"{MODIFIERS}(?:class|interface|trait|module|defmodule|object|record|protocol|extension) {NAME}"),
    re.compile(
        rf"{MODIFIERS}(?:struct|enum(?: class)?|union|type|message|service) {NAME}"
        r"(?! [\w *]*[(;,]|[ \w]*=[^=]*,$)"
    ),
    re.compile(r"(?:unsafe )?impl\b(?:<[^{]*?>)? (?:[^{]* for )?(?P<name>[\w:]+)"),
]
FUNCTIONS = [
    # One that opens with a keyword, in most languages. A Go method has its receiver before its name.
    re.compile(
        rf"{MODIFIERS}(?:def|defp|fn|fun|func|function\*?|sub) (?:\((?:\w+ )?\*?(?P<receiver>\w+)[^()]*\) )?{NAME}"
        r"(?! \w+ \w+ \w+ )"
    ),
    # A function that is given a name: JavaScript's `const name = (…) =>`, and R's `name <- function`.
    re.compile(
        rf"(?:export )?(?:(?:const|let|var) )?{NAME}(?:: [^=]+)? (?:=|<-) "
        r"(?:async )?(?:function\b|\(.*\).* =>|\w+ =>)"
    ),
    # A method in Java or C#.
    re.compile(
        r"(?:public|private|protected|internal) [^=(;]*?(?P<name>\w++)"
        r"(?:<[^()]*>)?\((?:[^;]*$|.*\) *(?:\{|=>))"
    ),
]
# A function in C or a shell, or a method without a keyword. Inside a function, such a line would be a call.
SIGNATURE = re.compile(
    rf"{NO_STATEMENT}(?:\w[\w:<>,*&\[\] ]*[ *&])?(?P<name>[\w:~$#-]++|\[[a-z_][\w.]*\])(?:<[^()]*>)? ?"
    r"\((?:[^;'\"]*[{),]$|$|[^()]*\)[^;(){}=]*\{)"
)
# Comments and strings that can span lines. Those of one line are matched too, so that their signs open nothing.
COMMENT_OR_STRING = re.compile(
    r'(?s:""".*?(?:"""|\Z)|(?<!\S)/\*.*?(?:\*/|\Z))|(?<!\S)(?://|# ).*|"(?:\\.|[^"\\\n])*+"'
    r"|`[^`\n]*+`|(?<=[=(,\s])`[^`]*+`"
)
CLOSING = re.compile(r"(?:[})\]]|end\b)")
ONLY_CLOSING = re.compile(r"(?:[})\];,\s]|end)*")
# A line that belongs to a definition although it is not indented: more of its signature, a label or a directive.
CONTINUATION = re.compile(r"[{):>]|\}.*[{(]$|where\b|rescue\b|ensure\b|[\w ]+:$|#(?!\w+ ?\(.*\{)|//")


@dataclass
class Definition:
    name: str  # with the names of those around it, as in Log.append
    first: int  # the index of a line
    last: int
    indent: int = 0
    is_type: bool = False


def read_data(text: str) -> Document:
    return Document(text, lines=WHOLE_FILE, is_code=True)


def read_code(text: str) -> Document:
    return read_data(text)._replace(headings=_headings(text, _guessed_definitions(text)))


def read_python(text: str) -> Document:
    if len(text) > LARGEST_PARSED:
        return read_code(text)
    try:
        with warnings.catch_warnings(action="ignore"):  # about the author's escapes
            module = ast.parse(text)
        definitions = list(_python_definitions(module, ""))
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # such as code for another version of Python
        return read_code(text)
    return read_data(text)._replace(headings=_headings(text, definitions))


def _headings(text: str, definitions: list[Definition]) -> list[Heading]:
    """Starts a heading wherever the innermost definition changes. Code outside every definition gets an empty title."""
    lines = text.split("\n")
    owners: list[Definition | None] = [None] * len(lines)
    for definition in definitions:  # outer ones come first
        first, outer = definition.first, owners[definition.first]
        top = outer.first + 1 if outer else 0
        while first > top and owners[first - 1] is outer and _introduces(lines[first - 1].lstrip()):
            first -= 1
        owners[first : definition.last + 1] = [definition] * (definition.last + 1 - first)

    headings = []
    current = None
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    for start, line, owner in zip(starts, lines, owners, strict=False):
        if owner is not current and not ONLY_CLOSING.fullmatch(line):
            headings.append(Heading(start, owner.name if owner else ""))
            current = owner
    return headings


def _introduces(line: str) -> bool:
    return line.startswith(ABOVE_DEFINITION) and not DIRECTIVE.match(line)


def _python_definitions(parent: ast.AST, owner: str) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            name = _qualified(owner, node.name)
            first = node.decorator_list[0] if node.decorator_list else node
            yield Definition(name, first.lineno - 1, (node.end_lineno or node.lineno) - 1)
            yield from _python_definitions(node, name)
        elif not isinstance(node, ast.expr):  # an `if` or a `try` may hold definitions
            yield from _python_definitions(node, owner)


def _guessed_definitions(text: str) -> list[Definition]:
    """Knows a definition by the look of its first line, and its end by the indents, in any language."""
    definitions = []
    unfinished: list[Definition] = []
    for at, whole_line in enumerate(COMMENT_OR_STRING.sub(_emptied, text).split("\n")):
        line = whole_line.strip()
        if not line:
            continue
        indent = len(whole_line) - len(whole_line.lstrip())
        while unfinished and indent <= unfinished[-1].indent and not CONTINUATION.match(line):
            ended = unfinished.pop()
            if indent == ended.indent and CLOSING.match(line):
                ended.last = at
        for definition in unfinished:
            if indent > definition.indent or not line.startswith(("#", "//")):  # a comment may be about what follows
                definition.last = at
        found = _definition_on(line, at, indent, unfinished[-1] if unfinished else None)
        if found:
            definitions.append(found)
            unfinished.append(found)
    return definitions


def _definition_on(line: str, at: int, indent: int, outer: Definition | None) -> Definition | None:
    if len(line) > LONGEST_LINE:
        return None
    patterns = [*TYPES, *FUNCTIONS]
    if outer.is_type if outer else indent == 0:
        patterns.append(SIGNATURE)
    for pattern in patterns:
        found = pattern.match(line)
        if found:
            owner = found.groupdict().get("receiver") or (outer.name if outer else "")
            name = found["name"].removeprefix("self.").strip(":")
            return Definition(_qualified(owner, name), at, at, indent, is_type=pattern in TYPES)
    return None


def _emptied(comment_or_string: re.Match[str]) -> str:
    """Keeps only the first of its lines, since the others are not code, and may have any indent."""
    first_line, *others = comment_or_string[0].split("\n")
    if not others:
        return first_line
    if first_line.startswith("/*"):
        return "//" + "\n" * len(others)
    return first_line + "\n" * len(others) + " " * LONGEST_LINE + '"'  # its end is inside whatever holds its start


def _qualified(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner else name
