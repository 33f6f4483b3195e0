"""Judges one sentence at a time, by the model's odds of Yes and the words that it shares with its evidence."""

import re

from copydesk.agents.fact_checker import Case, FactChecker
from copydesk.agents.small.role import SmallRole
from copydesk.agents.together import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Span
from copydesk.domain.text import language_of
from copydesk.sources.library import Library
from copydesk.store.journal import Answer

OVERLAP_WEIGHT = {"en": 8, "zh": 20}  # in log-odds; a Chinese paraphrase keeps more of its words
WORTH_ASKING = {"en": 0.3, "zh": 0.5}  # the overlap below which a small model's Yes is chance
ADDRESSES_THE_READER = re.compile(
    r"[?？:：]$|^(let's|let us|imagine|consider|here is|here's)\b|\b(I|we) (think|believe|hope|suggest)"
    r"|\bthis (post|article|section)\b|\byou (should|may want|might want)\b"
    r"(?! (to )?(also )?(be aware|know|note|remember|understand|(keep|bear) in mind)\b)"  # these lead in to a claim
    r"|(^|[，在])本[文节]|让我们|我们来|我认为|不妨|^建议",
    re.I,
)


class SmallFactChecker(SmallRole, FactChecker):
    def gather(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        return library.evidence(query, hints, limit=3)

    async def check(self, cases: list[Case], library: Library) -> list[Span]:
        batches = await together(self._judge_one([case], library) for case in cases)
        return [span for batch in batches for span in batch]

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
