"""A small model's list as prose. `read_draft` is in `copydesk.drafts`."""

import math
import re

from copydesk.domain.text import language_of
from copydesk.drafts.answers import read_draft

__all__ = ["as_paragraphs", "read_draft"]

NUMBERING = r" *\d\d?(?:[.)] +|、|\.(?=[^\d\s]))(?=\S)"


def as_paragraphs(text: str) -> str:
    """Numbered lines as prose, with any question or advice around them. A small model strays less in a list."""
    text = re.sub(r"</?(?:question|response|answer|voice)>|(?m:^<topic>.*)", "", text)
    if not re.search(rf"(?m)^{NUMBERING}", text):
        return text
    kept = re.findall(rf"(?m)^(?:{NUMBERING}|(?=You should|建议|.*[?？]\s*$))(.+)", text)
    lines = [re.sub(r"^(?:Question|Advice|问题)[:：] *", "", line.replace("**", "").strip()) for line in kept]
    size, gap = math.ceil(len(lines) / math.ceil(len(lines) / 5)), " " * (language_of(text) == "en")
    return "\n\n".join(gap.join(lines[at : at + size]) for at in range(0, len(lines), size))
