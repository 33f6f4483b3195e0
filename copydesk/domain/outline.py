"""The plan of a post."""

from pydantic import BaseModel

from copydesk.domain.evidence import Fact
from copydesk.domain.text import digest

# How outliner.md labels the plan's fields.
LABELS = {
    "reader": "Reader",
    "question": "Question",
    "answer": "Answer",
    "example": "Running example",
    "experiment": "Experiment",
    "opening": "Opening",
}
LIST_LABELS = {"cautions": "Careful", "left_out": "Left out"}


class SectionPlan(BaseModel):
    heading: str
    point: str = ""
    makes: list[str] = []  # the points that it must make
    exhibit: str = ""  # its table, code or diagram
    facts: list[str] = []
    length: int = 0

    @property
    def digest(self) -> str:
        """A section is written again when this changes, so a field that is not used must not count."""
        parts: list[object] = [self.point or self.heading, self.facts, self.length]
        if self.makes or self.exhibit:
            parts += [self.makes, self.exhibit]
        return digest(*parts)


class Outline(BaseModel):
    title: str
    sections: list[SectionPlan]
    reader: str = ""
    question: str = ""  # the one that the post answers
    answer: str = ""
    example: str = ""  # that runs through the post
    experiment: str = ""  # what the author wants tried for it
    cautions: list[str] = []  # what is outdated or in conflict
    left_out: list[str] = []
    opening: str = ""  # what the text before the first heading does; empty if there is none
    opening_length: int = 0

    @property
    def length(self) -> int:
        return self.opening_length + sum(plan.length for plan in self.sections)

    def plan_of(self, number: int) -> SectionPlan | None:
        """Section 0 is the opening. It answers for what the plan says of the post as a whole."""
        if number:
            return self.sections[number - 1]
        if not self.opening:
            return None
        whole = [self.reader, self.question, self.answer, self.example, *self.cautions, *self.left_out]
        return SectionPlan(heading="", point=self.opening, makes=whole, length=self.opening_length)

    def fitted(self, length: int) -> "Outline":
        """The same outline with budgets that add up to `length`."""
        weights = [plan.length or 1 + len(plan.facts) for plan in self.sections]
        total = self.opening_length + sum(weights)
        outline = self.model_copy(deep=True)
        outline.opening_length = round(length * self.opening_length / total)
        for plan, weight in zip(outline.sections, weights, strict=True):
            plan.length = round(length * weight / total)
        return outline


def render_outline(outline: Outline, facts: list[Fact]) -> str:
    """The text of outliner.md, which `drafts.outline_file` reads back."""
    blocks = [f"# {outline.title}"]
    for name, label in LABELS.items():
        if getattr(outline, name):
            blocks.append(f"**{label}:** {getattr(outline, name)}")
    if outline.opening:
        blocks.append(f"Length: {outline.opening_length}")
    for name, label in LIST_LABELS.items():
        blocks += [f"**{label}:** {item}" for item in getattr(outline, name)]
    for number, plan in enumerate(outline.sections, 1):
        blocks += [f"## {number}. {plan.heading}", plan.point, *_details(plan, facts)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _details(plan: SectionPlan, facts: list[Fact]) -> list[str]:
    length = f"Length: {plan.length}"
    if not (plan.makes or plan.exhibit):
        texts = {fact.id: fact.text for fact in facts}
        return [length, "\n".join(f"- [{key}] {texts[key]}" for key in plan.facts if key in texts)]
    details = ["\n".join(f"- {point}" for point in plan.makes)]
    if plan.exhibit:
        details.append(f"**Exhibit:** {plan.exhibit}")
    if plan.facts:
        details.append(f"**Findings:** {', '.join(plan.facts)}")
    return [*details, length]
