"""A ruling is the judge's answer on one claim. Code reads it, and verifies it before it becomes a verdict."""

import re
from itertools import chain
from typing import Literal, NamedTuple, get_args

import json_repair
from pydantic import BaseModel, ValidationError

from copydesk.checking.claims import SPANS_BEFORE, Claim, Decision
from copydesk.checking.evidence import is_command, is_heading, with_headings
from copydesk.checking.figure_checks import figures_not_in, is_among, is_spelled_as, is_worked_out, rivals_of
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import Figure
from copydesk.domain.text import one_line, words_of
from copydesk.sources.library import Library

Pass = Literal["stated", "inferred", "computed"]
Failure = Literal["contradicted", "unsupported"]
NoClaim = Literal["transition", "question", "opinion", "advice", "example", "walkthrough", "definition"]
FINDINGS = (*get_args(Pass), *get_args(Failure), *get_args(NoClaim))

LINE = re.compile(r"\W*s?(\d+)\W*?\|(?:([^|]*)\|)??[\s*`]*([a-z]+)[\s*`.]*(?:\|(.*))?", re.I)
POINTER = re.compile(r"(\d+)(?:\s*[-–]\s*e?(\d+))?")
MOST_POINTERS = 8

SAME_SUBJECT = 0.6  # the share of a claim's words that a source must have to be about the same thing
NEAREST = 3  # source sentences that are shown beside a failure
ENDS_OF_SCALES = ("0", "1", "100")

ABOUT_A_FIGURE = (
    "Code cannot find {figure} in the evidence that you gave. Point to it, account for it in the fields "
    '(for things that you counted: "sums": ["1 + 1 + 1"]), or fail the sentence.'
)
ABOUT_A_LINK = (
    "It cites “{cited}”, and your evidence is from elsewhere. Point to where the cited source says it, or fail it "
    'and name the right source. If the link credits nothing and only names a thing, add {{"link_only_names": true}}.'
)
ABOUT_A_COMMAND = "A command proves nothing by itself. Point to the output that bears this out, or fail the sentence."
ABOUT_NO_CLAIM = "It has a figure or a cause in it. If any part of it could be looked up, rule on that part."


class Ruling(BaseModel, coerce_numbers_to_str=True):
    """It is written as one line, such as `s3 | e7 e8 | computed | {"sums": ["800 / 200"]}`, which costs few tokens."""

    finding: Pass | Failure | NoClaim
    evidence: list[Receipt]
    reason: str = ""  # for the author: why the claim fails
    search: str = ""  # words that might find the missing evidence
    sums: list[str] = []  # each works out one of the claim's figures
    spelled: dict[str, str] = {}  # a figure, and the evidence's own words for it
    made_up: list[str] = []  # the figures that belong to the post's own example
    set_up_by: str = ""  # the draft's words that tell the reader of that example
    scale_ends: list[str] = []  # as the 1 in "a correlation of 1 is perfect"
    link_only_names: bool = False  # the sentence's link names a thing, and credits it with nothing
    gives_cause: bool = False  # of a sentence that was found to make no claim


def read_rulings(answer: str, count: int, evidence: list[Receipt]) -> list[Ruling]:
    """The rulings on claims 1 to `count`. Raises ValueError if any is missing."""
    rulings = {}
    for line in answer.splitlines():
        found = LINE.fullmatch(line)
        if not found or found[3].lower() not in FINDINGS:
            continue
        number, pointers, finding, rest = found.groups("")
        fields = _fields_in(rest) | {"finding": finding.lower(), "evidence": _pointed_at(pointers, evidence)}
        try:
            rulings[int(number)] = Ruling.model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"s{number}, field {fault['loc'][0]}: {fault['msg']}") from None
    missing = ", ".join(f"s{number}" for number in range(1, count + 1) if number not in rulings)
    if missing:
        raise ValueError(f"there is no line like `s1 | e2 | stated` for {missing}. Use one of: {', '.join(FINDINGS)}")
    return [rulings[number] for number in range(1, count + 1)]


def _fields_in(rest: str) -> dict[str, object]:
    """A line ends on an object in JSON, or on plain words, which are its reason."""
    rest = one_line(rest).strip("| ")
    fields = json_repair.loads(rest) if rest.lstrip("`").startswith("{") else None
    if not isinstance(fields, dict):
        return {"reason": rest}
    return {name: value for name, value in fields.items() if value is not None}


def _pointed_at(pointers: str, evidence: list[Receipt]) -> list[Receipt]:
    picked = []
    for first, last in POINTER.findall(pointers):
        if int(first) > 0:
            picked += evidence[int(first) - 1 : int(last or first)]
    return list(dict.fromkeys(picked))[:MOST_POINTERS]


class Verified(NamedTuple):
    decision: Decision
    question: str = ""  # if code doubts the ruling, what to ask the judge before the decision stands


