"""The words by which texts are searched and compared, in English and Chinese."""

import re
import unicodedata
from functools import lru_cache

import opencc
import rjieba
import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

from copydesk.domain.figures import figures_in
from copydesk.domain.text import HAN

STOPWORDS = {*STOPWORDS_EN_PLUS, *"的了是在和与或也就都而及等这那其被把对为以于中有个"}
STEMMER = Stemmer.Stemmer("english")
TO_SIMPLIFIED = opencc.OpenCC("t2s")
NUMBER_OR_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_\u3400-\u9fff]+")
CHINESE = re.compile(f"{HAN.pattern}+")


def terms_of(text: str) -> list[str]:
    """Returns the text's numbers and the stems of its words, without the commonest words."""
    text = unicodedata.normalize("NFC", text)  # a Mac may save ñ as n and a separate tilde
    words = NUMBER_OR_WORD.findall(text.lower())
    for run in _chinese_runs(text):
        words += rjieba.cut_for_search(run)
    return STEMMER.stemWords([word for word in words if word not in STOPWORDS])


def search_terms_of(text: str) -> list[str]:
    """Returns the terms and each Chinese character: the synonyms 提示词链 and 链式提示 share no word for "chain"."""
    characters = "".join(_chinese_runs(text))
    return terms_of(text) + [f"{character}·" for character in characters if character not in STOPWORDS]


@lru_cache(20_000)
def marks_of(text: str) -> frozenset[str]:
    """Returns the terms, and the value of each figure however it is spelled."""
    values = [figure.value for figure in figures_in(text, small_words=False)]
    return frozenset([*terms_of(text), *values])


def _chinese_runs(text: str) -> list[str]:
    """Returns each run of Chinese in simplified characters, so that both scripts match."""
    return [TO_SIMPLIFIED.convert(run) for run in CHINESE.findall(text)]
