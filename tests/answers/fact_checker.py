"""The stand-in as a judge: `fact_checker` for a strong model's task, `judge` for a small one's."""

import re

from copydesk.domain.text import HAN, similarity, words_of
from tests.answers.text import tagged


def overlap(claim, text):
    words = {word for word in words_of(claim) if not HAN.match(word) or HAN.search(text)}
    return len(words & set(words_of(text))) / (len(words) or 1)


def fact_checker(task):
    evidence = re.findall(r"(?m)^\[(\d+)\] (.*)", tagged("evidence", task)[0])
    rulings = []
    for n, claim in re.findall(r"(?m)^(\d+)\. (.*)", tagged("sentences", task)[0]):
        best, text = max(
            evidence, key=lambda piece: overlap(claim, piece[1]) + similarity(claim, piece[1]), default=(0, "")
        )
        if "I think" in claim or "我认为" in claim or claim.endswith("?"):
            rulings.append({"n": int(n), "verdict": "not_a_claim"})
        elif text and (overlap(claim, text) > 0.7 or claim.startswith("The source says")):
            rulings.append({"n": int(n), "verdict": "supported", "evidence": [int(best)]})
        else:
            rulings.append({"n": int(n), "verdict": "unsupported", "fix": "no passage says this"})
    return {"rulings": rulings}


def judge(task):
    claim = re.search("Claim: (.*)", task)[1]
    return "Yes" if overlap(claim, tagged("evidence", task)[0]) > 0.7 else "No"
