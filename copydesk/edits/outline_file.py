"""Reads outliner.md as the author left it."""

import re

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Fact
from copydesk.domain.outline import LABELS, LIST_LABELS, Outline, SectionPlan
from copydesk.domain.post import Section
from copydesk.domain.text import one_line
from copydesk.drafts.parsing import parse_post

DEFAULT_LENGTH = 120
LENGTH_LINE = re.compile(r"\W*(?:length|篇幅)\W*(\d+)", re.I)
FACT_LINE = re.compile(r"\s*[-*+] +\\?\[(F\d+)\\?\](.*)")
BULLET = re.compile(r"\s*[-*+] +(.*)")
NUMBERING = re.compile(r"^\d+[.、)]\s*(?!\d)")
FIELDS = {label.lower(): name for name, label in (LABELS | LIST_LABELS).items()}


def parse_outline(markdown: str, facts: list[Fact]) -> Outline:
    post = parse_post(markdown)
    head, *sections = post.sections
    if not sections:
        raise BadInput("outliner.md has no sections. Start each with a line such as `## Why it matters`.")
    outline = Outline(title=post.title, sections=[_section_plan(section, facts) for section in sections])
    remarks = _read_head(head, outline)
    if outline.opening:
        outline.opening = one_line(f"{outline.opening} {remarks}")
    else:
        outline.sections[0].point = one_line(f"{remarks} {outline.sections[0].point}")
    return outline


def _read_head(head: Section, outline: Outline) -> str:
    """Fills in what the plan says of the whole post, and returns whatever else the author wrote there."""
    remarks = []
    for line in _lines(head):
        label, text = _labelled(line)
        field = FIELDS.get(label)
        length = LENGTH_LINE.match(line)
        if field in LIST_LABELS:
            getattr(outline, field).append(text)
        elif field:
            setattr(outline, field, text)
        elif length and outline.opening:
            outline.opening_length = int(length[1])
        else:
            remarks.append(line)
    return " ".join(remarks)


def _section_plan(section: Section, facts: list[Fact]) -> SectionPlan:
    texts = {fact.id: fact.text for fact in facts}
    plan = SectionPlan(heading=NUMBERING.sub("", section.heading), length=DEFAULT_LENGTH)
    remarks = []
    for line in _lines(section):
        label, text = _labelled(line)
        length, fact, bullet = LENGTH_LINE.match(line), FACT_LINE.match(line), BULLET.match(line)
        if fact:
            plan.facts.append(fact[1])
            remarks.append(one_line(fact[2]).replace(texts.get(fact[1], ""), "", 1))
        elif length:
            plan.length = int(length[1])
            remarks.append(line[length.end() :].strip().removeprefix("words").removeprefix("字"))
        elif bullet:
            plan.makes.append(one_line(bullet[1]))
        elif label == "exhibit":
            plan.exhibit = text
        elif label == "findings":
            plan.facts += re.findall(r"F\d+", text)
        else:
            remarks.append(line)
    plan.point = one_line(" ".join(remarks))
    return plan


def _lines(section: Section) -> list[str]:
    return [line for line in section.text.split("\n") if line.strip()]


def _labelled(line: str) -> tuple[str, str]:
    """The label and the text of a line such as `**Reader:** an engineer`."""
    label, colon, text = line.partition(":")
    if not colon:
        return "", line
    return label.strip("* ").lower(), one_line(text.removeprefix("**"))
