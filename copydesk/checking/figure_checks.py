"""Code's checks of a claim's figures: finding them in the evidence, and verifying the judge's sums and quotes."""

import ast
import operator
import re
from collections.abc import Iterable, Set
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation

from copydesk.domain.figures import Figure, figures_in, missing_figures
from copydesk.domain.text import one_line

OPERATIONS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: lambda number, bits: number * 2**bits,
}
AS_PYTHON = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", "%": "", ",": "", "$": "", "`": ""})
CONVERSIONS = frozenset(map(Decimal, (1, 2, 7, 8, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600, 10**6, 10**9)))
LONGEST_EXPRESSION = 200
LARGEST_RESULT = Decimal("1e60")
ROUGHEST_ROUNDING = Decimal("0.05")

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
NEGATIVE = re.compile(r"(?:(?<=[\s(|=:~$€£\u3400-\u9fff])|^)(?<!\d )(?:[-−–]|minus |负)[$€£]?(\d+(?:[.,]\d+)*)")
CONTINENTAL = re.compile(r"(?<![\d.,])(\d{1,3}(?:[. ]\d{3})+|\d+),(\d{1,2})(?![\d.,]\d|\d)")  # 1.234,5
ROUGH_AMOUNT = re.compile(r"(?i)\b(tens|hundreds|thousands|[mb]illions)\b")
SUBSCRIPT = re.compile(r"(?<=[\w)\]])\[-?\d+\]", re.ASCII)  # items[0]


def figures_not_in(evidence: str, sentence: str) -> list[Figure]:
    """The sentence's figures that code cannot find in the evidence, or finds with the other sign."""
    sentence = SUBSCRIPT.sub(" ", ROUGH_AMOUNT.sub(" ", sentence))  # no source spells these; the judge weighs them
    claimed = figures_in(sentence, small_words=False)
    if not claimed:
        return []
    evidence += "\n" + _in_english_notation(evidence)
    given = figures_in(evidence)
    lacking = [figure for figure in missing_figures(sentence, evidence) if not _is_implied(figure, given)]
    flipped = _flipped_values(sentence, evidence)
    lacking += sorted(figure for figure in claimed if figure.value in flipped)
    return list(dict.fromkeys(lacking))


def rivals_of(figure: Figure, evidence: str, sentence: str) -> list[str]:
    """What the evidence has in the figure's place."""
    if figure.value in _flipped_values(sentence, evidence):
        sign = "−" if figure.value in _negative_values(evidence) else "+"
        return [f"{sign}{figure}"]
    return [str(other) for other in missing_figures(evidence, sentence) if other.kind == figure.kind]


def is_worked_out(figure: Figure, sums: list[str], inputs: str) -> bool:
    """Whether one of the sums comes to the figure, from numbers that stand in `inputs`."""
    given = set()
    for other in figures_in(inputs + "\n" + _in_english_notation(inputs)):
        with suppress(InvalidOperation):  # a version, such as 3.13.5
            given.add(Decimal(other.value))
    sides = [side for equation in sums for side in re.split("[=≈]", equation)]
    return any(yields(side, figure, given) for side in sides)


def is_spelled_as(figure: Figure, words: str, evidence: str, sentence: str) -> bool:
    """Whether the words stand in the evidence, and can be the figure in another spelling."""
    if not words.strip() or one_line(words).lower() not in one_line(evidence).lower():
        return False
    return _can_spell(words, figure, has_rivals=bool(rivals_of(figure, evidence, sentence)))


def is_among(figure: Figure, names: Iterable[str]) -> bool:
    """Whether the judge means this figure by one of the names, which may leave out its unit."""
    for name in names:
        is_its_month = figure.unit == "month" and str(figure) in name
        if is_its_month or figure.value in {named.value for named in figures_in(name)}:
            return True
    return False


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
    if result > LARGEST_RESULT:
        return False
    if len(operands) == 1:  # only a rounding: the same number with another unit or sign is no sum
        return result != wanted and figure.kind != "year" and _rounds_to(result, wanted)
    if figure.kind == "year":
        return result == wanted
    return _rounds_to(result, wanted) or (figure.unit == "%" and _rounds_to(100 * result, wanted))


def evaluate(expression: str) -> Decimal:
    """The value of numbers joined by + - * / // ** << and brackets. Anything else raises ValueError."""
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


def _can_spell(words: str, figure: Figure, has_rivals: bool) -> bool:
    read = figures_in(words)
    if figure.unit == "month" and any(map(str.isalpha, words)):  # "13 SEP", "13. März"
        return not any(other.unit == "month" and other != figure for other in figures_in(words.title()))
    if not read:  # "a fortnight", "vierzehn": the judge knows, unless a plain figure stands in its place
        return not has_rivals or figure.kind == "number"
    if any(other.value == figure.value and other.unit not in ("", figure.unit) for other in read):
        return not figure.unit
    ours = figure.value.replace(".", "").lstrip("0")
    for number in NUMBER.findall(words):
        theirs = re.sub(r"\D", "", number).lstrip("0")
        is_short_year = figure.kind == "year" and theirs.zfill(2) == ours[2:]  # 2018–19
        is_scaled = ours.endswith("000") and theirs.rstrip("0") == ours.rstrip("0")  # 1.5m
        is_same = figure.value in (number.lstrip("0"), number.replace(",", "."), _without_thousands(number))
        if is_same or is_short_year or is_scaled:
            return True
    return figure.value in {other.value for other in read}


def _without_thousands(number: str) -> str:
    return re.sub(r"[.,](?=\d{3}(?!\d))", "", number)


def _is_implied(figure: Figure, given: set[Figure]) -> bool:
    """1994 is in the 1990s, and v3.0.0 is v3.0."""
    is_decade = figure.unit == "seconds" and Figure(figure.value).kind == "year" and figure.value.endswith("0")
    if is_decade:
        return any(other.kind == "year" and other.value[:3] == figure.value[:3] for other in given)
    same_unit = [other for other in given if other.unit == figure.unit]
    return _without_trailing_zeros(figure.value) in {_without_trailing_zeros(other.value) for other in same_unit}


def _without_trailing_zeros(value: str) -> str:
    while value.endswith(".0"):
        value = value.removesuffix(".0")
    return value


def _in_english_notation(text: str) -> str:
    numbers = [f"{re.sub('[. ]', '', whole)}.{fraction}" for whole, fraction in CONTINENTAL.findall(text)]
    return " ; ".join(numbers)


def _flipped_values(sentence: str, evidence: str) -> set[str]:
    """The values that are negative in one text and never in the other."""
    ours, theirs = _negative_values(sentence), _negative_values(evidence)
    if not ours and not theirs:
        return set()
    positive = {figure.value for figure in figures_in(NEGATIVE.sub(" ", evidence))}
    return ((theirs - positive) - ours) | ((ours - theirs) & positive)


def _negative_values(text: str) -> set[str]:
    return {figure.value for figure in figures_in(" ; ".join(NEGATIVE.findall(text)))}
