"""Works out a judge's sums, since a model's own arithmetic proves nothing."""

import ast
import operator
import re
from collections.abc import Set
from decimal import ROUND_HALF_UP, Decimal

from copydesk.domain.figures import Figure

OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
AS_PYTHON = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "%": "", ",": "", "$": "", "`": ""})
CONVERSIONS = frozenset(map(Decimal, (1, 2, 7, 8, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600, 10**6, 10**9)))
LONGEST_EXPRESSION = 200
ROUGHEST_ROUNDING = Decimal("0.05")


def yields(expression: str, figure: Figure, given: Set[Decimal]) -> bool:
    """Whether the expression comes to the figure, using only numbers that are `given` and those that convert units."""
    expression = expression.translate(AS_PYTHON).strip()
    operands = [Decimal(number) for number in re.findall(r"\d+(?:\.\d+)?", expression)]
    is_a_count = set(operands) == {1}
    if not is_a_count and (given.isdisjoint(operands) or not set(operands) <= given | CONVERSIONS):
        return False
    try:
        result, wanted = abs(evaluate(expression)), Decimal(figure.value)
    except (ValueError, ArithmeticError):
        return False
    if len(operands) == 1:  # only a rounding: the same number with another unit or sign is no sum
        return result != wanted and figure.kind != "year" and _rounds_to(result, wanted)
    if figure.kind == "year":
        return result == wanted
    return _rounds_to(result, wanted) or (figure.unit == "%" and _rounds_to(100 * result, wanted))


def evaluate(expression: str) -> Decimal:
    """The value of numbers joined by + - * / and brackets. Anything else raises ValueError."""
    if len(expression) > LONGEST_EXPRESSION:
        raise ValueError("the expression is too long")
    try:
        return _value_of(ast.parse(expression, mode="eval").body)
    except SyntaxError as error:
        raise ValueError(f"{expression} is not arithmetic") from error


def _value_of(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Decimal(str(number))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value_of(operand)
        case ast.BinOp(left=left, op=operation, right=right) if type(operation) in OPERATIONS:
            return OPERATIONS[type(operation)](_value_of(left), _value_of(right))
    raise ValueError(f"{ast.unparse(node)} is not arithmetic")


def _rounds_to(result: Decimal, wanted: Decimal) -> bool:
    """9.7 may be told as 10, and 1,234 as 1,200; but 14 is not 10."""
    decimals = max(0, -int(wanted.as_tuple().exponent))
    if abs(result - wanted) <= Decimal("0.5").scaleb(-decimals):
        return True
    last_place = int(wanted.normalize().as_tuple().exponent)
    in_round_numbers = result.scaleb(-last_place).to_integral_value(ROUND_HALF_UP).scaleb(last_place)
    return in_round_numbers == wanted and abs(result - wanted) <= ROUGHEST_ROUNDING * result
