"""Holds sentences against source text. Code finds the evidence and compares figures; the model judges the rest."""

import re
from typing import Literal, NamedTuple

from pydantic import BaseModel

from copydesk.agents.forms import bounded
from copydesk.agents.role import Role
from copydesk.agents.together import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import missing_figures, missing_names, statistics_in
from copydesk.domain.post import Span, Verdict
from copydesk.domain.text import digest, language_of
from copydesk.sources.library import Library

BATCH = 10
LEAST_OVERLAP = 0.15  # below this, no model's word makes a passage a receipt


class Case(NamedTuple):
    span: Span
    evidence: list[Receipt]
    header: str = ""  # of its table


class Ruling(BaseModel):
    n: int
    verdict: Literal["supported", "unsupported", "contradicted", "not_a_claim"]
    evidence: list[int] = []
    fix: str = ""


class Rulings(BaseModel):
    rulings: list[Ruling]


class FactChecker(Role):
    role, failure = "fact_checker", "verdicts_invalid_schema"

    def gather(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        """A strong model picks from a few sentences more than code would."""
        return library.evidence(query, hints, limit=3, spare=2)

    def basis(self, case: Case) -> str:
        return digest(
            self.endpoint.model, self.call.take, case.header, case.span.plain, [r.quote for r in case.evidence]
        )

    async def check(self, cases: list[Case], library: Library) -> list[Span]:
        """The sentences, in order, each with its verdict."""
        starts = range(0, len(cases), BATCH)
        batches = await together(self._judge_many(cases[at : at + BATCH], library) for at in starts)
        return [span for batch in batches for span in batch]

    async def _judge_many(self, cases: list[Case], library: Library) -> list[Span]:
        evidence = list(dict.fromkeys(receipt for case in cases for receipt in case.evidence))

        def read(answer: Rulings) -> list[Span]:
            rulings = {ruling.n: ruling for ruling in answer.rulings}
            if missing := [n for n in range(1, len(cases) + 1) if n not in rulings]:
                raise ValueError(f"sentences {missing} have no ruling")
            picked = {
                n: [e for at, e in enumerate(evidence, 1) if at in ruling.evidence] for n, ruling in rulings.items()
            }
            return [
                self._rule(c, rulings[n].verdict, picked[n], rulings[n].fix, library) for n, c in enumerate(cases, 1)
            ]

        schema = bounded(Rulings, "rulings", minItems=len(cases))
        return await self.ask_json(schema, read, 30 * len(cases), cases=cases, evidence=evidence, titles=library.titles)

    def _rule(self, case: Case, verdict: Verdict, picked: list[Receipt], reason: str, library: Library) -> Span:
        """The model's verdict, unless code finds against it."""
        claim = case.span.plain
        if verdict == "supported" and (objection := _objection(claim, picked, library)):
            verdict, reason = objection
        if (
            verdict == "not_a_claim"
            and re.search(r"\d", claim)
            and (lacking := missing_figures(claim, library.with_titles(case.evidence)))
        ):
            verdict, reason = "unsupported", f"no source gives {lacking[0]}"
        span = case.span.model_copy(
            update={"verdict": verdict, "fingerprint": self.basis(case), "receipts": [], "nearest": [], "reason": ""}
        )
        if verdict == "supported":
            span.receipts = picked
        elif span.fails:
            span.nearest, span.reason = picked or case.evidence[:3], reason or "the sources do not say all of this"
        return span


def _objection(claim: str, evidence: list[Receipt], library: Library) -> tuple[Verdict, str] | None:
    text = library.with_titles(evidence)
    if not evidence:
        return "unsupported", "no passage was found for it"
    if lacking := missing_figures(claim, text):
        rivals = [f for f in missing_figures(" ".join(r.prose for r in evidence), claim) if f.kind == lacking[0].kind]
        if rivals and library.coverage(claim, text) > 0.6:
            return "contradicted", f"the source has {' and '.join(map(str, rivals[:3]))}, not {lacking[0]}"
        return "unsupported", f"the passage does not give {lacking[0]}"
    if (ours := statistics_in(claim)) and (theirs := statistics_in(text)) and not ours & theirs:
        return "contradicted", f"the source gives the {theirs.pop()}, not the {ours.pop()}"
    if language_of(claim) == language_of(" ".join(r.prose for r in evidence)):  # names and words change in translation
        sources = {receipt.source: library.sources[receipt.source] for receipt in evidence}.values()
        if names := missing_names(claim, " ".join(f"{source.title} {source.text}" for source in sources)):
            return "unsupported", f"the source never names {names[0]}"
        if library.coverage(claim, text) < LEAST_OVERLAP:
            return "unsupported", "the passage is about something else"
    return None
