"""Proposes edits to single sentences. The limits on them are in domain/editing.py."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from copydesk.agents.role import Role, bounded
from copydesk.agents.together import together
from copydesk.domain.evidence import Fact
from copydesk.domain.post import Post, Span
from copydesk.domain.text import language_of, one_line, sentence_ranges, tokens_in
from copydesk.sources.library import terms_of
from copydesk.store.journal import Answer

SECTIONS_A_CALL = 3


class Edit(BaseModel):
    n: int
    text: str  # empty to cut the sentence


class Edits(BaseModel):
    title: str = ""
    edits: list[Edit]


class Editor(Role):
    role, failure = "editor", "edits_invalid_schema"

    async def edit(
        self, post: Post, scope: list[int], facts: Sequence[Fact] = ()
    ) -> tuple[str, list[tuple[Span, str]]]:
        """A title, and new words for sentences in the sections `scope`."""
        spans = [span for number in scope for span in post.sections[number].sentences]
        if self.small:  # its polish does more harm than good
            failing = [span for span in spans if span.fails and not span.pinned]
            told = " ".join(receipt.prose for span in post.sentences for receipt in span.receipts)
            mended = await together(self._mend(span, facts, told) for span in failing)
            return "", list(zip(failing, mended, strict=True))

        # Each call reads the whole draft and edits a few sections, so that no answer is long.
        calls = math.ceil(len(scope) / SECTIONS_A_CALL)
        shares = [scope[n * len(scope) // calls : (n + 1) * len(scope) // calls] for n in range(calls)]
        answers = await together(self._edit_share(post, scope, share) for share in shares)
        return answers[0][0] if answers else "", [edit for _, edits in answers for edit in edits]

    async def _edit_share(self, post: Post, scope: list[int], share: list[int]) -> tuple[str, list[tuple[Span, str]]]:
        numbered = enumerate(((number, span) for number in scope for span in post.sections[number].sentences), 1)
        own = {n: span for n, (number, span) in numbered if number in share}

        def read(answer: Edits) -> tuple[str, list[tuple[Span, str]]]:
            texts = {edit.n: edit.text.strip().removeprefix(f"{edit.n}. ") for edit in answer.edits}
            return one_line(answer.title), [(span, texts[n]) for n, span in own.items() if n in texts]

        # Left free, a model gives back every sentence. Only feedback may call for that.
        polish = len(own) if self.state.context else len(share) if share != scope else SECTIONS_A_CALL
        failures = sum(span.fails for span in own.values())
        task: dict[str, Any] = {"title": post.title, "sections": [post.sections[n] for n in scope], "own": list(own)}
        schema = bounded(Edits, "edits", maxItems=failures + polish)
        return await self.ask_json(schema, read, 300 + 60 * failures, polish=polish, **task)

    async def _mend(self, span: Span, facts: Sequence[Fact], told: str) -> str:
        """The fact that the sentence bent, if no other tells it. Or else the sentence, shortened."""
        for said in (receipt.prose for receipt in span.nearest):
            is_ours = language_of(said) == self.brief.lang and any(fact.text.startswith(said) for fact in facts)
            own = set(terms_of(said))
            if is_ours and said not in told and len(own & set(terms_of(span.text))) > len(own) / 4:
                return said

        def read(answer: Answer) -> str:
            text = answer.text.strip().strip('"“”').split("\n")[0]
            ranges = sentence_ranges(text)
            is_whole = len(ranges) > 1 or (ranges and answer.finish != "length")
            text = text[: ranges[0][1]] if is_whole else ""
            # It may only take words away. Left free, it copies the evidence, which passes the check out of context.
            words = set(terms_of(text))
            return text if len(words - set(terms_of(span.text))) <= len(words) / 6 else ""

        size = 2 * tokens_in(span.text) + 10
        return await self.ask(read, size, {"may_be_cut": True}, span=span) if span.nearest else ""
