"""Splits a question into sub-questions: the outline of a report."""

from pydantic import BaseModel, Field

from copydesk.agents.outliner import heading
from copydesk.agents.role import Role
from copydesk.domain.outline import Outline, SectionPlan


class Split(BaseModel):
    title: str = Field(min_length=1)
    questions: list[str] = Field(min_length=1, max_length=6)


class Planner(Role):
    role = "planner"
    failure = "plan_invalid_schema"

    async def plan(self, previous: Outline | None) -> Outline:
        def read(split: Split) -> Outline:
            plans = [SectionPlan(heading=question) for question in dict.fromkeys(map(heading, split.questions))]
            return Outline(title=heading(split.title), sections=plans).fitted(self.brief.length)

        return await self.ask_json(Split, read, 250, previous=previous)
