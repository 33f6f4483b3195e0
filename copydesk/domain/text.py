"""Measures, cuts and escapes plain text, in English and Chinese."""

import hashlib
import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

import sentencex

Lang = Literal["en", "zh"]

HAN = re.compile(r"[\u3400-\u9fff]")
LATIN_WORD = re.compile(r"[^\W\u3400-\u9fff]+(?:['’.\-][^\W\u3400-\u9fff]+)*")
CONTROL = re.compile(
    r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe]"
)
CLOSERS = re.compile(r"(?:[*_”’」』）)]|\s*</\w+>)*")
DOTTED_NAME = re.compile(r"(?<=[A-Za-z\d_)])\.[A-Za-z_]")  # the library ends a sentence inside time.Timer
STOP_BEFORE_LATIN = re.compile(r"[。！？](?=[A-Za-z\d])")  # and misses these ends
CODE_SPAN = re.compile(r"`[^`]+`")  # and takes a backtick and a later apostrophe for a quotation
WINDOW = 3000  # characters
FULL_WIDTH = dict(zip(",.;:?!", "，。；：？！", strict=True))
HALF_WIDTH = re.compile(
    r"`[^`]*`"  # code, which stays
    rf"|(?<=[\u3400-\u9fff）”])([,.;:?!])(?: +|$|(?={HAN.pattern}))"  # a mark after Chinese
    rf"|([,;]) *(?={HAN.pattern})"  # one before Chinese
    r"|(\.)$"
)


TAGS = (
    "passages?|evidence|facts|notes|draft|outline|voice|sentences?|links|samples|keep|text|glossary|topic"
    "|dossier|handoff|requests|task|patch|post|findings|runs?|stumbles|actions|reports"
)
TAG_OR_CONTROL_TOKEN = rf"(?=\s*/?\s*(?:{TAGS})\s*>|task for=|patch\s|\|)"
OPENING = re.compile(f"<{TAG_OR_CONTROL_TOKEN}", re.I)
ESCAPED_OPENING = re.compile(f"‹{TAG_OR_CONTROL_TOKEN}", re.I)


def printable(text: str) -> str:
    """The text with Unix line ends, and nothing that a terminal would obey."""
    return CONTROL.sub("", re.sub(r"\r\n?", "\n", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def counted(number: int, noun: str) -> str:
    """The number with its noun, such as "1 source" or "1,200 sources"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def language_of(text: str) -> Lang:
    return "zh" if 2 * len(HAN.findall(text)) > len(LATIN_WORD.findall(text)) else "en"


@lru_cache(4096)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(re.findall(f"{HAN.pattern}|{LATIN_WORD.pattern}", text.lower()))


def length_of(text: str) -> int:
    """Words and 字, counted as word processors do: each Chinese character and each other word is one."""
    return len(HAN.findall(text)) + len(LATIN_WORD.findall(text))


def tokens_in(text: str) -> int:
    """An estimate of the text's tokens, for use before a provider has counted them."""
    han = len(HAN.findall(text))
    return round(0.7 * han + (len(text) - han) / 4)


def sentence_ranges(paragraph: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends, without the space around it."""
    ends = {end for end in _library_ends(paragraph) if not DOTTED_NAME.match(paragraph, max(end - 1, 0))}
    ends.update(stop.end() for stop in STOP_BEFORE_LATIN.finditer(paragraph))
    ends.add(len(paragraph))
    ranges = []
    start = 0
    for end in sorted(ends):
        closers = CLOSERS.match(paragraph, max(start, end))  # **Bold.** keeps its stars
        end = closers.end() if closers else end
        sentence = paragraph[start:end].strip()
        if sentence:
            begin = paragraph.index(sentence, start)
            ranges.append((begin, begin + len(sentence)))
        start = end
    return ranges


def _library_ends(paragraph: str) -> Iterator[int]:
    """The end of each sentence but the last. The library takes quadratic time, so it reads a window at a time."""
    text = CODE_SPAN.sub(lambda code: "X" * len(code[0]), paragraph.replace("\n", " "))
    start = 0
    while True:
        sentences = sentencex.get_sentence_boundaries("en", text[start : start + WINDOW])  # these cover 。！？ too
        ends = [start + found["start_index"] + len(found["text"].rstrip()) for found in sentences[:-1]]
        yield from ends
        if start + WINDOW >= len(text):
            return
        start = max([start + WINDOW // 10, *ends])


def similarity(one: str, other: str) -> float:
    """From 0 to 1: how much of two sentences is the same words in the same order."""
    words, others = words_of(one), words_of(other)
    shared = 2 * len(set(words) & set(others)) / (len(set(words)) + len(set(others)) or 1)
    if shared < 0.3:  # too unlike to be worth the slow comparison
        return shared
    return SequenceMatcher(None, words, others, autojunk=False).ratio()


def chinese_punctuation(text: str) -> str:
    """Full-width marks after Chinese characters, outside code."""
    if not HAN.search(text):
        return text

    def widened(found: re.Match[str]) -> str:
        return FULL_WIDTH[found[found.lastindex]] if found.lastindex else found[0]

    return HALF_WIDTH.sub(widened, text)


def slugify(text: str, limit: int = 48) -> str:
    """The text as a name for a file or URL. It ends on a whole word, unless the first is longer than `limit`."""
    slug = "-".join(re.findall(r"[^\W_]+", text.lower()))
    if len(slug) > limit and not HAN.match(slug, limit - 1):  # a Chinese text may end at any character
        slug = slug[: limit + 1].rpartition("-")[0] or slug
    return slug[:limit].strip("-") or "post"


def digest(*parts: object) -> str:
    """A short hash of the values, which is the same in every process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


def escaped(value: object) -> str:
    """The value as text that cannot open or close one of the tags in a prompt."""
    return OPENING.sub("‹", str(value))


def unescaped(answer: str) -> str:
    """Undoes `escaped`. A model copies code as it saw it, so `<text>` in SVG or `<|--` in Mermaid must be put back."""
    return ESCAPED_OPENING.sub("<", answer)


def fenced(language: str, text: str) -> str:
    """The text in a Markdown fence that nothing in it can close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
