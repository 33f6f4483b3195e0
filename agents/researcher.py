"""Reads the sources from one angle. The model names passages by their ids; code keeps the quotes."""

import math
from typing import NamedTuple

from pydantic import BaseModel, Field

from copydesk.agents.role import MARGIN, Role
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Fact, Findings, Receipt
from copydesk.domain.text import one_line, tokens_in
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library

SEARCH_ROUNDS = 3
HITS_A_SEARCH = 12
ROOM_FOR_TASK = 4500  # tokens, with the answer


class Note(BaseModel):
    fact: str = Field(min_length=1)
    passages: list[str | int] = []


class Notes(BaseModel):
    facts: list[Note]
    conflicts: list[str] = []
    risks: list[str] = []
    open_questions: list[str] = []
    search: list[str] = []


class Reading(NamedTuple):
    findings: Findings
    passages: list[Receipt]  # that were read
    searches: list[str] = []  # that the model would make next


class Researcher(Role):
    role = "researcher"
    failure = "research_invalid_schema"

    @property
    def facts_wanted(self) -> int:
        """From each angle."""
        return math.ceil(min(36, max(18, self.brief.length / 100)) / len(self.gateway.settings.angles))

    @property
    def passages_wanted(self) -> int:
        """For each angle, where they have to be picked."""
        return 40

    async def everything(self, library: Library) -> dict[str, list[Receipt]] | None:
        """All the passages, by angle, or None if they are too many. What needs slices is read only once."""
        angles, dossier = self.gateway.settings.angles, Dossier(library)
        if dossier.tokens > self.gateway.settings.reading_limit:
            return None
        if dossier.tokens > await self._slice_size():
            return {"; ".join(f"{name}: {words}" for name, words in angles.items()): library.passages}
        return dict.fromkeys(angles, library.passages)

    async def get_ready(self, shares: list[list[Receipt]], library: Library) -> None:
        """Calls that start together share no cache, so one short call fills it first."""
        if len(shares) > 1 and all(share == shares[0] for share in shares) and not self.guest:
            dossier = Dossier(library, shares[0])
            if dossier.tokens <= await self._slice_size():
                await self.gateway.warm(self.role, dossier.text)

    async def research(self, angle: str, passages: list[Receipt], library: Library, wanted: int) -> Findings:
        """With no passages, it works from its own knowledge."""
        return (await self._read_all(angle, passages, library, wanted, may_search=False)).findings

    async def explore(self, angle: str, passages: list[Receipt], library: Library, wanted: int) -> Reading:
        """For sources too long to read: it reads `passages`, searches for what they lack, and reads again."""
        readings: list[Reading] = []
        seen: set[Receipt] = set()
        while passages and len(readings) < SEARCH_ROUNDS:
            may_search = len(readings) + 1 < SEARCH_ROUNDS
            readings.append(await self._read_all(angle, passages, library, wanted, may_search))
            seen.update(passages)
            hits = [hit for query in readings[-1].searches[:4] for hit in library.search(query, HITS_A_SEARCH)]
            passages = [hit for hit in dict.fromkeys(hits) if hit not in seen]
        return Reading(merged([reading.findings for reading in readings]), list(seen))

    async def _read_all(
        self, angle: str, passages: list[Receipt], library: Library, wanted: int, may_search: bool
    ) -> Reading:
        slices = Dossier(library, passages).slices(await self._slice_size())
        if len(slices) > 1:
            wanted = max(3, math.ceil(wanted * len(self.gateway.settings.angles) / len(slices)))
        task = {"angle": angle, "wanted": wanted, "is_part": len(slices) > 1, "may_search": may_search}
        answers = await together(
            self.ask_json(Notes, lambda notes: notes, 60 * wanted + 250, dossier=part, reads=bool(passages), **task)
            for part in slices
        )
        findings = [_findings(notes, part) for notes, part in zip(answers, slices, strict=True)]
        return Reading(merged(findings), passages, [query for notes in answers for query in notes.search])

    async def _slice_size(self) -> int:
        window = await self.gateway.window(self.role)
        spoken = tokens_in(" ".join([self.system_prompt, *self.feedback]))
        return max(window // 5, int((window - ROOM_FOR_TASK) / MARGIN) - spoken)


def facts_in(notes: list[Note], dossier: Dossier) -> list[Fact]:
    """Where there are sources, a note that names no passage of theirs is not a finding."""
    facts = []
    for note in notes:
        receipts = dossier.named(f"p{str(key).strip('[p] ')}" for key in note.passages)
        if receipts or not dossier.passages:
            facts.append(Fact(text=one_line(note.fact), receipts=receipts))
    return facts


def merged(results: list[Findings]) -> Findings:
    whole = Findings(facts=[fact for result in results for fact in result.facts])
    for name in ("conflicts", "risks", "open_questions"):
        remarks = [one_line(remark) for result in results for remark in getattr(result, name)]
        setattr(whole, name, list(dict.fromkeys(remarks)))
    return whole


def _findings(notes: Notes, dossier: Dossier) -> Findings:
    remarks = notes.model_dump(include={"conflicts", "risks", "open_questions"})
    return Findings(facts=facts_in(notes.facts, dossier), **remarks)
