"""Turns the author's earlier posts into a style sheet. Only the sheet reaches other roles, never the samples."""

import re
from typing import ClassVar

from pydantic import BaseModel, Field

from copydesk.agents.role import Role
from copydesk.domain.figures import names_in
from copydesk.domain.style import Style, runs_of
from copydesk.domain.text import one_line, tokens_in
from copydesk.drafts.parsing import parse_post

QUOTED_RUN = 5  # words in a row


class Sheet(BaseModel):
    rules: list[str] = Field(min_length=1)
    imitation: str = ""  # a paragraph in the voice, on an everyday subject


class Stylist(Role):
    role = "stylist"
    failure = "voice_invalid_schema"
    form: ClassVar[type[BaseModel]] = Sheet
    size: ClassVar[int] = 900

    async def learn(self, samples: list[str]) -> str:
        posts = [[span.plain for span in parse_post(sample).sentences] for sample in samples]
        shown = await self.to_show(samples, posts)
        sheet = await self.ask_json(self.form, _as_sheet, self.size, samples=shown, trim="samples")

        # A rule that quotes a sample, or holds a name or a figure, could carry a fact into the post.
        quoted = runs_of(" ".join(samples), QUOTED_RUN)
        rules = Style.of([sentence for post in posts for sentence in post]).rules()
        for rule in sheet.rules:
            if not (runs_of(rule, QUOTED_RUN) & quoted or names_in(rule) or re.search(r"\d", rule)):
                rules.append(one_line(rule))
        text = "".join(f"- {rule}\n" for rule in rules)
        if sheet.imitation and not runs_of(sheet.imitation, 2 * QUOTED_RUN) & runs_of(" ".join(samples), 10):
            text += f"\nHow it sounds, on another subject:\n\n> {one_line(sheet.imitation)}\n"
        return text

    async def to_show(self, samples: list[str], posts: list[list[str]]) -> list[str]:
        """Whole samples, since a voice is also in how a post opens, turns and ends. Too long a one is cut."""
        most = min(await self.door.window(self.role) // 2, 40_000)
        shown = []
        for sample in samples:
            if most > 0:
                shown.append(sample[: len(sample) * most // max(tokens_in(sample), most)])
            most -= tokens_in(sample)
        return shown


def _as_sheet(answer: BaseModel) -> Sheet:
    return Sheet.model_validate(answer.model_dump())
