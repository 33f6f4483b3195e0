"""Takes a sentence's line breaks out for a model, and puts them back, so that a patch to one word is one word."""

import re
from difflib import SequenceMatcher

GAP = re.compile(r"(\s*\n[\s>]*|\s+)")  # between two words, with the marks of a quotation's next line


def unwrapped(text: str) -> str:
    return GAP.sub(" ", text)


def wrapped_like(old: str, new: str) -> str:
    """`new`, where each word that `old` has too keeps the gap before it."""
    pieces = GAP.split(old)
    old_words, old_gaps = pieces[::2], ["", *pieces[1::2]]
    words = new.split()
    gaps = [" "] * len(words)
    for _, start, end, new_start, new_end in SequenceMatcher(None, old_words, words).get_opcodes():
        for at, new_at in zip(range(start, end), range(new_start, new_end), strict=False):
            gaps[new_at] = old_gaps[at] or " "
    return "".join(gap + word for gap, word in zip(["", *gaps[1:]], words, strict=False))
