"""The model strays less in a numbered list, so it is asked for one, and code makes prose of it."""

import math
import re

from copydesk.domain.text import language_of

NUMBERING = r" *\d\d?(?:[.)] +|、|\.(?=[^\d\s]))(?=\S)"
ITEM = re.compile(rf"^{NUMBERING}", re.M)
ITEM_ADVICE_OR_QUESTION = re.compile(rf"^(?:{NUMBERING}|(?=You should|建议|.*[?？]\s*$))(.+)", re.M)
ECHOED_TAG = re.compile(r"</?(?:question|response|answer|voice)>|^<topic>.*", re.M)
LABEL = re.compile(r"^(?:Question|Advice|问题)[:：] *")
LINES_A_PARAGRAPH = 5


def as_paragraphs(text: str) -> str:
    """Numbered lines as prose, with any question or advice around them."""
    text = ECHOED_TAG.sub("", text)
    if not ITEM.search(text):
        return text
    lines = [LABEL.sub("", line.replace("**", "").strip()) for line in ITEM_ADVICE_OR_QUESTION.findall(text)]
    paragraphs = math.ceil(len(lines) / LINES_A_PARAGRAPH)
    size = math.ceil(len(lines) / paragraphs)
    gap = " " if language_of(text) == "en" else ""
    return "\n\n".join(gap.join(lines[at : at + size]) for at in range(0, len(lines), size))