class Verifier:
    """Code's check of one ruling. It can fail a claim that the judge passed, but never pass one that it failed."""

    def __init__(self, claim: Claim, ruling: Ruling, library: Library) -> None:
        self.claim = claim
        self.ruling = ruling
        self.library = library
        self.evidence = self._closest_first(ruling.evidence)

    def verify(self) -> Verified:
        finding = self.ruling.finding
        if finding == "contradicted" or finding == "unsupported":
            return Verified(self._failure(finding, self.ruling.reason))
        if finding in get_args(NoClaim):
            return self._verify_no_claim()
        return self._verify_pass()

    def _verify_pass(self) -> Verified:
        if not self.evidence:
            return Verified(self._failure("unsupported", "no passage was found for it"), "Point to its evidence.")
        if all(is_command(receipt, self.library) for receipt in self.evidence):
            return Verified(self._failure("unsupported", "the output of the run does not show it"), ABOUT_A_COMMAND)

        said = with_headings(self.evidence, self.library)
        lacking = self._figures_not_in(said)
        worked_out = self._worked_out(lacking, said)
        for figure in lacking:
            if figure not in worked_out and not self._is_explained(figure, said):
                return Verified(self._failure_over(figure, self.evidence), ABOUT_A_FIGURE.format(figure=figure))

        linked = self.claim.linked_sources(self.library)
        is_backed_by_link = any(receipt.source in linked for receipt in self.evidence)
        if linked and not is_backed_by_link and not self.ruling.link_only_names:
            cited, actual = self.library.titles[linked[0]], self.library.titles[self.evidence[0].source]
            reason = f"it cites “{cited}”, but it is “{actual}” that says this"
            return Verified(self._failure("unsupported", reason), ABOUT_A_LINK.format(cited=cited))

        basis = "stated" if self.ruling.finding == "stated" else "inferred"
        return Verified(Decision("supported", self._receipts(), basis="computed" if worked_out else basis))

    def _verify_no_claim(self) -> Verified:
        """A figure or a cause gets a second reading. A source's sentence with another figure in it is a claim."""
        no_claim = Decision("not_a_claim")
        if not self.claim.has_figure and not self.ruling.gives_cause:
            return Verified(no_claim)

        closest = self._nearest()[:1]
        said = with_headings(closest, self.library)
        lacking = self._figures_not_in(said)
        is_same_subject = self.library.coverage(self.claim.text, said) > SAME_SUBJECT
        if lacking and is_same_subject and not self._is_set_up_as_example(said):
            return Verified(self._failure_over(lacking[0], closest), ABOUT_NO_CLAIM)
        return Verified(no_claim, ABOUT_NO_CLAIM)

    def _figures_not_in(self, said: str) -> list[Figure]:
        if not self.claim.has_figure:
            return []
        documents = [source for source in self.library.sources.values() if source.kind != "run"]
        titles = [source.title for source in documents if self._is_named(source.title)]
        return figures_not_in("\n".join([said, *titles]), self.claim.text)

    def _is_named(self, title: str) -> bool:
        """Whether the claim calls a source by the start of its title, as in "PEP 703"."""
        return " ".join(title.split()[:2]).strip(":,") in self.claim.text

    def _worked_out(self, lacking: list[Figure], said: str) -> list[Figure]:
        """A sum may start from the evidence, from made-up inputs, and from what the draft has just said."""
        made_up = [figure.value for figure in lacking if self._is_made_up(figure, said)]
        just_said = [span.plain for span in self.claim.spans_before(SPANS_BEFORE)]
        inputs = " ; ".join([said, *made_up, *just_said])
        return [figure for figure in lacking if is_worked_out(figure, self.ruling.sums, inputs)]

    def _is_explained(self, figure: Figure, said: str) -> bool:
        is_end_of_scale = figure.value in ENDS_OF_SCALES and is_among(figure, self.ruling.scale_ends)
        spellings = [words for name, words in self.ruling.spelled.items() if is_among(figure, [name])]
        is_spelled = any(is_spelled_as(figure, words, said, self.claim.text) for words in spellings)
        return is_end_of_scale or is_spelled or self._is_made_up(figure, said)

    def _is_made_up(self, figure: Figure, said: str) -> bool:
        return is_among(figure, self.ruling.made_up) and self._is_set_up_as_example(said)

    def _is_set_up_as_example(self, said: str) -> bool:
        """Whether the words that the judge quotes do stand in the claim or above it, in a sentence of the author's.

        A sentence that only repeats the evidence with another figure sets up no example.
        """
        quote = one_line(self.ruling.set_up_by).lower().rstrip(".…")
        if not quote:
            return False
        words_said = set(words_of(said))
        spans = self.claim.section.spans[: self.claim.position + 1]
        texts = (one_line(span.text) if span.literal else span.plain for span in reversed(spans))
        found = next((text for text in chain(texts, self.claim.headings) if quote in text.lower()), "")
        return any(word.isalpha() and word not in words_said for word in words_of(found))

    def _receipts(self) -> list[Receipt]:
        """A heading is a receipt only if nothing else is, and a run's output comes before its command."""
        below_headings = [receipt for receipt in self.evidence if not is_heading(receipt, self.library)]
        return sorted(below_headings or self.evidence, key=lambda receipt: is_command(receipt, self.library))

    def _failure_over(self, figure: Figure, evidence: list[Receipt]) -> Decision:
        said = " ".join(receipt.prose for receipt in evidence)
        rivals = rivals_of(figure, said, self.claim.text)
        if rivals and self.library.coverage(self.claim.text, self.library.with_titles(evidence)) > SAME_SUBJECT:
            return self._failure("contradicted", f"the source has {' and '.join(rivals[:3])}, not {figure}")
        return self._failure("unsupported", f"its evidence does not give {figure}")

    def _failure(self, verdict: Failure, reason: str) -> Decision:
        return Decision(verdict, self.evidence or self._nearest(), reason=reason)

    def _nearest(self) -> list[Receipt]:
        """The sentences of the claim's evidence that are most like it."""
        sentences = []
        for passage in self.claim.evidence:
            sentences += self.library.whole_sentences(passage)
        closest = self._closest_first(list(dict.fromkeys(sentences)))[:NEAREST]
        return [receipt for receipt in closest if self._closeness(receipt) >= self._closeness(closest[0]) * 2 / 3]

    def _closest_first(self, sentences: list[Receipt]) -> list[Receipt]:
        return sorted(sentences, key=self._closeness, reverse=True)

    def _closeness(self, receipt: Receipt) -> float:
        return self.library.coverage(self.claim.text, receipt.prose)
