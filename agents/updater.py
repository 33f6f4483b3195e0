"""Proposes the smallest change to a sentence whose source has changed. It sees no more than the two."""

from typing import NamedTuple

from pydantic import BaseModel

from copydesk.agents.editor import SentenceEdit
from copydesk.agents.role import Role
from copydesk.domain.text import one_line, tokens_in


class Outdated(NamedTuple):
    sentence: str
    was: str  # what its source said
    now: str  # what it says; empty if that is gone


class Updates(BaseModel):
    edits: list[SentenceEdit]


class Updater(Role):
    role = "updater"
    failure = "edits_invalid_schema"

    async def update(self, paragraph: str, outdated: list[Outdated]) -> list[str]:
        """New words for each of the paragraph's `outdated` sentences. Empty ones cut it."""

        def read(answer: Updates) -> list[str]:
            texts = {edit.n: one_line(edit.text) for edit in answer.edits}
            return [texts.get(number, item.sentence) for number, item in enumerate(outdated, 1)]

        size = sum(40 + 2 * tokens_in(item.sentence) for item in outdated)
        return await self.ask_json(Updates, read, size, paragraph=paragraph, outdated=outdated)
