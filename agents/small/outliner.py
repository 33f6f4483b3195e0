"""Code groups the facts, and the model names the groups. After feedback it plans, and code places the facts."""

import math
from collections.abc import Sequence
from itertools import groupby

from pydantic import BaseModel, Field, create_model

from copydesk.agents.outliner import Outliner, heading
from copydesk.agents.small.role import SmallRole
from copydesk.domain.evidence import Fact
from copydesk.domain.outline import Outline, SectionPlan
from copydesk.domain.text import one_line
from copydesk.sources.library import Library

# What each part of a post tends to say, in the order that the model is asked to plan them.
ARC = (
    "motivation problem obstacle need prevent limit history first 为了 问题 需要 复杂 简介",
    "design mechanism work step use build enable check 步骤 例如 首先 然后 输入",
    "overhead performance memory cost slower penalty trade-off 性能 优点 局限 提高 对比",
    "phase status official support default plan future 发展 应用 未来",
)


def grouped(facts: list[Fact], count: int, library: Library) -> list[list[Fact]]:
    """The facts in at most `count` sections: each source in its own order, and the sources along the ARC."""
    sources = {receipt.source for fact in facts for receipt in fact.receipts}
    arc = {source: _place_on_arc(source, facts, library) for source in sources}
    ordered = sorted(facts, key=lambda fact: [(arc[r.source], r.source, r.start) for r in fact.receipts])
    units = [list(own) for _, own in groupby(ordered, lambda fact: fact.receipts)]  # a passage's facts stay together
    if len(units) < count:
        units = [[fact] for fact in ordered]
    parts: list[list[Fact]] = [[] for _ in range(count)]
    placed = 0
    for unit in units:
        middle = placed + len(unit) / 2
        parts[int(middle * count / len(facts))] += unit
        placed += len(unit)
    return [part for part in parts if part]


def _place_on_arc(source: str, facts: list[Fact], library: Library) -> float:
    said = " ".join(fact.text for fact in facts if fact.receipts and fact.receipts[0].source == source)
    fits = [library.coverage(part, said) + 3 * library.coverage(part, library.titles[source]) for part in ARC]
    return sum(place * fit for place, fit in enumerate(fits)) / (sum(fits) or 1)


def place(facts: list[Fact], plans: list[SectionPlan], library: Library) -> None:
    """Gives each passage's facts to the section whose words they share, and no section more than its share."""
    groups = [list(group) for _, group in groupby(facts, lambda fact: fact.receipts or fact.id)]
    pairs = _best_pairs_first(groups, plans, library)
    homes: dict[int, int] = {}  # from a group to its section
    fair_share = len(groups) / len(plans)
    for most in (math.floor(fair_share), math.ceil(fair_share)):
        for group, section in pairs:
            if group not in homes and list(homes.values()).count(section) < most:
                homes[group] = section

    def as_sources_tell_it(group: int) -> list[tuple[str, int]]:
        return [(receipt.source, receipt.start) for receipt in groups[group][0].receipts]

    for group in sorted(range(len(groups)), key=as_sources_tell_it):
        plans[homes[group]].facts += [fact.id for fact in groups[group]]


def _best_pairs_first(groups: list[list[Fact]], plans: list[SectionPlan], library: Library) -> list[tuple[int, int]]:
    """Every group with every section. What counts is how much better a section suits it than the others do."""
    arc = ARC if len(plans) >= len(ARC) else ARC[:-1]
    subjects = [f"{plan.heading} {plan.point} {arc[n * len(arc) // len(plans)]}" for n, plan in enumerate(plans)]
    ranked = []
    for group, facts in enumerate(groups):
        text = " ".join([*(fact.text for fact in facts), *(receipt.prose for receipt in facts[0].receipts)])
        fits = [library.coverage(subject, text) for subject in subjects]
        mean = sum(fits) / len(fits)
        ranked += [(mean - fit, group, section) for section, fit in enumerate(fits)]
    return [(group, section) for _, group, section in sorted(ranked)]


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
