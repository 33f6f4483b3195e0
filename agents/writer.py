"""Writes one section from its facts. It cites fact keys; code makes citations only of what is then checked."""

from typing import Any

from loguru import logger

from copydesk.agents.role import Role
from copydesk.domain.drafts import as_paragraphs, read_draft
from copydesk.domain.edits import carry_over
from copydesk.domain.evidence import Fact
from copydesk.domain.outline import Outline
from copydesk.domain.post import Section
from copydesk.domain.state import Request
from copydesk.domain.text import language_of
from copydesk.store.journal import Answer


class Writer(Role):
    role, failure = "writer", "draft_missing"

    async def write(
        self, outline: Outline, number: int, facts: list[Fact], old: Section, requests: list[Request], length: int
    ) -> Section:
        """Section `number`, about `length` long: a first draft, or `old` changed as `requests` ask."""
        new = await self._compose(outline, number, facts, length, old=old, requests=requests, so_far="")
        return carry_over(old, new)

    async def extend(self, outline: Outline, number: int, facts: list[Fact], old: Section, length: int) -> Section:
        """`old` with a new paragraph: a small model spoils what it rewrites."""
        ending = old.sentences[-1].plain if old.sentences else ""
        more = await self._compose(outline, number, facts, length, old=Section(), requests=[], so_far=ending)
        section = old.model_copy(deep=True)
        # The post's last paragraph stays last.
        at = max(i for i, s in enumerate(old.spans) if i == 0 or "\n\n" in s.lead) if old.spans else 0
        at = at if number == len(outline.sections) and at else len(old.spans)
        more.spans[0].lead = "\n\n" * bool(at) + more.spans[0].lead
        section.spans[at:at] = more.spans
        return section

    async def _compose(self, outline: Outline, number: int, facts: list[Fact], length: int, **task: Any) -> Section:
        known = self.brief.notes + task["old"].text + "".join(r.quote for fact in facts for r in fact.receipts)
        known += "".join(message.get_text_content() or "" for message in self.state.context)

        def read(answer: Answer) -> Section:
            text = as_paragraphs(answer.text) if self.small and not task["requests"] else answer.text
            section = Section(heading=task["old"].heading, spans=read_draft(text, known))
            if answer.finish == "length" and len(section.spans) > 1:
                section.spans.pop()
            if invented := {key for span in section.spans for key in span.keys} - {fact.id for fact in facts}:
                logger.trace("Removed citations that the Writer invented: {}", invented)
            if not section.length:
                raise ValueError("there is no prose in it")
            if self.brief.lang == "zh" and language_of(" ".join(s.plain for s in section.sentences)) != "zh":
                raise ValueError("it must be in Chinese")
            return section

        plan = outline.sections[number - 1] if number else None
        size = round(length * (1.9 if self.brief.lang == "zh" else 1.8)) + 40
        size += size // 3 * (number == len(outline.sections))  # a cut here would lose the post's ending
        how = {"may_be_cut": True, "temperature": self.call.temperature / 3} if self.small else {}  # or it embroiders
        return await self.ask(
            read, size, how, outline=outline, number=number, plan=plan, facts=facts, length=length, trim="facts", **task
        )
