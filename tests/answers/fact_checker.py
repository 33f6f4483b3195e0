"""The stand-in as a judge: `fact_checker` for a strong model's task, `judge` for a small one's."""

import re

from copydesk.checking.accounting import figures_not_in
from copydesk.domain.text import HAN, similarity, words_of
from tests.answers.text import tagged


def overlap(claim, text):
    words = {word for word in words_of(claim) if not HAN.match(word) or HAN.search(text)}
    return len(words & set(words_of(text))) / (len(words) or 1)


def claims_in(task):
    """The sentences to rule on, by number."""
    found = re.findall(r"(?m)^\[s(\d+)\] (.*?)(?: \((?:cites|a row under): .*)?$", tagged("draft", task)[0])
    return dict(found)


def evidence_in(task):
    return dict(re.findall(r"(?m)^\[e(\d+)\] (.*)", tagged("evidence", task)[0]))


def fact_checker(task):
    evidence = evidence_in(task)
    titles = " ".join(re.findall(r"(?m)^(?:From|§) .*", task))
    return "\n".join(f"s{number} | {ruling(claim, evidence, titles)}" for number, claim in claims_in(task).items())


def ruling(claim, evidence, titles):
    if "I think" in claim or "我认为" in claim or claim.endswith(("?", "？")):
        return "| no claim | opinion"
    if not evidence:
        return "| unsupported | no passage says this"
    best = max(evidence, key=lambda number: overlap(claim, evidence[number]) + similarity(claim, evidence[number]))
    if overlap(claim, evidence[best]) <= 0.7 and not claim.startswith("The source says"):
        return "| unsupported | no passage says this"
    lacking = figures_not_in(f"{titles}\n{evidence[best]}", claim)
    if lacking:
        return f"e{best} | contradicted | the source does not have {lacking[0]}, but says: {evidence[best][:80]}"
    return f"e{best} | stated"


def judge(task):
    claim = re.search("Claim: (.*)", task)[1]
    return "Yes" if overlap(claim, tagged("evidence", task)[0]) > 0.7 else "No"
