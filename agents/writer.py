"""The Writer writes the whole post and revises it by patches. It names passages, and code makes the citations."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from copydesk.agents.role import NO_LOOP, Loop, Role
from copydesk.code.diagrams import can_check_diagrams
from copydesk.domain.evidence import Fact, Findings
from copydesk.domain.outline import Outline, render_outline
from copydesk.domain.post import Post, Section
from copydesk.domain.text import language_of, tokens_in, unescaped
from copydesk.drafts.alignment import align_rewrite
from copydesk.drafts.answers import as_planned, post_in, read_post
from copydesk.drafts.patches import in_parts, labelled, patched
from copydesk.llm.call import OnText
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library
from copydesk.sources.passages import is_prose
from copydesk.state.agenda import Request
from copydesk.state.state import TOLERANCE
from copydesk.store.journal import Answer

LONGEST_ANSWER = 3500  # words
TOKENS_A_WORD = 2  # with ids, tables and code
LENGTH_TRIES = 2
TOOL_CALLS_A_DRAFT, TOOL_CALLS_A_REVISION = 6, 3
TURNS_WHEN_RUNNING = 25  # how many more calls the whole team makes when it can run code
# Shares of the length. They aim low, since word processors also count headings and Chinese punctuation.
AIM = {"en": 0.95, "zh": 0.95}
LEEWAY = {"en": (0.92, 1.02), "zh": (0.92, 0.99)}
READINGS = 8  # of the dossier after its first: three Researchers, the Outliner, and Writer and Critic twice


@dataclass
class Assignment:
    outline: Outline
    post: Post  # as it stands, with a section for each in the outline
    dossier: Dossier
    research: Findings
    facts: dict[int, list[Fact]]  # by section
    stale: list[int] = field(default_factory=list)  # sections to write from their plan
    requests: list[Request] = field(default_factory=list)
    scope: list[int] = field(default_factory=list)  # sections that may change
    settled: list[str] = field(default_factory=list)  # the digests of blocks that may not
    target: int | None = None  # the length to land on, if that is ours to hold
    facts_only: bool = False  # it is to write from `facts`, and the dossier holds no more than their passages
    on_draft: Callable[[list[Section]], None] = lambda sections: None  # hears a first draft as it grows

    @property
    def numbers(self) -> list[int]:
        """The sections that there is work on."""
        return sorted({*self.stale, *(request.section for request in self.requests)})

    @property
    def is_first_draft(self) -> bool:
        """Whether there is something to write, and no section that stays has any prose."""
        staying = [number for number in range(1, len(self.post.sections)) if number not in self.stale]
        return bool(self.stale) and not any(self.post.sections[number].sentences for number in staying)

    def requests_for(self, numbers: list[int]) -> list[Request]:
        return [request for request in self.requests if request.section in numbers]

    def facts_for(self, numbers: list[int]) -> list[Fact]:
        facts = {fact.text: fact for number in numbers for fact in self.facts.get(number, [])}
        return list(facts.values())

    def more_facts(self, query: str, limit: int) -> list[Fact]:
        if self.facts_only:
            return []
        return unused_passages(self.dossier.library, query, self.research.facts, self.post)[:limit]


def unused_passages(library: Library, query: str, facts: list[Fact], post: Post | None) -> list[Fact]:
    """Prose on `query` that neither the facts nor the post rest on, as facts with no key of their own."""
    used = [receipt for fact in facts for receipt in fact.receipts]
    if post:
        used += [receipt for span in post.sentences for receipt in span.receipts]
    unused = []
    for passage in filter(is_prose, library.search(query, 40)):
        if not any(r.source == passage.source and passage.start <= r.start < passage.end for r in used):
            unused.append(Fact(id="F0", text=passage.prose, receipts=[passage]))
    return unused


def listener_for(job: Assignment, known: Callable[[], str], before: list[Section]) -> OnText:
    """Tells the assignment of each finished paragraph. `before` are the sections of the earlier parts."""
    heard = 0

    def hear(text: str) -> None:
        nonlocal heard
        finished = text.rpartition("\n\n")[0]
        is_inside_a_fence = finished.count("```") % 2 == 1
        if len(finished) == heard or is_inside_a_fence:
            return
        heard = len(finished)
        with suppress(ValueError):  # the post has not begun yet
            sections = read_post(unescaped(post_in(finished)), known()).sections
            job.dossier.resolve_keys(sections)
            job.on_draft([*before, *sections[1:]] if before else sections)

    return hear


class Writer(Role):
    role = "writer"
    failure = "draft_missing"
    reads_dossier = True

    def expected_tokens(self, sources: int, runs_code: bool) -> tuple[int, int, int]:
        """What the whole team will read, read from the cache and write, with one revision."""
        read, written = 15_000 + 35 * self.brief.length, 3_000 + 7 * self.brief.length
        if sources > 0.7 * self.model.context_size:  # it is read once in slices, and after that only in part
            return read + sources + READINGS * self.model.context_size // 8, 0, written + sources // 50
        if runs_code:
            read, written = read + 5_000 * TURNS_WHEN_RUNNING, written + 500 * TURNS_WHEN_RUNNING
        cached = (READINGS + runs_code * TURNS_WHEN_RUNNING) * sources
        return read + sources + cached, cached, written

    async def compose(self, job: Assignment) -> Post:
        """The post with the assignment's work done."""
        post = job.post.model_copy(deep=True)
        if job.is_first_draft:
            await self._draft(job, post)
        elif job.numbers:
            await self._revise(job, post, job.stale, job.requests)
        for _ in range(LENGTH_TRIES):
            if not job.target or abs(post.length - job.target) <= 0.9 * TOLERANCE * job.target:
                break
            await self._revise(job, post, [], [], to_length=True)
        return post

    async def _draft(self, job: Assignment, post: Post) -> None:
        """A post too long for one answer is written in order, each part seeing what came before."""
        window = await self.gateway.window(self.role)
        budgets = {number: _budget(job.outline, number) for number in job.stale}
        for part in in_parts(budgets, min(LONGEST_ANSWER, window // 12)):
            lengths = {number: round(AIM[self.brief.lang] * budgets[number]) for number in part}
            length = sum(lengths.values())
            before = [section for section in post.sections[: part[0]] if section.spans]

            def read(answer: Answer, part: list[int] = part) -> list[Section]:
                return self._sections_in(answer.text, job, part)

            written = await self.ask(
                read,
                TOKENS_A_WORD * length + 300,
                on_text=listener_for(job, lambda: self._known(job), post.sections[: part[0]]),
                trim="before",
                before=before[::-1],  # the nearest first, since it is the tail that is trimmed
                lengths=lengths,
                numbers=part,
                is_whole=part == job.stale,
                length=length,
                **self._material(job, part, job.requests_for(part), TOOL_CALLS_A_DRAFT),
            )
            for number, section in zip(part, written, strict=True):
                post.sections[number] = align_rewrite(post.sections[number], section)
            job.on_draft([*post.sections[: part[-1] + 1], Section()])

    def _sections_in(self, text: str, job: Assignment, numbers: list[int]) -> list[Section]:
        """The sections `numbers` of an answer, under the plan's headings."""
        sections = as_planned(read_post(unescaped(post_in(text)), self._known(job)), job.outline, numbers)
        if not all(section.spans for section in sections):
            raise ValueError("the opening or a section is empty")
        self.check_language(sections)
        job.dossier.resolve_keys(sections)
        return sections

    async def _revise(
        self, job: Assignment, post: Post, stale: list[int], requests: list[Request], to_length: bool = False
    ) -> None:
        window = await self.gateway.window(self.role)
        sizes = {number: tokens_in(section.text) for number, section in enumerate(post.sections)}
        for part in in_parts(sizes, window // 4):
            scope = [number for number in part if number in job.scope]
            to_write = [number for number in stale if number in part]
            asked = [request for request in requests if request.section in part]
            if not (to_write or asked or (to_length and scope)):
                continue

            def read(answer: Answer, scope: list[int] = scope, to_write: list[int] = to_write) -> Post:
                result = patched(post, answer.text, self._known(job), scope, job.settled)
                if not all(_has_our_text(result.sections[number]) for number in to_write):
                    raise ValueError(f"sections {to_write} must be written")
                self.check_language([result.sections[number] for number in scope])
                return result

            length = sum(post.sections[number].length for number in part)
            target = (job.target or 0) * self._share(job, part)
            shortest, longest = (round(share * target) for share in LEEWAY[self.brief.lang])
            result = await self.ask(
                read,
                sum(sizes[n] for n in scope) // 2 + sum(TOKENS_A_WORD * _budget(job.outline, n) for n in to_write),
                task="writer_revision",
                sections=labelled(post, part, scope, job.settled),
                to_write=to_write,
                length=length,
                target=round(AIM[self.brief.lang] * target),
                shortest=shortest,
                longest=longest,
                **self._material(job, scope, asked, 0 if to_length else TOOL_CALLS_A_REVISION),
            )
            job.dossier.resolve_keys(result.sections)
            post.sections = result.sections

    def _material(self, job: Assignment, numbers: list[int], requests: list[Request], calls: int) -> dict[str, Any]:
        """What every task is given. `calls` is how many tool calls it may make."""
        facts = job.facts_for(numbers)
        others = job.research.facts if job.is_first_draft and not job.facts_only else []
        findings = [fact for fact in job.research.facts if fact in facts or fact in others]
        wanted = [receipt for fact in [*facts, *findings] for receipt in fact.receipts]
        for request in requests:
            wanted += job.dossier.named(re.findall(r"\b[pr]\d+", request.change))
            wanted += job.dossier.library.search(request.change, 3)
        wanted += [passage for number in numbers for span in job.post.sections[number].spans for passage in span.cited]
        return {
            "dossier": job.dossier.favouring(wanted),
            "cites": bool(job.dossier.passages),
            "outline": job.outline,
            "plan": render_outline(job.outline, []).strip(),
            "facts": [(fact.text, job.dossier.keys_of(fact.receipts)) for fact in facts],
            "facts_only": job.facts_only or not job.dossier.passages,
            "findings": [(fact, job.dossier.keys_of(fact.receipts), fact in facts) for fact in findings],
            "runs": {} if job.facts_only else job.dossier.runs_behind(wanted),
            "loop": NO_LOOP if job.facts_only else Loop(self.role.title(), calls),
            "may_draw": can_check_diagrams(),
            "dropped": job.research.dropped,
            "kept": [span for number in numbers for span in job.post.sections[number].spans if span.pinned],
            "requests": requests,
        }

    def _known(self, job: Assignment) -> str:
        """A link may stay only if its address is in here."""
        sources = job.dossier.library.sources.values()
        said = [self.brief.notes, *self.feedback, *(section.text for section in job.post.sections)]
        said += [receipt.quote for fact in job.facts_for(job.scope) for receipt in fact.receipts]
        said += [asset.path for asset in self.tool_context.assets()] if self.tool_context else []
        return "\n".join([*said, *(f"{source.url or ''}\n{source.text}" for source in sources)])

    def _share(self, job: Assignment, numbers: list[int]) -> float:
        return sum(_budget(job.outline, number) for number in numbers) / (job.outline.length or 1)

    def check_language(self, sections: list[Section]) -> None:
        prose = " ".join(span.plain for section in sections for span in section.sentences if not span.pinned)
        if prose and self.brief.lang == "zh" and language_of(prose) != "zh":
            raise ValueError("it must be in Chinese")


def _budget(outline: Outline, number: int) -> int:
    plan = outline.plan_of(number)
    return plan.length if plan else 0


def _has_our_text(section: Section) -> bool:
    return any(not span.pinned for span in section.spans)


class Summarizer(Writer):
    role = "summarizer"
