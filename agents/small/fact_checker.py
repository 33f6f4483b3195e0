"""Judges one sentence at a time, by the model's odds of Yes and the words that it shares with its evidence."""

import re

from copydesk.agents.fact_checker import FactChecker
from copydesk.agents.small.role import SmallRole
from copydesk.checking.claims import Claim, Decision
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import Figure, missing_figures, missing_names, statistics_in
from copydesk.domain.post import Section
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


class SmallFactChecker(SmallRole, FactChecker):
    def needs_translation(self, section: Section, library: Library) -> bool:
        return True

    def find_evidence(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        return library.evidence(query, hints, limit=3)

    def fingerprint(self, claim: Claim) -> str:
        quotes = [receipt.quote for receipt in claim.evidence]
        return digest(self.endpoint.model, self.call.take, claim.table_header, claim.text, quotes)

    async def decide(self, claims: list[Claim], library: Library) -> list[Decision]:
        return await together(self._decide_one(claim, library) for claim in claims)

    async def _decide_one(self, claim: Claim, library: Library) -> Decision:
        """A small model cannot tell a claim from an opinion, nor be trusted with a figure, so code goes first."""
        if _is_signpost(claim.text):
            return _no_claim_unless_figure_is_new(claim, library)
        failure = failed_by_code(claim.text, claim.evidence, library)
        if failure:
            return failure
        if await self._holds(claim.text, claim.evidence, library):
            return Decision("supported", claim.evidence, basis="stated")
        return Decision("unsupported", claim.evidence[:3])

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


def failed_by_code(claim: str, evidence: list[Receipt], library: Library) -> Decision | None:
    """A failure, if the evidence lacks one of the claim's figures or names, or is about something else."""
    if not evidence:
        return Decision("unsupported", evidence, reason="no passage was found for it")
    said = " ".join(receipt.prose for receipt in evidence)
    with_titles = library.with_titles(evidence)
    overlap = library.coverage(claim, with_titles)

    lacking = missing_figures(claim, with_titles)
    if lacking:
        return _failed_over(lacking[0], missing_figures(said, claim), overlap, evidence)
    ours, theirs = statistics_in(claim), statistics_in(with_titles)
    if ours and theirs and not ours & theirs:
        return Decision("contradicted", evidence, reason=f"the source gives the {theirs.pop()}, not the {ours.pop()}")

    if language_of(claim) != language_of(said):  # names and words change in translation
        return None
    sources = [library.sources[source] for source in dict.fromkeys(receipt.source for receipt in evidence)]
    names = missing_names(claim, " ".join(f"{source.title} {source.text}" for source in sources))
    if names:
        return Decision("unsupported", evidence, reason=f"the source never names {names[0]}")
    if overlap < LEAST_OVERLAP:
        return Decision("unsupported", evidence, reason="the passage is about something else")
    return None


def _failed_over(figure: Figure, others: list[Figure], overlap: float, evidence: list[Receipt]) -> Decision:
    rivals = [str(other) for other in others if other.kind == figure.kind]
    if rivals and overlap > SAME_SUBJECT:
        return Decision("contradicted", evidence, reason=f"the source has {' and '.join(rivals[:3])}, not {figure}")
    return Decision("unsupported", evidence, reason=f"the passage does not give {figure}")


def _is_signpost(claim: str) -> bool:
    if not ADDRESSES_THE_READER.search(claim):
        return False
    return claim.endswith(("?", "？")) or not _has_digits(claim)


def _no_claim_unless_figure_is_new(claim: Claim, library: Library) -> Decision:
    lacking = missing_figures(claim.text, library.with_titles(claim.evidence))
    if lacking and _has_digits(claim.text):
        return Decision("unsupported", claim.evidence[:3], reason=f"the passage does not give {lacking[0]}")
    return Decision("not_a_claim")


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
