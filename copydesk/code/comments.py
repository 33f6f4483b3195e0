"""Finds the output that an example shows in its comments, such as `#> 3` or `// => [1, 2]`."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from copydesk.code.languages import GRAMMARS, nodes_in, text_of, tree_of

# After these, anything is output. After an arrow or "prints", only a value is, since a remark may follow them too.
OUTPUT_MARK = re.compile(r">(?= |$)| *(?:outputs?|prints|输出(?:结果)?) *[:：]", re.I)
VALUE_MARK = re.compile(r" *(?:=>|->|→|⇒|prints\b|logs\b|输出)", re.I)
VALUE = re.compile(r"""-?\d+(?:\.\d+)?|(["']).*\1|\[.*\]|\{.*\}|\(.*,.*\)|True|False|None|true|false|null|undefined""")
REMARK = re.compile(r"$|[,;，]| *[(（—]")
PRINTS = re.compile(r"(?:p?print|console\.log|fmt\.Print\w*)\(")
SHOW_VALUE = {"python": "print(repr(({})))", "javascript": "console.log({});"}


@dataclass(frozen=True)
class Comments:
    output: list[str]  # the lines that the comments say are printed
    program: str  # the program, changed so that it prints each bare expression whose value a comment gives
    is_in_order: bool = True  # whether the lines must be printed in the order of their comments


def read_comments(language: str, program: str) -> Comments:
    if language not in GRAMMARS:
        return Comments([], program)
    output: list[str] = []
    expressions: list[Node] = []
    is_in_order = language != "javascript"  # there, callbacks print later than the lines below them
    next_row = -1  # where the lines below a bare "Output:" go on
    for comment in nodes_in(tree_of(language, program), "comment"):
        words = re.sub(r"^(?:#|//)", "", text_of(comment))
        mark = OUTPUT_MARK.match(words)
        statement = _statement_before(comment)
        if comment.start_point.row == next_row and not statement:
            line = words.strip()
            next_row += 1
        elif mark:
            line = words[mark.end() :].strip()
            next_row = -1 if line or mark[0] == ">" else comment.start_point.row + 1
        else:
            line = _value_in(words, comment, statement)
        if not line:
            continue
        output.append(line)
        if statement and _is_bare_expression(statement) and language in SHOW_VALUE:
            expressions.append(statement)
        is_in_order = is_in_order and comment.parent is not None and comment.parent.parent is None
    return Comments(output, _printing(expressions, language, program), is_in_order)


def _statement_before(comment: Node) -> Node | None:
    """The statement that ends on the comment's line, or on the line above it."""
    before = comment.prev_named_sibling
    while before and before.type in ("block", "statement_list") and before.named_children:
        before = before.named_children[-1]
    if before and before.type != "comment" and comment.start_point.row - before.end_point.row <= 1:
        return before
    return None


def _value_in(words: str, comment: Node, statement: Node | None) -> str:
    """The value that a comment gives for the statement before it, or "" if the comment is only a remark."""
    if not statement:
        return ""
    printing = PRINTS.match(text_of(statement))
    mark = VALUE_MARK.match(words)
    if mark:
        words = words[mark.end() :].strip()
        value = VALUE.match(words)
        has_value = bool(printing) or _is_bare_expression(statement)
        return words if value and has_value and REMARK.match(words, value.end()) else ""
    if not printing or comment.start_point.row != statement.end_point.row:
        return ""
    prints_words = text_of(statement)[printing.end() :].lstrip("f").startswith(("'", '"', "`"))
    # Beside `console.log("start")`, a number counts the steps.
    return words.strip() if VALUE.fullmatch(words.strip()) and not prints_words else ""


def _is_bare_expression(statement: Node) -> bool:
    if statement.type != "expression_statement" or PRINTS.match(text_of(statement)):
        return False
    return "assignment" not in statement.named_children[0].type


def _printing(expressions: list[Node], language: str, program: str) -> str:
    code = program.encode()
    for expression in reversed(expressions):
        shown = SHOW_VALUE[language].format(text_of(expression).rstrip(";"))
        code = code[: expression.start_byte] + shown.encode() + code[expression.end_byte :]
    return code.decode()
