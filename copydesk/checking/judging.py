"""A strong judge's two readings of some sentences: all of them first, then those that are still in doubt."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from copydesk.checking.claims import Case, in_context, linked_sources
from copydesk.checking.evidence import Exhibit, exhibits_of, select, select_again, sentences_in, with_setting
from copydesk.checking.figure_checks import figures_not_in
from copydesk.checking.rulings import Ruling
from copydesk.checking.verification import Scrutiny
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import missing_names
from copydesk.domain.post import Span
from copydesk.domain.text import language_of, tokens_in
from copydesk.sources.library import Library

MOST_SENTENCES = 20  # in one call
NEW_PASSAGES = 4  # for each sentence in doubt
SEARCHED_AGAIN = "More passages were searched out for it. Rule afresh."


class Docket(NamedTuple):
    """All that one call shows the judge."""

    sentences: int  # how many are to be ruled on
    draft: str
    exhibits: list[Exhibit]
    questions: dict[int, str]  # by the number of the sentence


class Doubt(NamedTuple):
    at: int  # the case's place in the hearing
    question: str
    seen: list[Receipt]
    found: list[Receipt]


@dataclass
class Hearing:
    cases: list[Case]
    library: Library
    room: int  # tokens, for the draft and the evidence
    ask: Callable[[Docket], Awaitable[list[Ruling]]]

    async def verdicts(self) -> list[Span]:
        shown = self._first_evidence()
        rulings = await self._put(self.cases, shown, self._first_questions(shown))

        verdicts, doubts = [], []
        for at, (case, ruling) in enumerate(zip(self.cases, rulings, strict=True)):
            judged, question = Scrutiny(case, ruling, self.library).outcome()
            verdicts.append(judged)
            doubt = self._doubt(at, ruling, question, shown)
            if doubt:
                doubts.append(doubt)
        if not doubts:
            return verdicts

        for doubt, ruling in zip(doubts, await self._ask_again(doubts), strict=True):
            verdicts[doubt.at] = Scrutiny(self.cases[doubt.at], ruling, self.library).outcome().judged
        return verdicts

    def _first_evidence(self) -> list[Receipt]:
        if self._is_closed:
            return self._own_evidence(self.cases)
        return sentences_in(select(self.cases, self.library, self._room_beside(self.cases)))

    def _first_questions(self, shown: list[Receipt]) -> dict[int, str]:
        """Asking at once about what code cannot find saves a second reading."""
        evidence = with_setting(shown, self.library)
        language = language_of(evidence)
        questions = {}
        for number, case in enumerate(self.cases, 1):
            sentence = case.claim
            unseen = [str(figure) for figure in figures_not_in(evidence, sentence)]
            if language_of(sentence) == language:  # names change in translation
                unseen += missing_names(sentence, evidence)
            if unseen:
                questions[number] = f"Not in the evidence in this spelling: {', '.join(unseen)}."
        return questions

    def _doubt(self, at: int, ruling: Ruling, question: str, shown: list[Receipt]) -> Doubt | None:
        case = self.cases[at]
        if question:
            return Doubt(at, question, ruling.evidence, [*case.evidence[:2], *self._search(case, "", shown)[:1]])
        if ruling.finding != "unsupported":
            return None
        found = self._search(case, ruling.search, shown)
        if not found:
            return None
        return Doubt(at, SEARCHED_AGAIN, ruling.evidence or case.evidence[:1], found)

    def _search(self, case: Case, words: str, shown: list[Receipt]) -> list[Receipt]:
        """Passages that the judge has not seen, found by its own words, with the sentence's and without."""
        if case.is_closed:
            return []
        rankings = [self.library.search(f"{words} {case.claim}", 30), self.library.search(words, 30)]
        linked = linked_sources(case.span, self.library)
        if linked:
            rankings.insert(0, self.library.search(f"{words} {case.claim}", 30, among=linked))
        seen = set(shown)
        unseen = []
        for ranking in rankings:
            fresh = (passage for passage in ranking if not seen.issuperset(self.library.whole_sentences(passage)))
            unseen += list(enumerate(islice(fresh, NEW_PASSAGES)))
        best_first = [passage for _, passage in sorted(unseen, key=lambda ranked: ranked[0])]
        return list(dict.fromkeys(best_first))[:NEW_PASSAGES]

    async def _ask_again(self, doubts: list[Doubt]) -> list[Ruling]:
        cases = [self.cases[doubt.at] for doubt in doubts]
        questions = {number: doubt.question for number, doubt in enumerate(doubts, 1)}
        if self._is_closed:
            return await self._put(cases, self._own_evidence(cases), questions)
        seen, found = [doubt.seen for doubt in doubts], [doubt.found for doubt in doubts]
        room = self._room_beside(cases) - tokens_in(" ".join(questions.values()))
        return await self._put(cases, sentences_in(select_again(seen, found, self.library, room)), questions)

    async def _put(self, cases: list[Case], evidence: list[Receipt], questions: dict[int, str]) -> list[Ruling]:
        draft = in_context(cases, self.library)
        return await self.ask(Docket(len(cases), draft, exhibits_of(evidence, self.library), questions))

    @property
    def _is_closed(self) -> bool:
        return all(case.is_closed for case in self.cases)

    def _own_evidence(self, cases: list[Case]) -> list[Receipt]:
        evidence = []
        for case in cases:
            evidence += case.evidence
        return evidence

    def _room_beside(self, cases: list[Case]) -> int:
        return self.room - tokens_in(in_context(cases, self.library))


def batches_of(cases: list[Case], room: int) -> list[list[Case]]:
    """As few batches as will each leave room for evidence, and of about one size."""
    needed = 0
    for case in cases:
        must_see = case.evidence if case.is_closed else case.span.cited or case.evidence[:1]
        needed += tokens_in(case.claim) + sum(tokens_in(passage.prose) for passage in must_see)
    count = max(math.ceil(len(cases) / MOST_SENTENCES), math.ceil(2 * needed / max(room, 1)), 1)
    size = math.ceil(len(cases) / count) or 1
    return [cases[at : at + size] for at in range(0, len(cases), size)]
