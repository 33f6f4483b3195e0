"""Holds sentences against source text. Code finds the evidence and compares figures; the model judges the rest."""

import re
from typing import Literal, NamedTuple

from pydantic import BaseModel

from copydesk.agents.role import Role, bounded
from copydesk.agents.together import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import missing_figures, missing_names, statistics_in
from copydesk.domain.post import Span, Verdict
from copydesk.domain.text import digest, language_of
from copydesk.sources.library import Library
from copydesk.store.journal import Answer

BATCH = 10
LEAST_OVERLAP = 0.15  # below this, no model's word makes a passage a receipt
OVERLAP_WEIGHT = {"en": 8, "zh": 20}  # in log-odds; a Chinese paraphrase keeps more of its words
WORTH_ASKING = {"en": 0.3, "zh": 0.5}  # the overlap below which a small model's Yes is chance
ADDRESSES_THE_READER = re.compile(
    r"[?？:：]$|^(let's|let us|imagine|consider|here is|here's)\b|\b(I|we) (think|believe|hope|suggest)"
    r"|\bthis (post|article|section)\b|\byou (should|may want|might want)\b"
    r"(?! (to )?(also )?(be aware|know|note|remember|understand|(keep|bear) in mind)\b)"  # these lead in to a claim
    r"|(^|[，在])本[文节]|让我们|我们来|我认为|不妨|^建议",
    re.I,
)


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
        return library.evidence(query, hints, limit=3, spare=0 if self.small else 2)

    def basis(self, case: Case) -> str:
        return digest(
            self.endpoint.model, self.call.take, case.header, case.span.plain, [r.quote for r in case.evidence]
        )

    async def check(self, cases: list[Case], library: Library) -> list[Span]:
        """The sentences, in order, each with its verdict."""
        size = 1 if self.small else BATCH
        judge = self._judge_one if self.small else self._judge_many
        batches = await together(judge(cases[at : at + size], library) for at in range(0, len(cases), size))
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

    async def _judge_one(self, cases: list[Case], library: Library) -> list[Span]:
        """A small model judges well only by its odds of Yes, and cannot tell a claim from an opinion."""
        (case,) = cases
        claim = case.span.plain
        is_question, has_digits = claim.endswith(("?", "？")), re.search(r"\d", claim)
        if ADDRESSES_THE_READER.search(claim) and (is_question or not has_digits):
            return [self._rule(case, "not_a_claim", [], "", library)]
        if (ruled := self._rule(case, "supported", case.evidence, "", library)).fails:
            return [ruled]  # code has settled it
        evidence = " ".join(receipt.prose for receipt in case.evidence)
        is_translated = language_of(claim) != language_of(evidence)
        lean = 0 if is_translated else _lean(claim, library.coverage(claim, library.with_titles(case.evidence)))
        how = {"yes_or_no": True, "may_be_cut": True}
        holds = lean is not None and lean + await self.ask(_odds, 1, how, claim=claim, evidence=evidence) > -1
        return [ruled if holds else self._rule(case, "unsupported", [], "", library)]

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


def _lean(claim: str, overlap: float) -> float | None:
    """What shared words add to a small model's odds of Yes, or None if they are too few to ask it."""
    lang = language_of(claim)
    if overlap < WORTH_ASKING[lang]:
        return None
    lean = min(OVERLAP_WEIGHT[lang] * (overlap - 0.6), 2)  # little upwards: a false claim may share nearly all
    extra_words = max(0, len(claim.split()) - 18) if lang == "en" and lean >= 0 else 0
    return lean + min(extra_words / 2, 5)  # the longer a sentence, the more it says No, true or not


def _odds(answer: Answer) -> float:
    if answer.odds is not None:
        return answer.odds
    if word := re.match(r"\W*(yes|no)\b", answer.text, re.I):  # the server gives no log-probabilities
        return 99 if word[1].lower() == "yes" else -99
    raise ValueError("the answer must be Yes or No")
