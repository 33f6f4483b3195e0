"""Takes a passage's most telling sentences as they stand, since the model bends what it restates."""

import math

from pydantic import BaseModel, Field

from copydesk.agents.researcher import Reading, Researcher
from copydesk.agents.small.role import SmallRole
from copydesk.agents.together import together
from copydesk.domain.evidence import Fact, Receipt
from copydesk.domain.figures import missing_figures
from copydesk.domain.findings import Findings
from copydesk.domain.section import Section
from copydesk.domain.text import language_of, one_line
from copydesk.drafts.parsing import parse_spans
from copydesk.sources.extracts import extracts
from copydesk.sources.library import Library
from copydesk.store.journal import Answer


class Finding(BaseModel):
    fact: str = Field(min_length=1)
    passages: list[int] = []


class SmallResearcher(SmallRole, Researcher):
    @property
    def facts_wanted(self) -> int:
        """The Writer has the facts alone, so they must be as long as the post."""
        words_each = 75 if self.brief.lang == "zh" else 40
        return math.ceil(max(9, self.brief.length / words_each) / len(self.door.settings.angles))

    @property
    def passages_wanted(self) -> int:
        return self.facts_wanted

    async def everything(self, library: Library) -> None:
        return None

    async def get_ready(self, shares: list[list[Receipt]], library: Library) -> None:
        """Its prompts share no opening."""

    async def explore(self, angle: str, passages: list[Receipt], library: Library, wanted: int) -> Reading:
        return Reading(await self.research(angle, passages, library, wanted), passages)

    async def research(self, angle: str, passages: list[Receipt], library: Library, wanted: int) -> Findings:
        """It mixes passages up, so it reads one at a time."""
        length = self.brief.length / len(self.door.settings.angles) / max(1, len(passages))
        shares = [[passage] for passage in passages] or [[]]
        notes = await together(self._note(angle, share, library, length) for share in shares)
        return Findings(facts=[fact for facts in notes for fact in facts])

    async def _note(self, angle: str, share: list[Receipt], library: Library, length: float) -> list[Fact]:
        """The model is asked only about a passage in the other language, or with no sentence to take."""
        if share and language_of(share[0].prose) == self.brief.lang:
            facts = extracts(share[0], library, self.brief.topic, length)
            if facts:
                return facts
        size = 130 if self.brief.lang == "zh" else 75
        notes = await self.ask(_notes, size, {"may_be_cut": True}, passages=share, angle=angle)
        return grounded(notes, share, library)


def _notes(answer: Answer) -> list[Finding]:
    sentences = Section(spans=parse_spans(answer.text)).sentences
    whole = sentences[:-1] if answer.finish == "length" else sentences
    return [Finding(fact=span.plain) for span in whole if span.length > 4 and span.plain[-1] not in ":："][:3]


def grounded(findings: list[Finding], passages: list[Receipt], library: Library) -> list[Fact]:
    """The findings that rest on a passage which was shown, and that add no figure of their own."""
    if not passages:
        return [Fact(text=one_line(finding.fact)) for finding in findings]
    facts = []
    for finding in findings:
        receipts = [passages[n - 1] for n in dict.fromkeys(finding.passages) if 1 <= n <= len(passages)]
        if not receipts or missing_figures(finding.fact, library.with_titles(receipts)):  # misnumbered
            receipts = [max(passages, key=lambda passage: library.coverage(finding.fact, passage.prose))]
        if not missing_figures(finding.fact, library.with_titles(receipts)):
            facts.append(Fact(text=one_line(finding.fact), receipts=receipts))
    return facts
