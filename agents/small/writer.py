"""Rewords each section's facts one for one, all sections at once. Code then lands the post on its length."""

import math
import re
from typing import Any, Self

from copydesk.agents.small.role import SmallRole
from copydesk.agents.writer import Assignment, Writer
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Fact
from copydesk.domain.figures import figures_in
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.text import language_of, unescaped
from copydesk.drafts.alignment import align_rewrite
from copydesk.drafts.answers import read_draft
from copydesk.drafts.edit_limits import drop_repeats
from copydesk.state.agenda import Request
from copydesk.state.state import TOLERANCE
from copydesk.store.journal import Answer

NUMBERING = r" *\d\d?(?:[.)] +|、|\.(?=[^\d\s]))(?=\S)"
ITEM = re.compile(rf"^{NUMBERING}", re.M)
ITEM_ADVICE_OR_QUESTION = re.compile(rf"^(?:{NUMBERING}|(?=You should|建议|.*[?？]\s*$))(.+)", re.M)
ECHOED_TAG = re.compile(r"</?(?:question|response|answer|voice)>|^<topic>.*", re.M)
LABEL = re.compile(r"^(?:Question|Advice|问题)[:：] *")
LEAD_IN = re.compile(r"\A[^\n]{0,80}[:：]\n\n(?=[^\W\d])")  # as in "Here is the revised section:"
LINES_A_PARAGRAPH = 5

AIM = 0.8 * TOLERANCE  # leaves the Editor some room
FAILS, HAS_NO_FIGURE, HAS_A_FIGURE = range(3)  # what a sentence is worth

EXTENSIONS = 6
TOLD = 0.6  # the share of a fact's words that a draft has when it has told it


def as_paragraphs(text: str) -> str:
    """Numbered lines as prose, with any question or advice around them."""
    text = ECHOED_TAG.sub("", text)
    if not ITEM.search(text):
        return text
    lines = [LABEL.sub("", line.replace("**", "").strip()) for line in ITEM_ADVICE_OR_QUESTION.findall(text)]
    paragraphs = math.ceil(len(lines) / LINES_A_PARAGRAPH)
    size = math.ceil(len(lines) / paragraphs)
    gap = " " if language_of(text) == "en" else ""
    return "\n\n".join(gap.join(lines[at : at + size]) for at in range(0, len(lines), size))


def shortfall(post: Post, outline: Outline, number: int) -> int:
    return outline.sections[number - 1].length - post.sections[number].length


def cut_to_length(post: Post, outline: Outline, numbers: list[int], target: int) -> None:
    def longest_first() -> list[int]:
        return sorted(numbers, key=lambda number: shortfall(post, outline, number))

    for number in longest_first():
        section = post.sections[number]
        excess = post.length - round(target * (1 + AIM))
        if excess > 0:
            over_budget = -shortfall(post, outline, number)
            shorten(section, section.length - min(over_budget, excess + 10), keep_figures=True)
    order = longest_first()
    for keep_figures in (True, False):  # if that was not enough
        for number in order:
            section = post.sections[number]
            excess = post.length - int(target * (1 + TOLERANCE))
            if excess > 0:
                shorten(section, section.length - excess - 20, keep_close=False, keep_figures=keep_figures)


def shorten(section: Section, length: int, keep_close: bool = True, keep_figures: bool = False) -> None:
    """Cuts towards `length`: what fails, then what has no figure, from the end. The opening stays."""
    units = _units(section)
    candidates = units[1:-1] if keep_close else units[1:]
    candidates.reverse()
    for unit in sorted(candidates, key=_worth):
        if any(span.pinned for span in unit) or (keep_figures and _worth(unit) == HAS_A_FIGURE):
            continue
        if section.length - sum(span.length for span in unit) / 2 >= length:
            _cut(section, unit)


def _units(section: Section) -> list[list[Span]]:
    """What can be cut at once: a sentence of a paragraph, or a whole list or table."""
    units = []
    for block in section.blocks:
        sentences = [span for span in block.spans if not span.literal]
        if block.kind == "paragraph":
            units += [[span] for span in sentences]
        elif sentences:
            units.append(sentences)
    return units


def _worth(unit: list[Span]) -> int:
    if all(span.fails for span in unit):
        return FAILS
    return HAS_A_FIGURE if any(figures_in(span.plain, small_words=False) for span in unit) else HAS_NO_FIGURE


def _cut(section: Section, unit: list[Span]) -> None:
    block = next(block for block in section.blocks if any(span is unit[0] for span in block.spans))
    if block.kind == "paragraph":
        section.cut(unit[0])
    else:
        section.patch(block, [])


