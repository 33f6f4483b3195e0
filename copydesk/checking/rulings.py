"""Reads a judge's answer: one line for each sentence, such as `s3 | e7 e8 | computed | 4 = 800 / 200`."""

import re
from typing import NamedTuple

from copydesk.domain.evidence import Receipt
from copydesk.domain.text import one_line

PASSES = ("stated", "inferred", "computed")
FAILURES = ("contradicted", "unsupported")
NO_CLAIM = "no claim"
SYNONYMS = {"supported": "stated", "not a claim": NO_CLAIM}
MOST_POINTERS = 8
LINE = re.compile(r"\W*s?(\d+)\W*?\|(.*)", re.I)
POINTER = re.compile(r"(\d+)(?:\s*[-–]\s*e?(\d+))?")


class Ruling(NamedTuple):
    finding: str  # one of PASSES or FAILURES, or NO_CLAIM
    evidence: list[Receipt]
    note: str = ""
    search: str = ""  # words that might find what is missing


def read_rulings(answer: str, count: int, evidence: list[Receipt]) -> list[Ruling]:
    """The rulings on sentences 1 to `count`. Raises ValueError if any is missing."""
    rulings = {}
    for line in answer.splitlines():
        found = LINE.match(line)
        ruling = _read_line(found[2], evidence) if found else None
        if found and ruling:
            rulings[int(found[1])] = ruling
    missing = [f"s{number}" for number in range(1, count + 1) if number not in rulings]
    if missing:
        raise ValueError(f"there is no line of the form `s1 | e2 | stated` for {', '.join(missing)}")
    return [rulings[number] for number in range(1, count + 1)]


def _read_line(line: str, evidence: list[Receipt]) -> Ruling | None:
    cells = [one_line(cell) for cell in line.split("|")]
    for at, cell in enumerate(cells[:2]):  # with nothing to point at, a judge may leave out the cell
        word = cell.strip("*`. ").lower().replace("_", " ")
        finding = SYNONYMS.get(word, word)
        if finding not in (*PASSES, *FAILURES, NO_CLAIM):
            continue
        pointers = cells[0] if at else ""
        remarks = [remark for remark in cells[at + 1 :] if remark.strip("-`")]
        search = remarks.pop() if finding == "unsupported" and len(remarks) > 1 else ""
        return Ruling(finding, _pointed_at(pointers, evidence), " | ".join(remarks), search)
    return None


def _pointed_at(pointers: str, evidence: list[Receipt]) -> list[Receipt]:
    picked = []
    for first, last in POINTER.findall(pointers):
        if int(first) > 0:
            picked += evidence[int(first) - 1 : int(last or first)]
    return list(dict.fromkeys(picked))[:MOST_POINTERS]
