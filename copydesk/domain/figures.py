"""What code can compare between a sentence and its evidence: figures, units, dates, versions and names."""

import calendar
import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from copydesk.domain.text import language_of

# Numbers in English words
UNDER_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {
    **dict(zip(UNDER_TWENTY.split(), range(20), strict=True)),
    **dict(zip(TENS.split(), range(20, 100, 10), strict=True)),
    **{"nought": 0, "fourty": 40, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9},
}
ORDINALS = {
    **{re.sub("y$", "ie", word) + "th": value for word, value in CARDINALS.items() if value > 3},
    **{"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12},
}
OPENINGS = (*CARDINALS, *ORDINALS, "and", "point")
WORD = re.compile(r"[^\W_](?:[^\W_]|['-])*")

# Units, scales and dates: each standard spelling, and the pattern of its other spellings
UNITS = {
    "%": "%|percent|per cent|个百分点",
    "x": "x|×|times|-?fold|倍",
    "ns": "ns|nanoseconds?|纳秒",
    "μs": "[μu]s|microseconds?|微秒",
    "ms": "ms|milliseconds?|毫秒",
    "seconds": "s|secs?|seconds?|秒",
    "minutes": "mins?|minutes?|分钟",
    "hours": "h|hours?|个?小时",
    "days": "days?|天",
    "weeks": "weeks?|周",
    "months": "months?|个月",
    "years": "years?|年",
    "bits": "bits?",
    "bytes": "bytes?|字节",
    "KB": "ki?b|kilobytes?",
    "MB": "mi?b|megabytes?",
    "GB": "gi?b|gigabytes?",
    "TB": "ti?b|terabytes?",
    "PB": "pi?b|petabytes?",
    **{unit: unit for unit in ("kbps", "Mbps", "Gbps", "Hz", "kHz", "MHz", "GHz", "°C", "°F")},
}
SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES |= {"万亿": 10**12, "千万": 10**7, "百万": 10**6, "万": 10**4, "亿": 10**8}
LETTERS = {"M": "million", "B": "billion"}
MONTHS = {name: n for names in (calendar.month_abbr, calendar.month_name) for n, name in enumerate(names) if name}
_MONTH = "|".join(MONTHS)
NAMED_MONTH = re.compile(rf"(?:(?<=\d[ -])|(?<=[Ii]n ))({_MONTH})\b|\b({_MONTH})(?=\.?[ -]\d)")
NUMBERED_MONTH = re.compile(r"(?<=\d{4})[-/](\d\d?)[-/](?=\d)|(\d\d?) ?月")
HAN_NUMBER = "[零〇一二两三四五六七八九十百千万亿点]+"
HAN_FIGURE = re.compile(
    rf"百分之({HAN_NUMBER}|\d+)|(?<![第\d数几上十])({HAN_NUMBER})(?=(成(?![不为员本功]))|[倍年月日天个种次名项条位秒])"
)
FIGURE = re.compile(
    rf"(?<![a-uw-z\d_])(\d+(?:\.\d+)*)(?:(k|[ ]?(?:{'|'.join(list(SCALES)[1:])}))(?![a-z]))?"
    rf"(?:[ -]?({'|'.join(UNITS.values())})(?![a-z]))?",
    re.I,
)
HAN_NUMERAL = re.compile(rf"(?<![\d ]){HAN_NUMBER}")
ANY_MONTH = re.compile(rf"\w ({_MONTH})\b")
SMALL_WORD = re.compile(r"(?i)(?<![\w-])(ones?|two|first|second|third)\b(?! (percent|hundred|thousand|[mb]illion))")
IDLE_ZEROS = re.compile(r"^0+(?=\d)|\.0+$|(?<=^0\.\d)0$")
RAISED_OR_LOWERED = re.compile("(?<=[0-9.])[⁻⁰¹²³⁴-⁹₀-₉]+")
YEAR = re.compile(r"(1[5-9]|20)\d\d")
ADDRESS = re.compile(r"https?://[!-~]+")
LIST_NUMBER = re.compile(r"(?:^|(?<=[:;(。]) ?)\d[)、]")
STATISTICS = {"median": r"\bmedian\b|中位数", "average": r"\baverage\b|\b(the|a|\w+ic) mean\b|平均"}
NAME = re.compile(r"[A-Za-z][A-Za-z\d_]*[A-Za-z\d]")


class Figure(NamedTuple):
    """A number and its unit, each in one standard spelling."""

    value: str
    unit: str = ""

    def __str__(self) -> str:
        if self.unit == "month":
            return calendar.month_name[int(self.value)]
        if len(self.unit) > 1:
            return f"{self.value} {self.unit}"
        return self.value + self.unit

    @property
    def kind(self) -> str:
        """Its unit, "year" or "number". Only figures of one kind can stand in each other's place."""
        if self.unit:
            return self.unit
        return "year" if YEAR.fullmatch(self.value) else "number"

    def is_given_by(self, other: "Figure") -> bool:
        """Whether evidence that states `other` also states this figure."""
        if "month" in (self.unit, other.unit) or (self.unit and other.unit):
            return self == other
        is_release_of = "." in self.value and other.value.startswith(self.value + ".")  # 3.13.5 is 3.13
        return self.value == other.value or is_release_of


def figures_in(text: str, small_words: bool = True) -> set[Figure]:
    """Every figure, however it is spelled. Without `small_words`, "one" and 两个 are prose, not figures."""
    return set(_figures_in(text, small_words))


def missing_figures(sentence: str, evidence: str) -> list[Figure]:
    """The figures of `sentence` that `evidence` does not give."""
    given = figures_in(evidence)
    claimed = figures_in(sentence, small_words=False)
    return sorted(figure for figure in claimed if not any(map(figure.is_given_by, given)))


def statistics_in(text: str) -> set[str]:
    """Which of "median" and "average" the text uses. Models tend to take the two for the same."""
    return {name for name, spelled in STATISTICS.items() if re.search(spelled, text, re.I)}


def names_in(sentence: str) -> list[str]:
    """Words that their capitals or underscores show to be names."""
    sentence = ADDRESS.sub(" ", sentence)
    is_chinese = language_of(sentence) == "zh"
    names = []
    for found in NAME.finditer(sentence):
        word, before = found[0], sentence[max(0, found.start() - 3) : found.start()]
        is_mid_sentence = is_chinese or re.search(r"[\w,] $", before)
        is_capitalised = word[0].isupper() and is_mid_sentence
        if word not in MONTHS and (is_capitalised or re.search(r".[A-Z_]", word)):
            names.append(word)
    return names


def missing_names(sentence: str, source: str) -> list[str]:
    """Names that the source never uses, in any inflection. An acronym may be spelled out there."""
    return [name for name in dict.fromkeys(names_in(sentence)) if not _is_used(name, source)]


def with_digits(text: str) -> str:
    """The text with 21 for "twenty-one", and 105th for "one hundred and fifth"."""
    words = [word for word in WORD.finditer(text) if word[0].lower().startswith(OPENINGS)]
    pieces, done, at = [], 0, 0
    while at < len(words):
        numeral, last = _longest_numeral(words, at, text)
        if numeral:
            pieces += [text[done : words[at].start()], str(numeral)]
            done = words[last].end()
        at = last + 1
    return "".join(pieces) + text[done:]


@lru_cache(64)  # many sentences are held against the same evidence
def _figures_in(text: str, small_words: bool) -> frozenset[Figure]:
    text = RAISED_OR_LOWERED.sub(r"^\g<0>", text)  # or 10⁶ would become 106
    text = unicodedata.normalize("NFKC", text)
    text = LIST_NUMBER.sub(" ", ADDRESS.sub(" ", text))
    text = HAN_FIGURE.sub(lambda found: _han_figure_in_digits(found, small_words), text)
    figures = _months_in(text, anywhere=small_words)

    text = _with_plain_scales(NUMBERED_MONTH.sub(" ", text))
    # In evidence, any numeral may be the figure that a sentence needs.
    text = HAN_NUMERAL.sub(_han_numeral_in_digits, text) if small_words else SMALL_WORD.sub("", text)
    for value, scale, unit in FIGURE.findall(with_digits(text)):
        figures.add(_figure(value, scale, unit))
    return frozenset(figures)


def _figure(value: str, scale: str, spelled_unit: str) -> Figure:
    if scale and value.count(".") < 2:
        value = f"{Decimal(value) * SCALES[scale.strip().lower()]:f}"
    value = IDLE_ZEROS.sub("", value)
    if spelled_unit == "年" and len(value) == 4:  # a date, not a length of time
        return Figure(value)
    if spelled_unit and spelled_unit != "x" and value.count(".") == 1:  # 2.50 s is 2.5 s, though 3.10 is not 3.1
        value = value.rstrip("0").removesuffix(".")
    return Figure(value, _unit_spelled(spelled_unit))


@lru_cache(256)
def _unit_spelled(spelling: str) -> str:
    for unit, spellings in UNITS.items():
        if re.fullmatch(spellings, spelling, re.I):
            return unit
    return ""


def _months_in(text: str, anywhere: bool) -> set[Figure]:
    """Unless `anywhere`, a month's name counts only beside a date or after "in"."""
    months = {MONTHS[after or before] for after, before in NAMED_MONTH.findall(text)}
    months |= {int(in_date or in_chinese) for in_date, in_chinese in NUMBERED_MONTH.findall(text)}
    if anywhere:
        months |= {MONTHS[name] for name in ANY_MONTH.findall(text)}
    return {Figure(str(month), "month") for month in months if 1 <= month <= 12}


def _with_plain_scales(text: str) -> str:
    """15,000 becomes 15000, .5 becomes 0.5, and both "7 billion" and 7B become 7billion."""
    text = re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", text)
    text = re.sub(r"(?<=[ (])\.(?=\d)", "0.", text)
    text = re.sub(r"(?<=\d) (?=thousand|million|billion)", "", text)
    return re.sub(r"(?<=\d)[MB](?![A-Za-z])", lambda letter: LETTERS[letter[0]], text)


def _han_figure_in_digits(found: re.Match[str], small_words: bool) -> str:
    percent, count, in_tenths = found.groups()
    value = _han_value(percent or count)
    if value is None:
        return found[0]
    if in_tenths:
        return f" {(value * 10).normalize():f}%"
    if percent:
        return f" {value:f}%"
    return f" {value:f}" if small_words or value > 2 else found[0]


def _han_numeral_in_digits(found: re.Match[str]) -> str:
    value = _han_value(found[0])
    return found[0] if value is None else f" {value:f}"


def _han_value(numeral: str) -> Decimal | None:
    import cn2an  # slow to load, and English never needs it

    try:
        return Decimal(str(cn2an.cn2an(numeral, "smart"))).normalize()
    except (ValueError, KeyError):  # 点 and 万 are ordinary words too
        return None


@dataclass(frozen=True)
class Numeral:
    """A number in English words, as far as it has been read."""

    value: int = 0
    decimals: str | None = None  # once "point" has been read
    is_ordinal: bool = False

    def __str__(self) -> str:
        if self.decimals:
            return f"{self.value}.{self.decimals}"
        return f"{self.value}th" if self.is_ordinal else str(self.value)

    def followed_by(self, word: str) -> "Numeral | None":
        """The longer number, or None if the word cannot go on from here."""
        if self.is_ordinal:
            return None
        if word == "point" and self.decimals is None:
            return replace(self, decimals="")
        if word == "and" and self.decimals is None and self.value >= 10:
            return self
        value = _value_of(word)
        if value is None:
            return None
        if self.decimals is not None:
            return replace(self, decimals=f"{self.decimals}{value}") if value < 10 else None
        total = _extended(self.value, value)
        if total is None:
            return None
        return Numeral(total, is_ordinal=word.removesuffix("s") in ORDINALS)


def _longest_numeral(words: list[re.Match[str]], first: int, text: str) -> tuple[Numeral | None, int]:
    """The number that starts at the word `first`, if any does, and the word at which it ends."""
    best, last = None, first
    numeral = None
    for at in range(first, len(words)):
        if at > first and text[words[at - 1].end() : words[at].start()].strip():
            break
        word = words[at][0].lower()
        numeral = _read(word, numeral)
        if numeral is None:
            break
        if word not in ("and", "point"):
            best, last = numeral, at
    return best, last


def _read(word: str, numeral: Numeral | None) -> Numeral | None:
    """Goes on from `numeral`, or starts one. A word with hyphens counts only if all its parts do."""
    for part in word.split("-"):
        value = _value_of(part)
        if numeral:
            numeral = numeral.followed_by(part)
        elif value is not None:
            numeral = Numeral(value, is_ordinal=part.removesuffix("s") in ORDINALS)
        if numeral is None:
            return None
    return numeral


def _value_of(word: str) -> int | None:
    singular = word if word == "seconds" else word.removesuffix("s")
    return CARDINALS.get(singular, ORDINALS.get(singular))


def _extended(total: int, value: int) -> int | None:
    """A scale multiplies the smaller number before it. Any other word fills places that are still empty."""
    if value >= 100:
        smaller = total % (1000 * value if value > 100 else 1000)
        if smaller == 0 or smaller >= min(value, 1000):
            return None
        return total - smaller + smaller * value
    places = 10 if value < 10 else 100
    is_ten = total % 100 == 10
    if value == 0 or total % places or is_ten:
        return None
    return total + value


def _is_used(name: str, source: str) -> bool:
    """Whether `source` has the name's stem or, for an acronym, words with those initials."""
    stem = re.sub(r"s$|(?<=[a-z]{3}a)n$", "", name) if len(name) < 7 else name[:-2]
    spelled_out = r"[a-z]+[\s-]+".join(stem) if stem.isupper() else stem
    return bool(re.search(rf"(?<![a-z])(?:{stem}|{spelled_out})", source, re.I))
