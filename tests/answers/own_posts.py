"""The stand-in as it arranges an adopted post, or brings a post up to date."""

import re

from copydesk.domain.text import sentence_ranges, similarity
from tests.answers.text import filler, lang_of, tagged

FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


def arranger(task):
    """It goes by words: a verb, a section's number, and a heading in quotation marks."""
    said, draft = tagged("requests", task)[-1].lower(), tagged("draft", task)[-1]
    quoted = re.findall(r'["“](.+?)["”]', tagged("requests", task)[-1])
    heading = quoted[-1] if quoted else filler(lang_of(task), 6, said).rstrip(".。")
    numbers = re.findall(r"(?m)\{section ([1-9]\d*)\}$", draft)
    named = [number for number in re.findall(r"\d+", said) if number in numbers][-1:] or numbers[-1:]
    others = [{"start": number} for number in numbers if number not in named]
    sections = [{"start": number} for number in numbers]
    if "remove" in said:
        return {"sections": others, "remove": named}
    if "merge" in said:
        return {"sections": others}
    if "add" in said:
        return {"sections": [*sections, {"heading": heading, "point": said}]}
    if "rename" in said and "section" in said:
        return {"sections": [entry if entry in others else entry | {"heading": heading} for entry in sections]}
    return {"title": heading, "sections": sections}


def updater(task):
    edits = []
    for number, body in re.findall(r"(?ms)^Sentence (\d+): (.*?)(?=^Sentence \d+: |\Z)", task):
        sentence, *evidence = tagged("sentence", body) + tagged("evidence", body)
        edits.append({"n": int(number), "text": updated(sentence, *evidence)})
    return {"edits": edits}


def updated(sentence, was, now=""):
    """Swaps the figures that changed, or else says what the source says. With nothing there, it cuts."""
    old, new = FIGURE.findall(was), FIGURE.findall(now)
    swaps = dict(zip([f for f in old if f not in new], [f for f in new if f not in old], strict=False))
    swapped = FIGURE.sub(lambda figure: swaps.get(figure[0], figure[0]), sentence)
    if swapped != sentence:
        return swapped
    said = [now[start:end] for start, end in sentence_ranges(now)]
    return max(said, key=lambda other: similarity(other, sentence), default="")
