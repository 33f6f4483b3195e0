"""Decides the argument: who it is for, what it answers, and what each section does towards that."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from copydesk.agents.role import Role
from copydesk.domain.evidence import Fact
from copydesk.domain.figures import missing_figures
from copydesk.domain.outline import LABELS, LIST_LABELS, Outline, SectionPlan, render_outline
from copydesk.domain.text import language_of, one_line
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library

NUMBERING_OR_HASHES = re.compile(r"^[#\s]+|^(?:Section|Part) \d+[:.] *|^\d+[.、)]\s*(?!\d)|[\s#]+$")


class Entry(BaseModel):
    heading: str = ""
    keep: int | None = None  # the number that it had in the last plan, if nothing but its heading changes
    point: str = ""
    facts: list[str] = []
    length: int = Field(0, ge=0)


class Proposal(BaseModel):
    """A field that is left out stays as it was in the last plan."""

    title: str = ""
    reader: str = ""
    answer: str = ""
    left_out: list[str] = []
    opening: str = ""
    opening_length: int = Field(0, ge=0)
    sections: list[Entry] = Field(min_length=1, max_length=40)


class Outliner(Role):
    role = "outliner"
    failure = "outline_invalid_schema"
    reads_dossier = True

    async def outline(
        self, facts: list[Fact], previous: Outline | None, library: Library, dropped: Sequence[str] = ()
    ) -> Outline:
        """`dropped` are the facts that the author struck out."""
        dossier = Dossier(library).favouring(receipt for fact in facts for receipt in fact.receipts)

        async def plan(facts: list[Fact], own_plan: Outline | None = None) -> Outline:
            def read(proposal: Proposal) -> Outline:
                outline = _outline(proposal, previous, facts)
                self.check_headings(outline, facts, library)
                return outline

            return await self.ask_json(
                Proposal,
                read,
                1200 + self.brief.length // 3,
                dossier=dossier,
                trim="facts",
                facts=facts,
                dropped=dropped,
                previous=render_outline(previous, facts) if previous else "",
                own_plan=render_outline(own_plan, []) if own_plan else "",
            )

        if previous or not any(fact.is_discovery for fact in facts):
            return await plan(facts)
        # A plan that starts from the findings follows whatever the Researchers happened to try.
        return await plan(facts, own_plan=await plan([]))

    def check_headings(self, outline: Outline, facts: list[Fact], library: Library) -> None:
        """Headings get no verdict later, so their language and figures are looked at here."""
        headings = [outline.title, *(plan.heading for plan in outline.sections)]
        if self.brief.lang == "zh" and language_of("".join(headings)) != "zh":
            raise ValueError("the title and the headings must be in Chinese")
        if not library.sources:
            return
        for text in headings:
            if not re.search(r"\d", text):
                continue
            lacking = missing_figures(text, self.known_text(text, facts, library))
            if lacking:
                raise ValueError(f"no fact gives the {lacking[0]} in {text!r}")

    def known_text(self, heading: str, facts: list[Fact], library: Library) -> str:
        """Where the figures in a heading may come from."""
        passages = [passage.prose for passage in library.search(heading, 20)]
        told = [self.brief.topic, *self.feedback, *library.titles.values(), *(fact.text for fact in facts)]
        return " ".join(told + passages)


def heading(text: str) -> str:
    return NUMBERING_OR_HASHES.sub("", one_line(text)) or "…"


def _outline(proposal: Proposal, previous: Outline | None, facts: list[Fact]) -> Outline:
    outline = previous.model_copy(deep=True) if previous else Outline(title="", sections=[])
    if not (proposal.title or outline.title):
        raise ValueError("the plan has no title")
    if proposal.title:
        outline.title = heading(proposal.title)
    for name in proposal.model_fields_set & LABELS.keys():
        setattr(outline, name, one_line(getattr(proposal, name)))
    for name in proposal.model_fields_set & LIST_LABELS.keys():
        setattr(outline, name, [one_line(item) for item in getattr(proposal, name)])
    outline.sections = [_section_plan(entry, previous, facts) for entry in proposal.sections]
    outline.opening_length = proposal.opening_length or outline.opening_length or outline.length // 8
    if not outline.opening:
        outline.opening_length = 0
    return outline


def _section_plan(entry: Entry, previous: Outline | None, facts: list[Fact]) -> SectionPlan:
    if previous and entry.keep and 1 <= entry.keep <= len(previous.sections):
        kept = previous.sections[entry.keep - 1]
        renamed = {"heading": heading(entry.heading or kept.heading), "point": kept.point}
        return kept.model_copy(update=renamed, deep=True)
    if not entry.heading.strip():
        raise ValueError("a section has no heading")
    return SectionPlan(
        heading=heading(entry.heading),
        point=one_line(entry.point),
        facts=[fact.id for fact in facts if fact.id in entry.facts],
        length=entry.length or 150,
    )
