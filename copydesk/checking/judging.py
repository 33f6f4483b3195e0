"""How a strong judge reads some claims: all of them first, and then again those that are still in doubt."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from copydesk.checking.claims import Claim, Decision, draft_around
from copydesk.checking.evidence import (
    Excerpt,
    excerpts_of,
    is_run,
    quotable_in,
    search,
    select,
    select_again,
    with_headings,
)
from copydesk.checking.figure_checks import figures_not_in
from copydesk.checking.rulings import Ruling, Verifier
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import missing_names
from copydesk.domain.text import language_of, tokens_in
from copydesk.sources.library import Library

MOST_CLAIMS = 20  # in one call
NEW_PASSAGES = 4  # for each claim in doubt
SEARCHED_AGAIN = "More passages were searched out for it. Rule afresh."


class JudgesTask(NamedTuple):
    """All that one call shows the judge."""

    claim_count: int
    draft: str
    excerpts: list[Excerpt]
    questions: dict[int, str]  # from code, by the number of the claim


class Doubt(NamedTuple):
    """A claim that gets a second reading."""

    claim: Claim
    question: str
    seen: list[Receipt]  # what the first ruling rested on
    found: list[Receipt]  # what is shown beside that


def batches_of(claims: list[Claim], library: Library, room: int) -> list[list[Claim]]:
    """As few batches as will each leave room for evidence, and of about one size."""
    needed = 0
    cited_runs: set[str] = set()
    for claim in claims:
        must_see = (claim.span.cited or claim.evidence[:1]) if claim.may_search else claim.evidence
        needed += tokens_in(claim.text) + sum(tokens_in(passage.prose) for passage in must_see)
        cited_runs.update(passage.source for passage in must_see if is_run(passage, library))
    needed += sum(library.tokens[source] for source in cited_runs)
    count = max(math.ceil(len(claims) / MOST_CLAIMS), math.ceil(2 * needed / max(room, 1)), 1)
    size = math.ceil(len(claims) / count) or 1
    return [claims[at : at + size] for at in range(0, len(claims), size)]


@dataclass
class BatchJudging:
    claims: list[Claim]
    library: Library
    room: int  # tokens, for the draft and the evidence
    ask: Callable[[JudgesTask], Awaitable[list[Ruling]]]

    async def decisions(self) -> list[Decision]:
        shown = self._first_evidence()
        rulings = await self._ask(self.claims, shown, self._first_questions(shown))

        decisions, doubts = {}, []
        for claim, ruling in zip(self.claims, rulings, strict=True):
            decisions[claim], question = Verifier(claim, ruling, self.library).verify()
            doubt = self._doubt(claim, ruling, question, shown)
            if doubt:
                doubts.append(doubt)

        if doubts:
            for doubt, ruling in zip(doubts, await self._ask_again(doubts), strict=True):
                decisions[doubt.claim] = Verifier(doubt.claim, ruling, self.library).verify().decision
        return list(decisions.values())

    def _first_evidence(self) -> list[Receipt]:
        if not self._may_search:
            return _own_evidence(self.claims)
        return select(self.claims, self.library, self._room_beside(self.claims))

    def _first_questions(self, shown: list[Receipt]) -> dict[int, str]:
        """Asking at once about the figures and names that code cannot find saves a second reading."""
        evidence = with_headings(shown, self.library)
        language = language_of(evidence)
        questions = {}
        for number, claim in enumerate(self.claims, 1):
            unseen = [str(figure) for figure in figures_not_in(evidence, claim.text)]
            if language_of(claim.text) == language:  # names change in translation
                unseen += missing_names(claim.text, evidence)
            if unseen:
                questions[number] = f"Not in the evidence in this spelling: {', '.join(unseen)}."
        return questions

    def _doubt(self, claim: Claim, ruling: Ruling, question: str, shown: list[Receipt]) -> Doubt | None:
        """A claim is in doubt if code has a question about it, or if it is unsupported and a search finds more."""
        if question:
            return Doubt(claim, question, ruling.evidence, [*claim.evidence[:2], *self._search(claim, "", shown)[:1]])
        if ruling.finding != "unsupported":
            return None
        found = self._search(claim, ruling.search, shown)
        if not found:
            return None
        return Doubt(claim, SEARCHED_AGAIN, ruling.evidence or claim.evidence[:1], found)

    def _search(self, claim: Claim, words: str, shown: list[Receipt]) -> list[Receipt]:
        """Passages that the judge has not seen, found by its own words, with the claim's and without."""
        if not claim.may_search:
            return []
        rankings = [search(f"{words} {claim.text}", self.library, 30), search(words, self.library, 30)]
        linked = claim.linked_sources(self.library)
        if linked:
            rankings.insert(0, self.library.search(f"{words} {claim.text}", 30, among=linked))
        seen = set(shown)
        unseen = []
        for ranking in rankings:
            fresh = (passage for passage in ranking if not seen.issuperset(quotable_in(passage, self.library)))
            unseen += list(enumerate(islice(fresh, NEW_PASSAGES)))
        best_first = [passage for _, passage in sorted(unseen, key=lambda ranked: ranked[0])]
        return list(dict.fromkeys(best_first))[:NEW_PASSAGES]

    async def _ask_again(self, doubts: list[Doubt]) -> list[Ruling]:
        claims = [doubt.claim for doubt in doubts]
        questions = {number: doubt.question for number, doubt in enumerate(doubts, 1)}
        if not self._may_search:
            return await self._ask(claims, _own_evidence(claims), questions)
        seen, found = [doubt.seen for doubt in doubts], [doubt.found for doubt in doubts]
        room = self._room_beside(claims) - tokens_in(" ".join(questions.values()))
        return await self._ask(claims, select_again(claims, seen, found, self.library, room), questions)

    async def _ask(self, claims: list[Claim], evidence: list[Receipt], questions: dict[int, str]) -> list[Ruling]:
        draft = draft_around(claims, self.library)
        return await self.ask(JudgesTask(len(claims), draft, excerpts_of(evidence, self.library), questions))

    @property
    def _may_search(self) -> bool:
        return any(claim.may_search for claim in self.claims)

    def _room_beside(self, claims: list[Claim]) -> int:
        return self.room - tokens_in(draft_around(claims, self.library))


def _own_evidence(claims: list[Claim]) -> list[Receipt]:
    return [receipt for claim in claims for receipt in claim.evidence]
