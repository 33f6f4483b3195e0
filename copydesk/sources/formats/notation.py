"""Writes superscripts, subscripts and formulas as plain text on one line, such as s = n²/8."""

import re
from typing import Any

RAISED = dict(
    zip("0123456789+-−–=()abcdefghijklmnoprstuvwxyzT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ", strict=True)
)
LOWERED = dict(zip("0123456789+-−–=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
SAME_ON_THE_LINE = {"st", "nd", "rd", "th", "TM"}

UNREAD = "[a formula that could not be read]"
RELATION = re.compile(r" ?([=<>≤≥≠≈≡∈→∝]) ?")
INVISIBLE = re.compile("[\u2061-\u2064]")  # "times" and "apply", which MathML spells out
ONE_TERM = re.compile(r"(?:[\d.]+|[^\W\d])[⁰¹²³⁴-₟ᵃ-ᶿʰ-ʸˡ-ˣ]*|\([^()]*\)")
MATHML_ROWS = {"math", "mrow", "mstyle", "mpadded", "mtd", "mi", "mn", "mo", "mtext", "ms"}
WORD_ROWS = {"oMath", "r", "t", "e", "num", "den", "sub", "sup", "deg", "fName", "lim", "box", "borderBox", "ins"}
UNPRINTED = {"mphantom", "none", "annotation", "annotation-xml", "del"}


class UnknownNotation(Exception):
    pass


def raised(text: str) -> str:
    """Writes a superscript, so that 10⁶ does not become 106."""
    is_note_mark = text.lstrip().startswith("[")
    if is_note_mark or text.strip() in SAME_ON_THE_LINE:
        return text
    return _shifted(text, RAISED, "^")


def lowered(text: str) -> str:
    """Writes a subscript, as in H₂O."""
    return _shifted(text, LOWERED, "_")


def formula(element: Any) -> str:
    """Writes MathML or a Word formula on one line, or else as its TeX, or else says that it is unread."""
    try:
        text = _typed(element)
    except (UnknownNotation, RecursionError):
        tex = element.get("alttext") or element.xpath("string(.//*[contains(@encoding, 'tex')])")
        return f"${tex.strip()}$" if tex else UNREAD
    return " ".join(RELATION.sub(r" \1 ", INVISIBLE.sub("", text)).split())


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if not any(character.isalnum() or character in forms for character in core):
        return text  # such as † or ®
    is_word = sum(map(str.isalpha, core)) > 1
    if is_word or not set(core) <= forms.keys():
        return text.replace(core, f"{sign}({core})")
    return text.replace(core, "".join(forms[character] for character in core))


def _typed(element: Any) -> str:
    name = _name(element)
    if name in UNPRINTED or name.endswith("Pr"):  # Word keeps an element's properties in a child
        return ""
    parts = [_typed(child) for child in element if not _name(child).endswith("Pr")]
    if name in MATHML_ROWS or name in WORD_ROWS:
        return (element.text or "").strip("\n" if name in ("t", "mtext") else None) + "".join(parts)
    match name, parts:
        case "semantics", [shown, *_]:
            return shown
        case "mspace", _:
            return " "
        case "mfrac" | "f", [above, below] if not _has_no_bar(element):
            return f"{_term(above)}/{_term(below)}" if _stands_alone(element) else f"({_term(above)}/{_term(below)})"
        case "msup" | "sSup", [base, power]:
            return _base(base) + raised(power)
        case "msub" | "sSub" | "munder" | "limLow", [base, index]:
            return base + lowered(index)
        case "msubsup" | "sSubSup" | "munderover", [base, index, power]:
            return _base(base) + lowered(index) + raised(power)
        case "msqrt", _:
            return f"√{_term(''.join(parts))}"
        case ("mroot", [radicand, degree]) | ("rad", [degree, radicand]):
            return f"{raised(degree)}√{_term(radicand)}"
        case "mfenced", _:
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
        case "d", _:
            inside = _setting(element, "sepChr", "|").join(parts)
            return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")
        case "nary", [start, end, body]:
            return f"{_setting(element, 'chr', '∫')}{lowered(start)}{raised(end)} {body}"
        case "func", [function, argument]:
            return f"{function} {_term(argument)}"
        case "mtr" | "mr", _:
            return ", ".join(parts)
        case "mtable" | "m" | "eqArr", _:
            return "; ".join(parts)
    raise UnknownNotation


def _name(element: Any) -> str:
    """Returns the element's tag without its namespace or prefix."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _term(text: str) -> str:
    return text if ONE_TERM.fullmatch(text) else f"({text})"


def _base(text: str) -> str:
    return text if text.isalpha() or len(text) == 1 else _term(text)


def _stands_alone(fraction: Any) -> bool:
    """Whether no factor stands beside a fraction: ½x is not 1/2x."""
    before, after = fraction.getprevious(), fraction.getnext()
    last = "".join(before.itertext()).strip()[-1:] if before is not None else ""
    first = "".join(after.itertext()).strip()[:1] if after is not None else ""
    return not (last.isalnum() or first.isalnum() or first == "(")


def _has_no_bar(fraction: Any) -> bool:
    """Whether a fraction is drawn without its bar, as "n choose k" is."""
    return fraction.get("linethickness") in ("0", "0em", "0pt", "0px") or _setting(fraction, "type", "") == "noBar"


def _setting(element: Any, name: str, default: str) -> str:
    values = element.xpath("*[1]/*[local-name() = $name]/@*", name=name)
    return values[0] if values else default
