"""Whether an example is a whole program, a fragment of one, or broken."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from copydesk.code.examples import CodeExample
from copydesk.code.languages import GRAMMARS, nodes_in, text_of, tree_of

# `...` for what is left out, `<name>` for what the reader fills in, and a template's `{{ name }}`.
PLACEHOLDER = re.compile(r"(?<![\w\])])\.\.\.(?![\w\[({])|…|<[^\W\d][\w ./-]*>|\{\{ ?[\w.]+ ?\}\}")
NOTEBOOK_LINE = re.compile(r"^\s*(?:[%!]\w|In \[\d+\]:|>>> )", re.M)
NAMES_THE_ERROR = re.compile(r"SyntaxError|IndentationError|syntax error")
SETTING = re.compile(r"(?:export )?\w+ ?=|#")
TOKEN = re.compile(r"\w+|[!-~]")
KEYWORDS = ["class", "const", "else", "except", "func", "function", "import", "lambda", "package", "return", "while"]
MOST_TOKENS_REPAIRED = 80
NODE_PROMPT = "> "
# What may stand before and after a fragment, to make it whole.
SURROUNDINGS = {
    "python": [("", "\n        pass"), ("", "\ndef f(): pass"), ("", ": pass"), ("f(", "\n)"), ("{", "\n}")]
    + [("if x: pass\n", ""), ("try: pass\n", ""), ("", "\nfinally: pass")],
    "javascript": [("x = {", "\n}"), ("class X {", "\n}"), ("switch (x) {", "\n}"), ("x", ""), ("", " {}")],
    "go": [("func f() {\n", "\n}"), ("type T struct {\n", "\n}"), ("type T interface {\n", "\n}")]
    + [("func f() { switch {\n", "\n}}"), ("var x = T{\n", "\n}")],
    "shell": [],
}


@dataclass(frozen=True)
class Reading:
    fault: str = ""  # why it does not parse
    is_fragment: bool = False


def read_syntax(example: CodeExample) -> Reading:
    language, program = example.language, example.program
    if language not in GRAMMARS:
        return Reading()
    faults = [_fault_in(language, step) for step in example.steps or [program]]
    fault = next(filter(None, faults), "")
    if not fault:
        return Reading(is_fragment=_is_incomplete(language, program))
    if _is_sketch(language, program) or _fits_somewhere(language, program):
        return Reading(is_fragment=True)
    is_meant = example.is_meant_to_fail or NAMES_THE_ERROR.search(example.remarks + example.shown)
    return Reading(fault) if _is_slip(language, program, fault) and not is_meant else Reading(is_fragment=True)


def _is_slip(language: str, program: str, fault: str) -> bool:
    """Whether code that does not parse was meant to. One small repair mends a slip, and none mends pseudo-code."""
    if language == "shell":  # assignments alone are a file of settings, which has a syntax of its own
        return not all(SETTING.match(line) for line in program.split("\n") if line.strip())
    if fault.startswith(("Missing parentheses", "unexpected indent", "unindent", "expected an")):
        return True
    signs = _without_words(language, program)
    if any(signs.count(opener) != signs.count(closer) for opener, closer in ("()", "[]", "{}")):
        return True
    line = re.search(r"line (\d+)", fault)
    return any(not _fault_in(language, repaired) for repaired in _repairs(program, int(line[1]) if line else 1))


def _repairs(program: str, line: int) -> Iterator[str]:
    """The program with one sign added or removed, or one keyword respelled, on the given line or next to it."""
    lines = program.split("\n")
    start = len("\n".join(lines[: max(line - 2, 0)]))
    end = len("\n".join(lines[: line + 1]))
    for token in list(TOKEN.finditer(program, start, end))[:MOST_TOKENS_REPAIRED]:
        before, after = program[: token.start()], program[token.end() :]
        is_word = token[0][0].isalnum()
        replacements = get_close_matches(token[0], KEYWORDS, cutoff=0.75) if is_word else ["", token[0] * 2]
        if not (is_word and re.match(r" +\w", after)):  # a comma would turn any two words into code
            replacements += [token[0] + sign for sign in ":,;\"'"]
        for replacement in replacements:
            yield before + replacement + after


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


def _is_sketch(language: str, program: str) -> bool:
    """Whether the program has marks that were never meant to parse."""
    if language == "python" and NOTEBOOK_LINE.search(program):
        return True
    if language == "javascript" and program.startswith(NODE_PROMPT):
        return True
    return bool(PLACEHOLDER.search(_without_words(language, program)))


def _without_words(language: str, program: str) -> str:
    """The program without its strings and comments, where three dots are only three dots."""
    kinds = ("comment", "string", "raw_string", "template_string", "interpreted_string_literal", "heredoc_body")
    for node in nodes_in(tree_of(language, program), *kinds):
        program = program.replace(text_of(node), " ", 1)
    return program


def _fits_somewhere(language: str, program: str) -> bool:
    return any(not _fault_in(language, before + program + after) for before, after in SURROUNDINGS[language])


def _is_incomplete(language: str, program: str) -> bool:
    """Whether code that parses is still not meant to be run as it stands."""
    if language == "go":
        return "package main" not in program or "func main(" not in program
    if language == "shell":
        return _is_sketch(language, program)
    return False
