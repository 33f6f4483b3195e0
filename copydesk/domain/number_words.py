"""Turns numbers that are written in English words into digits."""

import re
from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Numeral:
    """A number as far as it has been read."""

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
