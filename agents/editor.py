"""Reads the draft as a reader sees it, and proposes new words for single sentences. Code holds it to its limits."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from pydantic import BaseModel

from copydesk.agents.role import Role
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Fact
from copydesk.domain.post import Post, Span
from copydesk.domain.text import one_line, tokens_in
from copydesk.drafts.patches import digest_of, in_parts

Proposals = list[tuple[Span, str]]


class SentenceEdit(BaseModel):
    n: int
    text: str  # empty to cut the sentence


class Edits(BaseModel):
    title: str = ""
    edits: list[SentenceEdit]


class Editor(Role):
    role = "editor"
    failure = "edits_invalid_schema"
    cuts_what_still_fails: ClassVar[bool] = False  # the Writer, who has the sources, mends it better

    async def edit(
        self, post: Post, scope: list[int], facts: Sequence[Fact] = (), settled: Collection[str] = ()
    ) -> tuple[str, Proposals]:
        """A title, and new words for sentences in the sections `scope`, outside the `settled` blocks."""
        sizes = {number: tokens_in(post.sections[number].text) for number in scope}
        parts = in_parts(sizes, await self.gateway.window(self.role) // 4)
        answers = await together(self._edit_part(post, part, settled) for part in parts)
        title = answers[0][0] if answers else ""
        return title, [proposal for _, proposals in answers for proposal in proposals]

    async def _edit_part(self, post: Post, numbers: list[int], settled: Collection[str]) -> tuple[str, Proposals]:
        spans = open_sentences(post, numbers, settled)
        if not spans:
            return "", []

        def read(answer: Edits) -> tuple[str, Proposals]:
            texts = {edit.n: edit.text.strip().removeprefix(f"({edit.n}) ") for edit in answer.edits}
            return one_line(answer.title), [(span, texts[n]) for n, span in enumerate(spans, 1) if n in texts]

        places = {id(span): n for n, span in enumerate(spans, 1)}
        failing = {n: span for n, span in enumerate(spans, 1) if span.fails}
        sections = [(post.sections[number].heading, _numbered(post, number, places)) for number in numbers]
        return await self.ask_json(
            Edits, read, 400 + 60 * len(failing), title=post.title, sections=sections, failing=failing
        )


def open_sentences(post: Post, scope: list[int], settled: Collection[str]) -> list[Span]:
    """Those that the Editor may change."""
    spans = []
    for number in scope:
        for block in post.sections[number].blocks:
            if digest_of(block) not in settled:
                spans += [span for span in block.spans if not span.literal and not span.pinned]
    return spans


def _numbered(post: Post, number: int, places: dict[int, int]) -> str:
    """The section's Markdown, with a number before each sentence that has one in `places`."""
    pieces = []
    for span in post.sections[number].spans:
        label = f"({places[id(span)]}) " if id(span) in places else ""
        pieces += [span.lead, label, span.text]
    return "".join(pieces)
