"""Gathers facts from one angle. The model names passages by number; code keeps the quotes."""

from typing import Any

from pydantic import BaseModel, Field

from copydesk.agents.role import Role
from copydesk.agents.together import together
from copydesk.domain.evidence import Fact, Receipt, Research
from copydesk.domain.figures import missing_figures
from copydesk.domain.parse import parse_spans
from copydesk.domain.post import Section
from copydesk.domain.text import language_of, one_line
from copydesk.sources.extracts import extracts
from copydesk.sources.library import Library
from copydesk.store.journal import Answer


class Finding(BaseModel):
    fact: str = Field(min_length=1)
    passages: list[int] = []


class Findings(BaseModel):
    facts: list[Finding]
    risks: list[str] = []
    open_questions: list[str] = []


class Researcher(Role):
    role, failure = "researcher", "research_invalid_schema"

    async def research(self, angle: str, passages: list[Receipt], library: Library, wanted: int) -> Research:
        """With no passages, it works from its own knowledge."""
        task: dict[str, Any] = {"angle": angle, "titles": library.titles, "wanted": wanted, "trim": "passages"}
        if self.small:
            length = self.brief.length / len(self.door.settings.angles) / max(1, len(passages))
            notes = await together(
                self._note(share, library, length, task) for share in [[p] for p in passages] or [[]]
            )
            return Research(facts=[fact for facts in notes for fact in facts])
        found = await self.ask_json(Findings, lambda answer: answer, 60 * wanted + 100, passages=passages, **task)
        facts = grounded(found.facts, passages, library)
        return Research(facts=facts, risks=found.risks, open_questions=found.open_questions)

    async def _note(self, share: list[Receipt], library: Library, length: float, task: dict) -> list[Fact]:
        """A small model mixes passages up and bends what it restates. So it reads one, and only if it must."""
        is_in_our_language = share and language_of(share[0].prose) == self.brief.lang
        if is_in_our_language and (facts := extracts(share[0], library, self.brief.topic, length)):
            return facts
        size = 130 if self.brief.lang == "zh" else 75
        return grounded(await self.ask(_notes, size, {"may_be_cut": True}, passages=share, **task), share, library)


def _notes(answer: Answer) -> list[Finding]:
    sentences = Section(spans=parse_spans(answer.text)).sentences
    whole = sentences[:-1] if answer.finish == "length" else sentences
    return [Finding(fact=span.plain) for span in whole if span.length > 4 and span.plain[-1] not in ":："][:3]


def grounded(findings: list[Finding], passages: list[Receipt], library: Library) -> list[Fact]:
    """The findings that rest on a passage which was shown, and that add no figure of their own."""
    facts = []
    for finding in findings:
        receipts = [passages[n - 1] for n in dict.fromkeys(finding.passages) if 1 <= n <= len(passages)]
        if passages and (not receipts or missing_figures(finding.fact, library.with_titles(receipts))):  # misnumbered
            receipts = [max(passages, key=lambda passage: library.coverage(finding.fact, passage.prose))]
        if not passages or not missing_figures(finding.fact, library.with_titles(receipts)):
            facts.append(Fact(text=one_line(finding.fact), receipts=receipts))
    return facts
