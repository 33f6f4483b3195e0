"""Investigates the sources from one angle. The model names its evidence by id, and code keeps the quotes."""

import math
from typing import NamedTuple

from pydantic import BaseModel, Field

from copydesk.agents.role import MARGIN, NO_LOOP, Loop, Role, room_for_tools
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Fact, Findings, Receipt
from copydesk.domain.text import one_line, tokens_in
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library

TOOL_CALLS = 8
ROOM_FOR_TASK = 4500  # tokens, with the answer


class Note(BaseModel):
    fact: str = Field(min_length=1)
    passages: list[str | int] = []
    stakes: str = ""
    remedy: str = ""
    documented: bool = True
    against_thesis: bool = False


class Notes(BaseModel):
    facts: list[Note]
    conflicts: list[str] = []
    risks: list[str] = []
    open_questions: list[str] = []


class Reading(NamedTuple):
    findings: Findings
    passages: list[Receipt]  # that were read


class Researcher(Role):
    role = "researcher"
    failure = "research_invalid_schema"
    reads_dossier = True

    @property
    def facts_wanted(self) -> int:
        """From each angle."""
        return math.ceil(min(36, max(18, self.brief.length / 100)) / len(self.gateway.settings.angles))

    @property
    def passages_wanted(self) -> int:
        """For each angle, where they have to be picked."""
        return 40

    async def everything(self, library: Library) -> dict[str, list[Receipt]] | None:
        """All the passages, by angle, or None if the Researchers are to search instead.

        Sources that only fit the window in slices are read once, for all angles together.
        """
        angles, dossier = self.gateway.settings.angles, Dossier(library)
        fits = dossier.tokens <= await self._slice_size()
        if dossier.tokens > self.reading_limit or (self.can_run_code and not fits):
            return None
        if not fits:
            return {"; ".join(f"{name}: {words}" for name, words in angles.items()): dossier.passages}
        return dict.fromkeys(angles, dossier.passages)

    async def get_ready(self, shares: list[list[Receipt]], library: Library) -> None:
        """Puts the dossier in the provider's cache, if the Researchers all read the same."""
        if len(shares) > 1 and all(share == shares[0] for share in shares) and not self.guest:
            dossier = Dossier(library, shares[0])
            if dossier.tokens <= await self._slice_size():
                await self.warm_cache(dossier)

    async def research(self, angle: str, passages: list[Receipt], library: Library, name: str = "") -> Reading:
        """With no passages, it works from its own knowledge. With a `name` to work under, it has tools."""
        slices = Dossier(library, passages).slices(await self._slice_size())
        wanted, loop = self.facts_wanted, Loop(name, TOOL_CALLS) if name else NO_LOOP
        if len(slices) > 1:
            wanted, loop = max(3, math.ceil(wanted * len(self.gateway.settings.angles) / len(slices))), NO_LOOP

        async def read(part: Dossier) -> Findings:
            task = {"angle": angle, "wanted": wanted, "reads": bool(passages), "is_part": not part.is_whole}
            notes = await self.ask_json(Notes, lambda notes: notes, 150 * wanted + 250, dossier=part, loop=loop, **task)
            remarks = notes.model_dump(include={"conflicts", "risks", "open_questions"})
            return Findings(facts=facts_in(notes.facts, part), **remarks)

        findings = await together(map(read, slices))
        return Reading(merged(findings), [*passages, *slices[0].looked_up])

    async def _slice_size(self) -> int:
        window = await self.gateway.window(self.role)
        spoken = tokens_in(" ".join([self.system_prompt, *self.feedback]))
        free = int((window - ROOM_FOR_TASK) / MARGIN) - spoken
        return max(window // 5, free - room_for_tools(free))


def facts_in(notes: list[Note], dossier: Dossier) -> list[Fact]:
    """Where there are sources, a note that names no passage of theirs is not a finding."""
    facts = []
    for note in notes:
        keys = [str(key).strip("[] ") for key in note.passages]
        receipts = dossier.named(f"p{key}" if key.isdecimal() else key for key in keys)
        if receipts or not dossier.passages:
            fact = Fact(text=one_line(note.fact), receipts=receipts)
            fact.stakes, fact.remedy = one_line(note.stakes), one_line(note.remedy)
            fact.is_discovery, fact.is_against_thesis = bool(receipts) and not note.documented, note.against_thesis
            facts.append(fact)
    return facts


def merged(results: list[Findings]) -> Findings:
    whole = Findings(facts=[fact for result in results for fact in result.facts])
    for name in ("conflicts", "risks", "open_questions"):
        remarks = [one_line(remark) for result in results for remark in getattr(result, name)]
        setattr(whole, name, list(dict.fromkeys(remarks)))
    return whole
