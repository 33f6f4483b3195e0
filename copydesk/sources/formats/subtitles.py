"""Reads SubRip and WebVTT subtitles as running text without times."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from copydesk.domain.text import HAN, one_line
from copydesk.sources.formats.document import Document

TIMES = re.compile(r"\s*((?:\d{1,4}:){1,2}\d\d)[.,]\d+\s*-->\s*((?:\d{1,4}:){1,2}\d\d)")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]+)>")
STYLING = re.compile(  # and no other tag: a speaker may well say Vec<u8>
    r"</?(?:[biusc]|ruby|rt)(?:\.[^<>\s]*)?>|</?(?:font|v|lang)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.I
)
PAUSE = 3  # seconds of silence that start a new paragraph
LONGEST_PARAGRAPH = 600  # characters, after which the end of a sentence does


class Caption(NamedTuple):
    line: int
    text: str
    follows_pause: bool


def read_subtitles(text: str) -> Document:
    parts: list[str] = []
    lines = []
    length = paragraph_start = 0
    speaker = said = ""
    for caption in _captions(text):
        words = one_line(html.unescape(STYLING.sub("", caption.text)))
        voice = VOICE.search(caption.text)
        is_new_speaker = voice and one_line(voice[1]) != speaker
        is_repeat = words == said and not (caption.follows_pause or is_new_speaker)  # rolling captions show each twice
        if not words or is_repeat:
            continue
        is_long = length - paragraph_start > LONGEST_PARAGRAPH and said.endswith(tuple(".?!。？！"))
        joint = "" if not said or (HAN.match(said[-1]) and HAN.match(words)) else " "
        if said and (is_new_speaker or is_long or caption.follows_pause):
            joint, paragraph_start = "\n\n", length
        label = ""
        if voice and is_new_speaker:
            speaker = one_line(voice[1])
            label = f"{speaker}: "
        lines.append((length + len(joint), caption.line))
        parts.append(joint + label + words)
        length += len(parts[-1])
        said = words
    return Document("".join(parts), lines=lines)


def _captions(text: str) -> Iterator[Caption]:
    """Each line of each cue. A cue's number, a note and a style sheet stand outside the cues."""
    is_in_cue = follows_pause = False
    ended = 0
    lines = text.split("\n")
    for number, (line, following) in enumerate(pairwise([*lines, ""]), 1):
        times = TIMES.match(line)
        if times:
            is_in_cue, follows_pause = True, _seconds(times[1]) - ended >= PAUSE
            ended = _seconds(times[2])
        elif not line or (line.strip().isdecimal() and TIMES.match(following)):
            is_in_cue = False
        elif is_in_cue:
            yield Caption(number, line, follows_pause)
            follows_pause = False


def _seconds(time: str) -> int:
    seconds = 0
    for part in time.split(":"):
        seconds = 60 * seconds + int(part)
    return seconds
