"""Judges one sentence at a time, by the model's odds of Yes and the words that it shares with its evidence."""

import re
from typing import NamedTuple

from copydesk.agents.fact_checker import FactChecker
from copydesk.agents.small.role import SmallRole
from copydesk.checking.claims import Case, ruled
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import Figure, missing_figures, missing_names, statistics_in
from copydesk.domain.post import Section, Span, Verdict
from copydesk.domain.text import digest, language_of
from copydesk.sources.library import Library
from copydesk.store.journal import Answer

LEAST_OVERLAP = 0.15  # below this, no model's word makes a passage a receipt
SAME_SUBJECT = 0.6

OVERLAP_WEIGHT = {"en": 8, "zh": 20}  # in log-odds; a Chinese paraphrase keeps more of its words
WORTH_ASKING = {"en": 0.3, "zh": 0.5}  # the overlap below which a small model's Yes is chance
ADDRESSES_THE_READER = re.compile(
    r"[?？:：]$|^(let's|let us|imagine|consider|here is|here's)\b|\b(I|we) (think|believe|hope|suggest)"
    r"|\bthis (post|article|section)\b|\byou (should|may want|might want)\b"
    r"(?! (to )?(also )?(be aware|know|note|remember|understand|(keep|bear) in mind)\b)"  # these lead in to a claim
    r"|(^|[，在])本[文节]|让我们|我们来|我认为|不妨|^建议",
    re.I,
)


class Objection(NamedTuple):
    verdict: Verdict
    reason: str


def objection_to(claim: str, evidence: list[Receipt], library: Library) -> Objection | None:
    if not evidence:
        return Objection("unsupported", "no passage was found for it")
    said = " ".join(receipt.prose for receipt in evidence)
    with_titles = library.with_titles(evidence)
    overlap = library.coverage(claim, with_titles)

    lacking = missing_figures(claim, with_titles)
    if lacking:
        return _to_a_figure(lacking[0], missing_figures(said, claim), overlap)
    ours, theirs = statistics_in(claim), statistics_in(with_titles)
    if ours and theirs and not ours & theirs:
        return Objection("contradicted", f"the source gives the {theirs.pop()}, not the {ours.pop()}")

    if language_of(claim) != language_of(said):  # names and words change in translation
        return None
    sources = [library.sources[source] for source in dict.fromkeys(receipt.source for receipt in evidence)]
    names = missing_names(claim, " ".join(f"{source.title} {source.text}" for source in sources))
    if names:
        return Objection("unsupported", f"the source never names {names[0]}")
    if overlap < LEAST_OVERLAP:
        return Objection("unsupported", "the passage is about something else")
    return None


def _to_a_figure(figure: Figure, others: list[Figure], overlap: float) -> Objection:
    rivals = [str(other) for other in others if other.kind == figure.kind]
    if rivals and overlap > SAME_SUBJECT:
        return Objection("contradicted", f"the source has {' and '.join(rivals[:3])}, not {figure}")
    return Objection("unsupported", f"the passage does not give {figure}")


class SmallFactChecker(SmallRole, FactChecker):
    def needs_translation(self, section: Section, library: Library) -> bool:
        return True

    def gather(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        return library.evidence(query, hints, limit=3)

    def basis(self, case: Case) -> str:
        quotes = [receipt.quote for receipt in case.evidence]
        return digest(self.endpoint.model, self.call.take, case.header, case.claim, quotes)

    async def check(self, cases: list[Case], library: Library) -> list[Span]:
        return await together(self._judge(case, library) for case in cases)

    async def _judge(self, case: Case, library: Library) -> Span:
        """A small model cannot tell a claim from an opinion, nor be trusted with a figure, so code goes first."""
        claim = case.claim
        if _is_signpost(claim):
            return _unless_it_has_a_new_figure(case, library)
        objection = objection_to(claim, case.evidence, library)
        if objection:
            return ruled(case.span, objection.verdict, case.evidence, reason=objection.reason)
        if await self._holds(claim, case.evidence, library):
            return ruled(case.span, "supported", case.evidence, basis="stated")
        return ruled(case.span, "unsupported", case.evidence[:3])

    async def _holds(self, claim: str, receipts: list[Receipt], library: Library) -> bool:
        evidence = " ".join(receipt.prose for receipt in receipts)
        lean = 0.0
        if language_of(claim) == language_of(evidence):
            overlap = library.coverage(claim, library.with_titles(receipts))
            if overlap < WORTH_ASKING[language_of(claim)]:
                return False
            lean = _lean(claim, overlap)
        odds = await self.ask(_odds, 1, {"yes_or_no": True, "may_be_cut": True}, claim=claim, evidence=evidence)
        return lean + odds > -1


def _is_signpost(claim: str) -> bool:
    if not ADDRESSES_THE_READER.search(claim):
        return False
    return claim.endswith(("?", "？")) or not _has_digits(claim)


def _unless_it_has_a_new_figure(case: Case, library: Library) -> Span:
    claim = case.claim
    lacking = missing_figures(claim, library.with_titles(case.evidence))
    if lacking and _has_digits(claim):
        return ruled(case.span, "unsupported", case.evidence[:3], reason=f"the passage does not give {lacking[0]}")
    return ruled(case.span, "not_a_claim", [])


def _has_digits(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _lean(claim: str, overlap: float) -> float:
    """What shared words add to a small model's odds of Yes."""
    lang = language_of(claim)
    lean = min(OVERLAP_WEIGHT[lang] * (overlap - 0.6), 2)  # little upwards: a false claim may share nearly all
    if lang != "en" or lean < 0:
        return lean
    extra_words = max(0, len(claim.split()) - 18)
    return lean + min(extra_words / 2, 5)  # the longer a sentence, the more it says No, true or not


def _odds(answer: Answer) -> float:
    if answer.odds is not None:
        return answer.odds
    word = re.match(r"\W*(yes|no)\b", answer.text, re.I)  # the server gives no log-probabilities
    if not word:
        raise ValueError("the answer must be Yes or No")
    return 99 if word[1].lower() == "yes" else -99
