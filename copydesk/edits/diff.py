"""What changed between two versions of a text, sentence by sentence."""

import difflib
import re

from copydesk.citations.rendering import FLAG
from copydesk.domain.post import ACCEPT_MARK
from copydesk.domain.text import sentence_ranges

NOTE_OR_MARK = re.compile(r"^\[\^\d+\]: .*|\[\^\d+\]", re.M)
AFTER_A_SENTENCE = re.compile(f"((?: ?(?:{FLAG}|{ACCEPT_MARK}))+)")


def diff_of(before: str, now: str) -> str:
    """A unified diff of the sentences. Citations are left out, since they are numbered afresh after every change."""
    lines = difflib.unified_diff(_sentences(before), _sentences(now), "before", "now", n=0, lineterm="")
    return "\n".join("@" if line.startswith("@@") else line for line in lines).replace("\n@\n", "\n\n") or "No change."


def _sentences(markdown: str) -> list[str]:
    sentences: list[str] = []
    for line in NOTE_OR_MARK.sub("", markdown).split("\n"):
        for piece in AFTER_A_SENTENCE.split(line):
            if sentences and AFTER_A_SENTENCE.fullmatch(piece):
                sentences[-1] += piece
            else:
                sentences += [piece[start:end] for start, end in sentence_ranges(piece)]
    return sentences
