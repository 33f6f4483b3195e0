"""Keeps in plain text what print shows by position or by shape."""

import unicodedata

RAISED = dict(
    zip("0123456789+-−–=()abcdefghijklmnoprstuvwxyzT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ", strict=True)
)
LOWERED = dict(zip("0123456789+-−–=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
SAME_ON_THE_LINE = {"st", "nd", "rd", "th", "TM"}

# Some fonts give the radical for the character that looks like it. Unicode folds only the Kangxi radicals.
RADICALS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}
RADICALS |= {0x2F3E: "户"}  # NFKC gives the old form, 戶
RADICALS |= {
    ord(radical): character
    for radical, character in zip(
        "⺟⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
        "母民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
        strict=True,
    )
}


def raised(text: str) -> str:
    """A superscript: 10⁶ must not become 106."""
    is_note_mark = text.lstrip().startswith("[")
    if is_note_mark or text.strip() in SAME_ON_THE_LINE:
        return text
    return _shifted(text, RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, LOWERED, "_")


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if not any(character.isalnum() or character in forms for character in core):
        return text  # such as † or ®
    is_word = sum(map(str.isalpha, core)) > 1
    if is_word or not set(core) <= forms.keys():
        return text.replace(core, f"{sign}({core})")
    return text.replace(core, "".join(forms[character] for character in core))


def without_radicals(text: str) -> str:
    """The same length as the text, so offsets hold."""
    return text.translate(RADICALS)
