"""The words that a sentence shares with a passage."""

import re
from typing import NamedTuple

import rjieba
from bm25s.stopwords import STOPWORDS_EN_PLUS

from copydesk.domain.text import HAN, LATIN_WORD

WORD = re.compile(f"{HAN.pattern}+|{LATIN_WORD.pattern}")
STEM = 6  # letters: enough to tell words apart, and to match "allocator" with "allocating"
COMMON = {*STOPWORDS_EN_PLUS, "一个", "可以", "这个", "这些", "这种", "我们", "以及", "因此", "进行", "通过"}


class Word(NamedTuple):
    stem: str  # empty for a word too common to matter
    start: int
    end: int


def words_in(text: str) -> list[Word]:
    words = []
    for found in WORD.finditer(text):
        start = found.start()
        for word in rjieba.cut(found[0]) if HAN.match(found[0]) else [found[0]]:
            words.append(Word(_stem(word), start, start + len(word)))
            start += len(word)
    return words


def stems_in(text: str) -> set[str]:
    return {word.stem for word in words_in(text) if word.stem}


def _stem(word: str) -> str:
    word = word.lower()
    if word[0].isdigit():
        return word
    if len(word) == 1 or word in COMMON:
        return ""
    return word.removesuffix("s")[:STEM]
