"""Turns the author's earlier posts into a style sheet. Only the sheet reaches other roles, never the samples."""

import re
from typing import ClassVar, NamedTuple

from pydantic import BaseModel, Field

from copydesk.agents.role import Role
from copydesk.domain.figures import names_in
from copydesk.domain.text import length_of, one_line, tokens_in, words_of
from copydesk.drafts.parsing import parse_post

QUOTED_RUN = 5  # words in a row


class Style(NamedTuple):
    """Words a sentence; the rest are uses in a thousand words."""

    sentence_length: float
    i: float
    we: float
    you: float
    contractions: float

    @classmethod
    def of(cls, sentences: list[str]) -> "Style":
        text = " ".join(sentences)
        patterns = (
            r"\b(I|[Mm]y|me)\b|我(?!们)",
            r"(?i)\b(we|our|us)\b|我们",
            r"(?i)\byour?\b|[你您]",
            r"(?i)\w['’](t|re|ll|ve|d|m)\b|\b(it|that|there|here|let|what)['’]s\b",
        )
        words = length_of(text) or 1
        return cls(words / (len(sentences) or 1), *(1000 * len(re.findall(p, text)) / words for p in patterns))

    def rules(self) -> list[str]:
        persons = [f'"{word}"' for word, rate in (("I", self.i), ("we", self.we), ("you", self.you)) if rate > 3]
        return [
            f"Sentences average {self.sentence_length:.0f} words.",
            f"Say {' and '.join(persons)} often." if persons else "Stay impersonal.",
            "Use contractions (it's, don't)." if self.contractions > 4 else "Avoid contractions.",
        ]


def runs_of(text: str, size: int) -> set[tuple[str, ...]]:
    """Every run of `size` words, to find what one text has copied from another."""
    words = words_of(text)
    return {tuple(words[at : at + size]) for at in range(len(words) - size + 1)}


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
        most = min(await self.gateway.window(self.role) // 2, 40_000)
        shown = []
        for sample in samples:
            if most > 0:
                shown.append(sample[: len(sample) * most // max(tokens_in(sample), most)])
            most -= tokens_in(sample)
        return shown


def _as_sheet(answer: BaseModel) -> Sheet:
    return Sheet.model_validate(answer.model_dump())
