"""The stand-in as a judge: `fact_checker` for a strong model's task, `judge` for a small one's."""

import re

from copydesk.checking.figure_checks import figures_not_in
from copydesk.domain.text import HAN, one_line, similarity, words_of
from copydesk.sources.terms import TO_SIMPLIFIED
from tests.answers.text import tagged

EXCERPT = r"(?m)^\[e(\d+)\] (.*(?:\n     .*)*)"


def overlap(claim, text):
    claim, text = TO_SIMPLIFIED.convert(claim), TO_SIMPLIFIED.convert(text)
    words = {word for word in words_of(claim) if not HAN.match(word) or HAN.search(text)}
    return len(words & set(words_of(text))) / (len(words) or 1)


def claims_in(task):
    """The sentences to rule on, by number."""
    found = re.findall(r"(?m)^\[s(\d+)\] (.*?)(?: \((?:cites|a row under): .*)?$", tagged("draft", task)[0])
    return dict(found)


def evidence_in(task):
    return dict(re.findall(EXCERPT, tagged("evidence", task)[0]))


def evidence_cited_by(number, task):
    line = re.search(rf"(?m)^\[s{number}\] .*", task)[0]
    cited = tuple(re.findall(r"\(cites: (“.*?”)\)", line))
    by_source = re.split(r"(?m)^From ", tagged("evidence", task)[0])
    return dict(re.findall(EXCERPT, "".join(text for text in by_source if text.startswith(cited))))


def fact_checker(task):
    titles = " ".join(re.findall(r"(?m)^(?:From|§) .*", task))
    lines = []
    for number, claim in claims_in(task).items():
        from_its_own = ruling(claim, evidence_cited_by(number, task), titles)
        from_any = ruling(claim, evidence_in(task), titles)
        lines.append(f"s{number} | {from_its_own if from_its_own.endswith('stated') else from_any}")
    return "\n".join(lines)


def ruling(claim, evidence, titles):
    if "I think" in claim or "我认为" in claim or claim.endswith(("?", "？")):
        return "| opinion"
    if not evidence:
        return "| unsupported | no passage says this"
    best = max(evidence, key=lambda number: overlap(claim, evidence[number]) + similarity(claim, evidence[number]))
    if overlap(claim, evidence[best]) <= 0.7 and not claim.startswith("The source says"):
        return "| unsupported | no passage says this"
    lacking = figures_not_in(f"{titles}\n{evidence[best]}", claim)
    if lacking:
        return (
            f"e{best} | contradicted | the source does not have {lacking[0]}, but says: {one_line(evidence[best])[:80]}"
        )
    return f"e{best} | stated"


def judge(task):
    claim = re.search("Claim: (.*)", task)[1]
    return "Yes" if overlap(claim, tagged("evidence", task)[0]) > 0.7 else "No"
