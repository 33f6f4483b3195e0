"""Takes out the phrases that mark prose as a machine's."""

import re
from functools import partial

CODE_OR_QUOTED = r"(?P<kept>(`+).+?\2|\"[^\"]*\"|“[^”]*”)"


def without_stock_phrases(text: str, phrases: dict[str, str]) -> str:
    for phrase, plain in phrases.items():
        if phrase == plain or phrase.lower() not in text.lower():
            continue
        stock = re.escape(phrase)
        if phrase.isascii():
            stock = rf"(?<![A-Za-z]){stock}(?![A-Za-z])"
        pattern = rf"{CODE_OR_QUOTED}|{stock}(?P<space> ?)(?P<next>[A-Za-z]*)"
        text = re.sub(pattern, partial(_replaced, plain), text, flags=re.I)
    return text


def _replaced(plain: str, found: re.Match[str]) -> str:
    if found["kept"]:
        return found[0]
    words = plain + found["space"] + found["next"] if plain else found["next"]
    opens_sentence = found[0][0].isupper()
    if opens_sentence and words.islower():
        return words[:1].upper() + words[1:]
    return words
