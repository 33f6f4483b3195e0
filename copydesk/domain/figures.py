"""What code can compare between a sentence and its evidence: figures, units, dates, versions and names."""

import calendar
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from text_to_num import alpha2digit

from copydesk.domain.text import language_of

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
    "bits": "bits?",
    "bytes": "bytes?|字节",
    "KB": "ki?b|kilobytes?",
    "MB": "mi?b|megabytes?",
    "GB": "gi?b|gigabytes?",
    "TB": "ti?b|terabytes?",
}
SCALES = {"k": 10**3, "thousand": 10**3, "万": 10**4, "million": 10**6, "亿": 10**8, "billion": 10**9}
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
ADDRESS = re.compile(r"https?://[!-~]+")
LIST_NUMBER = re.compile(r"(?:^|(?<=[:;(。]) ?)\d[)、]")
STATISTICS = {"median": r"\bmedian\b|中位数", "average": r"\baverage\b|\b(the|a|\w+ic) mean\b|平均"}
NAME = re.compile(r"[A-Za-z][A-Za-z\d_]*[A-Za-z\d]")


class Figure(NamedTuple):
    value: str
    unit: str = ""

    def __str__(self) -> str:
        if self.unit == "month":
            return calendar.month_name[int(self.value)]
        return f"{self.value}{' ' * (len(self.unit) > 1)}{self.unit}"

    @property
    def kind(self) -> str:
        """Only figures of one kind can stand in each other's place."""
        return self.unit or ("year" if re.fullmatch(r"(1[5-9]|20)\d\d", self.value) else "number")

    def is_given_by(self, other: "Figure") -> bool:
        if "month" in (self.unit, other.unit) or (self.unit and other.unit):
            return self == other
        is_release_of = "." in self.value and other.value.startswith(self.value + ".")  # 3.13.5 is 3.13
        return self.value == other.value or is_release_of


def figures_in(text: str, small_words: bool = True) -> set[Figure]:
    """Every figure, however it is spelled. Without `small_words`, "one" and 两个 are prose, not figures."""
    text = LIST_NUMBER.sub(" ", ADDRESS.sub(" ", unicodedata.normalize("NFKC", text)))
    text = HAN_FIGURE.sub(lambda match: _han_to_digits(match, match[1], match[2], match[3], small_words), text)
    months = {MONTHS[a or b] for a, b in NAMED_MONTH.findall(text)}
    if small_words:  # in evidence, a month needs no date beside it
        months |= {MONTHS[name] for name in re.findall(rf"\w ({_MONTH})\b", text)}
    months |= {int(a or b) for a, b in NUMBERED_MONTH.findall(text)}
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", NUMBERED_MONTH.sub(" ", text))
    text = re.sub(r"(?<=\d) (?=thousand|million|billion)", "", text)
    text = re.sub(r"(?<=\d)[MB](?![A-Za-z])", lambda letter: LETTERS[letter[0]], text)
    if small_words:  # in evidence, any numeral may be the figure that a sentence needs
        text = re.sub(rf"(?<![\d ])({HAN_NUMBER})", lambda m: _han_to_digits(m, None, m[1], None, True), text)
    if not small_words:
        text = re.sub(
            r"(?i)(?<![\w-])(one|two|first|second|third)\b(?! (percent|hundred|thousand|[mb]illion))", "", text
        )
    found = {Figure(str(month), "month") for month in months if 1 <= month <= 12}
    for value, scale, unit in FIGURE.findall(alpha2digit(text, "en", threshold=0)):
        if scale and value.count(".") < 2:
            value = f"{Decimal(value) * SCALES[scale.strip().lower()]:f}"
        unit = next((name for name, spelled in UNITS.items() if re.fullmatch(spelled, unit, re.I)), "")
        found.add(Figure(re.sub(r"^0+(?=\d)|\.0+$|(?<=^0\.\d)0$", "", value), unit))
    return found


def _han_to_digits(match: re.Match[str], percent: str | None, plain: str, tenths: str | None, small_words: bool) -> str:
    import cn2an  # slow to load, and English never needs it

    with suppress(ValueError, KeyError):  # 点 and 万 are ordinary words too
        value = Decimal(str(cn2an.cn2an(percent or plain, "smart")))
        if percent or tenths:
            return f" {(value * (10 if tenths else 1)).normalize():f}%"
        if small_words or value > 2:
            return f" {value.normalize():f}"
    return match[0]


def missing_figures(sentence: str, evidence: str) -> list[Figure]:
    given = figures_in(evidence)
    return sorted(f for f in figures_in(sentence, small_words=False) if not any(map(f.is_given_by, given)))


def statistics_in(text: str) -> set[str]:
    """Models call a median an average, and then judge the two to be the same."""
    return {name for name, spelled in STATISTICS.items() if re.search(spelled, text, re.I)}


def names_in(sentence: str) -> list[str]:
    """Words that their capitals or underscores show to be names."""
    sentence = ADDRESS.sub(" ", sentence)
    chinese = language_of(sentence) == "zh"
    return [
        word[0]
        for word in NAME.finditer(sentence)
        if word[0] not in MONTHS
        and (
            re.search(r".[A-Z_]", word[0])
            or (word[0][0].isupper() and (chinese or re.search(r"[\w,] $", sentence[: word.start()])))
        )
    ]


def missing_names(sentence: str, source: str) -> list[str]:
    """Names that the source never uses, in any inflection. An acronym may be spelled out there."""

    def is_used(name: str) -> bool:
        stem = re.sub(r"s$|(?<=[a-z]{3}a)n$", "", name) if len(name) < 7 else name[:-2]
        spelled_out = r"[a-z]+[\s-]+".join(stem) if stem.isupper() else stem
        return bool(re.search(rf"(?<![a-z])(?:{stem}|{spelled_out})", source, re.I))

    return [name for name in dict.fromkeys(names_in(sentence)) if not is_used(name)]
