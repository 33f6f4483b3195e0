"""Decides the argument: a title, and for each section a point, its facts and its length."""

import math
import re
from itertools import groupby

from pydantic import BaseModel, Field, create_model

from copydesk.agents.role import Role
from copydesk.domain.evidence import Fact
from copydesk.domain.figures import missing_figures
from copydesk.domain.outline import Outline, Plan
from copydesk.domain.text import language_of, one_line
from copydesk.sources.library import Library

# What each part of a post tends to say, in the order that a small model is asked to plan them.
ARC = (
    "motivation problem obstacle need prevent limit history first 为了 问题 需要 复杂 简介",
    "design mechanism work step use build enable check 步骤 例如 首先 然后 输入",
    "overhead performance memory cost slower penalty trade-off 性能 优点 局限 提高 对比",
    "phase status official support default plan future 发展 应用 未来",
)


class Named(BaseModel):
    heading: str = Field(min_length=1)


class Heading(Named):
    point: str


class Entry(Heading):
    point: str = ""
    facts: list[str] = []
    length: int = Field(0, ge=0)


class Proposal(BaseModel):
    title: str = Field(min_length=1)
    sections: list[Entry] = Field(min_length=1, max_length=20)


class Outliner(Role):
    role, failure = "outliner", "outline_invalid_schema"

    async def outline(self, facts: list[Fact], previous: Outline | None, library: Library) -> Outline:
        per_section = 300 if self.brief.lang == "zh" else 200
        count = min(9, max(3, round(self.brief.length / per_section) + (not self.small)))
        schema: type[BaseModel] = Proposal
        parts = grouped(facts, count, library) if self.small and not self.state.context else []
        if self.small:  # code places the facts: beforehand, unless the author has asked for other sections
            sections = Field(min_length=len(parts) or 2, max_length=len(parts) or count + 2)
            entries = list[Named] if parts else list[Heading]
            schema = create_model("Proposal", title=(str, ...), sections=(entries, sections))

        said = [message.get_text_content() or "" for message in self.state.context]
        given = " ".join([self.brief.topic, *said, *library.titles.values(), *(fact.text for fact in facts)])

        def read(answer: BaseModel) -> Outline:
            proposal = Proposal.model_validate(answer.model_dump())
            plans = [
                Plan.model_validate(entry.model_dump() | {"heading": heading(entry.heading)})
                for entry in proposal.sections
            ]
            if self.brief.lang == "zh" and language_of(proposal.title + "".join(p.heading for p in plans)) != "zh":
                raise ValueError("the title and the headings must be in Chinese")
            for text in [proposal.title, *(plan.heading for plan in plans)]:
                if library.sources and re.search(r"\d", text) and (lacking := missing_figures(text, given)):
                    raise ValueError(f"no fact gives the {lacking[0]} in {text!r}")
            for plan in plans:
                plan.point, plan.facts = one_line(plan.point), [fact.id for fact in facts if fact.id in plan.facts]
            for plan, part in zip(plans, parts, strict=False):
                plan.facts = [fact.id for fact in part]
            if not any(plan.facts for plan in plans):
                place(facts, plans, library)
            return Outline(title=heading(proposal.title), sections=plans).fitted(self.brief.length)

        task = {"facts": facts, "parts": parts, "previous": previous, "count": len(parts) or count}
        return await self.ask_json(schema, read, 100 * count + 80, trim="facts", **task)


def heading(text: str) -> str:
    return re.sub(r"^[#\s]+|^(?:Section|Part) \d+[:.] *|^\d+[.、)]\s*(?!\d)|[\s#]+$", "", one_line(text)) or "…"


def grouped(facts: list[Fact], count: int, library: Library) -> list[list[Fact]]:
    """The facts in at most `count` sections: each source in its own order, and the sources along the ARC."""

    def place_on_arc(source: str) -> float:
        said = " ".join(fact.text for fact in facts if fact.receipts and fact.receipts[0].source == source)
        fit = [library.coverage(part, said) + 3 * library.coverage(part, library.titles[source]) for part in ARC]
        return sum(n * share for n, share in enumerate(fit)) / (sum(fit) or 1)

    arc = {source: place_on_arc(source) for source in {r.source for fact in facts for r in fact.receipts}}
    ordered = sorted(facts, key=lambda fact: [(arc[r.source], r.source, r.start) for r in fact.receipts])
    passages = [list(own) for _, own in groupby(ordered, lambda fact: fact.receipts)]
    parts: list[list[Fact]] = [[] for _ in range(count)]
    for unit in passages if len(passages) >= count else [[fact] for fact in ordered]:
        parts[int((sum(map(len, parts)) + len(unit) / 2) * count / len(facts))] += unit
    return list(filter(None, parts))


def place(facts: list[Fact], plans: list[Plan], library: Library) -> None:
    """Gives each passage's facts to the section whose words they share, and no section more than its share."""
    groups = [list(group) for _, group in groupby(facts, lambda fact: fact.receipts or fact.id)]
    roles = ARC if len(plans) >= len(ARC) else ARC[:-1]
    about = [f"{p.heading} {p.point} {roles[n * len(roles) // len(plans)]}" for n, p in enumerate(plans)]
    texts = [" ".join([*(fact.text for fact in group), *(r.prose for r in group[0].receipts)]) for group in groups]
    fit = [[library.coverage(words, text) for words in about] for text in texts]
    # What counts is how much better a section suits the facts than the others do.
    ranked = sorted((sum(row) / len(row) - value, g, n) for g, row in enumerate(fit) for n, value in enumerate(row))
    pairs = [(plans[n], groups[g]) for _, g, n in ranked]
    homes: dict[str, Plan] = {}
    for share in (len(groups) // len(plans), math.ceil(len(groups) / len(plans))):
        for plan, group in pairs:
            if group[0].id not in homes and sum(home is plan for home in homes.values()) < share:
                homes[group[0].id] = plan
    for group in sorted(
        groups, key=lambda group: [(r.source, r.start) for r in group[0].receipts]
    ):  # as sources tell it
        homes[group[0].id].facts += [fact.id for fact in group]
