"""Reads the draft cold, and then tries to break it. It asks for changes, and rewrites nothing."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, StrictBool

from copydesk.agents.role import Loop, Role
from copydesk.checking.proofs import ErrorReport, ProofChecker
from copydesk.domain.concurrency import together
from copydesk.domain.figures import missing_figures
from copydesk.domain.outline import Outline, render_outline
from copydesk.domain.post import Post
from copydesk.domain.text import one_line, tokens_in
from copydesk.drafts.parsing import parse_post
from copydesk.drafts.patches import LabelledSection, in_parts, labelled
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library
from copydesk.state.agenda import Request
from copydesk.state.state import Review

MOST_REQUESTS = 7
MOST_TAGS = 5
TOOL_CALLS_A_DRAFT, TOOL_CALLS_A_REVISION = 5, 2


def _whole_number(value: Any) -> Any:
    return round(value) if isinstance(value, float) else value


def _section_of(place: Any) -> Any:
    """Block 2.3 is in section 2."""
    return str(place).partition(".")[0]


class Change(BaseModel):
    section: Annotated[int, BeforeValidator(_section_of)]
    change: str


class Score(BaseModel):
    """All that a small model is asked for, unless it rejects the draft."""

    score: Annotated[int, Field(ge=0, le=10), BeforeValidator(_whole_number)]
    passed: StrictBool = Field(alias="pass")


class Judgement(Score):
    requests: list[Change] = []
    risks: list[str] = []
    description: str = ""
    tags: list[str] = []


class JudgementWithErrors(Judgement):
    errors: list[ErrorReport] = []


class Critic(Role):
    role = "critic"
    failure = "review_invalid_schema"
    reads_dossier = True

    async def review(
        self,
        post: Post,
        outline: Outline,
        scope: list[int],
        dossier: Dossier | None = None,
        settled: Collection[str] = (),
        earlier: Review | None = None,
    ) -> Review:
        """Of the sections `scope`, outside the `settled` blocks. `earlier` is the review that led to this draft."""
        sizes = {number: tokens_in(section.text) for number, section in enumerate(post.sections)}
        parts = in_parts(sizes, await self.gateway.window(self.role) // 4)

        is_first_reading = not (earlier or settled or self.brief.kind == "adopted")
        calls = TOOL_CALLS_A_DRAFT if is_first_reading else TOOL_CALLS_A_REVISION

        async def review_part(numbers: list[int]) -> Review:
            own = [number for number in numbers if number in scope]
            closed = [n for n, section in enumerate(post.sections) if section.spans and n not in own]
            receipts = [r for number in own for span in post.sections[number].spans for r in span.receipts]
            sections = labelled(post, numbers, own, settled)
            is_worth_reading_cold = is_first_reading and not closed and not self.guest
            stumbles = await self._read_cold(post, sections) if is_worth_reading_cold else ""
            checker = ProofChecker(post.join(), dossier or Dossier(Library([])))
            return await self.ask_json(
                JudgementWithErrors,
                lambda answer: _review_with_errata(answer, checker, own, closed),
                700,
                dossier=dossier.favouring([*dossier.wanted, *receipts]) if dossier else None,
                post=post,
                plan=render_outline(outline, []).strip(),
                sections=sections,
                stumbles=stumbles,
                loop=Loop("Critic" if len(parts) == 1 else f"Critic {parts.index(numbers) + 1}", calls),
                is_steered=bool(settled),
                is_whole=len(parts) == 1,
                earlier=[request for request in earlier.requests if request.by == "critic"] if earlier else [],
                untold=_untold_figures(self.brief.notes, post),
                most=MOST_REQUESTS,
                has_sources=bool(checker.dossier.passages),
            )

        reviews = await together(review_part(part) for part in parts if set(part) & set(scope))
        return Review(
            score=min(review.score for review in reviews),
            passed=all(review.passed for review in reviews),
            requests=[request for review in reviews for request in review.requests][:MOST_REQUESTS],
            risks=[risk for review in reviews for risk in review.risks],
            errata=[erratum for review in reviews for erratum in review.errata],
            description=reviews[0].description,
            tags=reviews[0].tags,
        )

    async def _read_cold(self, post: Post, sections: list[LabelledSection]) -> str:
        """Where a newcomer stumbles. This call has neither the sources nor the plan, and so cannot fill in the gaps."""
        return await self.afresh().ask(
            lambda answer: answer.text, 300, task="cold_reader", post=post, sections=sections
        )

    def task_text(self, name: str, data: dict[str, Any]) -> str:
        return super().task_text(name, data).replace(f'for="{self.role}"', f'for="{name}"', 1)


def _untold_figures(notes: str, post: Post) -> list[str]:
    """The sentences of the author's notes that have a figure which the post lacks."""
    if not notes:
        return []
    text = post.join()
    return [span.plain for span in parse_post(notes).sentences if missing_figures(span.plain, text)][:MOST_REQUESTS]


def _review_with_errata(
    answer: JudgementWithErrors, checker: ProofChecker, scope: list[int], closed: Collection[int]
) -> Review:
    """If the errors are all that it objects to, they alone decide whether the draft goes back."""
    errata = checker.errata(answer.errors)
    answer.passed = answer.passed or bool(answer.errors and not answer.requests)
    return review_of(answer, scope, closed).model_copy(update={"errata": errata})


def review_of(answer: Judgement, scope: list[int], closed: Collection[int] = ()) -> Review:
    """What it asks only of the sections `closed` is passed on to the author, since the Writer may not touch them."""
    tags = list(dict.fromkeys(filter(None, map(one_line, answer.tags))))[:MOST_TAGS]
    review = Review(score=answer.score, passed=answer.passed, description=one_line(answer.description), tags=tags)
    if answer.requests and all(request.section in closed for request in answer.requests):
        left = [f"Section {request.section}: {one_line(request.change)}" for request in answer.requests]
        return review.model_copy(update={"passed": True, "risks": [*left, *answer.risks]})
    requests = [Request(section=r.section, change=one_line(r.change)) for r in answer.requests if r.section in scope]
    if not answer.passed and not requests:  # a rejection that names no section is about them all
        reason = one_line(" ".join([*(request.change for request in answer.requests), *answer.risks]))
        requests = [Request(section=n, change=reason or "Make it clearer and more concrete.") for n in scope]
    return review.model_copy(update={"requests": requests, "risks": answer.risks})