class SmallWriter(SmallRole, Writer):
    def expected_tokens(self, sources: int, runs_code: bool) -> tuple[int, int, int]:
        return 30 * self.brief.length, 0, 4 * self.brief.length

    async def compose(self, job: Assignment) -> Post:
        post = job.post.model_copy(deep=True)
        await together(self._write_section(job, post, number) for number in job.numbers)
        drop_repeats(post, job.numbers)
        numbers = [number for number in job.numbers if number]
        if not (job.target and numbers):
            return post
        for attempt in range(EXTENSIONS):
            gap = job.target - post.length
            if gap > AIM / 2 * job.target:
                shortest = max(numbers, key=lambda number: shortfall(post, job.outline, number))
                await self._extend_section(job, post, shortest, min(max(gap, 50), 130), attempt)
            drop_repeats(post, numbers)
        cut_to_length(post, job.outline, numbers, job.target)
        return post

    async def write(
        self, outline: Outline, number: int, facts: list[Fact], old: Section, requests: list[Request], length: int
    ) -> Section:
        new = await self._ask_for(outline, number, facts, length, old=old, requests=requests, so_far="")
        return align_rewrite(old, new)

    async def extend(self, outline: Outline, number: int, facts: list[Fact], old: Section, length: int) -> Section:
        """`old` with a new paragraph: it spoils what it rewrites."""
        ending = old.sentences[-1].plain if old.sentences else ""
        more = await self._ask_for(outline, number, facts, length, old=Section(), requests=[], so_far=ending)
        section = old.model_copy(deep=True)
        blocks = section.blocks
        if number == len(outline.sections) and len(blocks) > 1:  # the post's last paragraph stays last
            blocks.pop()
        section.insert(blocks[-1] if blocks else None, more.spans)
        return section

    async def _write_section(self, job: Assignment, post: Post, number: int) -> None:
        old, requests = post.sections[number], job.requests_for([number])
        if requests and all(request.by == "code" for request in requests):
            for span in old.sentences:  # what fails goes, and an extension fills the gap
                if span.fails and not span.pinned:
                    old.cut(span)
            if old.sentences:
                return
        plan = job.outline.plan_of(number)
        keeps_its_length = not job.target and old.spans and number not in job.stale
        length = plan.length if plan and not keeps_its_length else old.length
        writer = self._hearing(number)
        post.sections[number] = await writer.write(job.outline, number, job.facts[number], old, requests, length)

    async def _extend_section(self, job: Assignment, post: Post, number: int, length: int, attempt: int) -> None:
        """Adds a paragraph from facts that the draft has not used, or else from new passages."""
        library, plan = job.dossier.library, job.outline.sections[number - 1]
        told = " ".join(span.plain for span in post.sentences)

        def untold(facts: list[Fact]) -> list[Fact]:
            return [fact for fact in facts if library.coverage(fact.text, told) < TOLD]

        facts = []
        if attempt % 2 == 0:
            own_first = sorted(untold(job.research.facts), key=lambda fact: fact.id not in plan.facts)
            facts = own_first[: length // 25]
        if not facts:
            passages = untold(job.more_facts(f"{self.brief.topic} {plan.heading} {plan.point}", 20))
            facts = passages[attempt // 2 :][: 1 + length // 90]
        facts = facts or job.facts[number][attempt:]
        if facts:
            writer = self._hearing(number)
            post.sections[number] = await writer.extend(job.outline, number, facts, post.sections[number], length)

    def _hearing(self, number: int) -> Self:
        """The same writer, without the feedback that was meant for other sections."""
        writer = self.afresh()
        for message in self.state.context:
            sections = message.metadata.get("sections")
            if not sections or number in sections:
                writer.state.context.append(message)
        return writer

    async def _ask_for(self, outline: Outline, number: int, facts: list[Fact], length: int, **task: Any) -> Section:
        quotes = [receipt.quote for fact in facts for receipt in fact.receipts]
        known = "".join([self.brief.notes, task["old"].text, *quotes, *self.feedback])

        def read(answer: Answer) -> Section:
            text = LEAD_IN.sub("", answer.text) if task["requests"] else as_paragraphs(answer.text)
            section = Section(heading=task["old"].heading, spans=read_draft(unescaped(text), known))
            if answer.finish == "length" and len(section.spans) > 1:
                section.spans.pop()
            if not section.length:
                raise ValueError("there is no prose in it")
            self.check_language([section])
            return section

        size = round(length * (1.9 if self.brief.lang == "zh" else 1.8)) + 40
        if number == len(outline.sections):  # a cut here would lose the post's ending
            size += size // 3
        how = {"may_be_cut": True, "temperature": self.call.temperature / 3}  # or it embroiders
        task |= {"outline": outline, "number": number, "plan": outline.plan_of(number), "length": length}
        return await self.ask(read, size, how, facts=facts, trim="facts", **task)
