"""Facts in a source's own words, for a model that would bend them by restating."""

import re

from copydesk.domain.evidence import Fact, Receipt
from copydesk.domain.figures import figures_in
from copydesk.domain.text import length_of
from copydesk.sources.library import Library

LEANS_BACK = re.compile(
    r"(it|its|they|their|this|these|that|those|such|however|instead|thus|so|also|for example)\b"
    r"|.* (these|those) (?!that|wh)|它|这|其|因此|但|例如|比如|然后|换句话说",
    re.I,
)
ABOUT_THE_PAGE = re.compile(
    r"\b([Tt]his (document|guide|page|section|table)|[Ss]ee|below|above|I|[Ww]e|[Oo]ur)\b|https?:"
    r"|本[文节指]|如下|[上下][图面]|图片|我们"
)


def extracts(passage: Receipt, library: Library, topic: str, length: float) -> list[Fact]:
    """The passage's most telling sentences, about `length` long in all, in their own order."""
    runs: list[list[Receipt]] = []  # a sentence stays with the one that it leans on
    for sentence in filter(_can_be_retold, library.sentences(passage)):
        if runs and LEANS_BACK.match(sentence.prose) and sentence.start - runs[-1][-1].end < 10:
            runs[-1].append(sentence)
        else:
            runs.append([sentence])
    texts = {run[0]: " ".join(sentence.prose for sentence in run).removeprefix("- ") for run in runs}

    def worth(first: Receipt) -> float:
        opens_paragraph = bool(re.search(r"(\A|\n\s*\n)\s*\Z", passage.quote[: first.start - passage.start]))
        has_figure, dangles = bool(figures_in(texts[first], small_words=False)), bool(LEANS_BACK.match(texts[first]))
        return opens_paragraph + has_figure - dangles + library.coverage(topic, texts[first]) / 2

    chosen: list[Receipt] = []
    for first in sorted(texts, key=worth, reverse=True):
        if not chosen or length_of(texts[first]) / 2 <= length:
            chosen.append(first)
            length -= length_of(texts[first])
    return [Fact(text=text, receipts=[passage]) for first, text in texts.items() if first in chosen]


def _can_be_retold(sentence: Receipt) -> bool:
    text = sentence.prose
    return length_of(text) > 3 and bool(re.search(r"[.!。！][\"”)）]?$", text)) and not ABOUT_THE_PAGE.search(text)
