"""Code groups the facts, and the model names the groups. After feedback it plans, and code places the facts."""

from collections.abc import Sequence

from pydantic import BaseModel, Field, create_model

from copydesk.agents.outliner import Outliner, heading
from copydesk.agents.small.grouping import grouped, place
from copydesk.agents.small.role import SmallRole
from copydesk.domain.evidence import Fact
from copydesk.domain.outline import Outline, SectionPlan
from copydesk.domain.text import one_line
from copydesk.sources.library import Library


class Named(BaseModel):
    heading: str = Field(min_length=1)


class Heading(Named):
    point: str


class SmallOutliner(SmallRole, Outliner):
    async def outline(
        self, facts: list[Fact], previous: Outline | None, library: Library, dropped: Sequence[str] = ()
    ) -> Outline:
        per_section = 300 if self.brief.lang == "zh" else 200
        count = min(9, max(3, round(self.brief.length / per_section)))
        parts = [] if self.feedback else grouped(facts, count, library)

        def read(answer: BaseModel) -> Outline:
            proposal = answer.model_dump()
            plans = [_plan(entry) for entry in proposal["sections"]]
            outline = Outline(title=heading(proposal["title"]), sections=plans)
            self.check_headings(outline, facts, library)
            for plan, part in zip(plans, parts, strict=False):
                plan.facts = [fact.id for fact in part]
            if not parts:
                place(facts, plans, library)
            return outline.fitted(self.brief.length)

        task = {"facts": facts, "parts": parts, "previous": previous, "count": len(parts) or count}
        return await self.ask_json(_form(len(parts), count), read, 100 * count + 80, trim="facts", **task)

    def known_text(self, heading: str, facts: list[Fact], library: Library) -> str:
        return " ".join([self.brief.topic, *self.feedback, *library.titles.values(), *(fact.text for fact in facts)])


def _form(groups: int, count: int) -> type[BaseModel]:
    """A heading for each group or, with no groups, about `count` sections."""
    if groups:
        named = Field(min_length=groups, max_length=groups)
        return create_model("Proposal", title=(str, ...), sections=(list[Named], named))
    planned = Field(min_length=2, max_length=count + 2)
    return create_model("Proposal", title=(str, ...), sections=(list[Heading], planned))


def _plan(entry: dict[str, str]) -> SectionPlan:
    return SectionPlan(heading=heading(entry["heading"]), point=one_line(entry.get("point", "")))
