"""Errata: the errors that a reading of the whole draft found, each with its fix and its proof."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel

from copydesk.domain.post import Post
from copydesk.domain.text import one_line
from copydesk.markdown.splice import Splice, in_order, splice

Proof = Literal["ran", "post", "source", "none"]
PARSER = "A parser takes the fix, and says of the example as written"  # the `place` of that evidence
LONGEST_OUTPUT = 300  # characters of a failing run that are shown


class Evidence(BaseModel):
    """A part of a proof, copied by code: a run, another place in the draft, or a passage of a source."""

    place: str
    text: str
    source: str = ""  # the id of the source, if it is a passage


class Erratum(BaseModel):
    """With a proof it is an error, which fails the draft. Without one it is a doubt, which is only shown."""

    line: int
    quote: str  # exactly as the draft has it
    problem: str
    fix: str  # takes the place of `quote`
    proof: Proof = "none"
    evidence: list[Evidence] = []
    prefix: str = ""  # the text just before the quote
    suffix: str = ""  # and just after it. When either changes, the erratum no longer applies
    answer: Literal["", "asked", "dismissed"] = ""  # what became of offering its fix to the author

    @property
    def is_proved(self) -> bool:
        return self.proof != "none"

    @property
    def label(self) -> str:
        return "error" if self.is_proved else "doubt"

    @property
    def shown_quote(self) -> str:
        return one_line(self.quote)

    @property
    def remedy(self) -> str:
        if self.fix == self.quote:
            return ""
        return f"Write “{one_line(self.fix)}”." if self.fix.strip() else "Delete it."

    @property
    def summary(self) -> str:
        return f"“{self.shown_quote}”: {self.problem} {self.remedy}".strip()

    @property
    def details(self) -> list[str]:
        """Its proof and its fix, a line each. Of a run it gives only how the failing one ended."""
        lines = [f"{evidence.place}: “{one_line(evidence.text)}”" for evidence in self.evidence]
        if self.proof == "ran" and self.evidence and self.evidence[0].place != PARSER:
            output = self.evidence[0].text.rpartition("\n## Output\n")[2]
            printed = one_line(re.sub(r"(?m)^```+(text)?$", "", output))
            shown = printed if len(printed) <= LONGEST_OUTPUT else f"…{printed[-LONGEST_OUTPUT:]}"
            lines = [f"A run fails as written, and passes with the fix: {shown}"]
        return [*lines, self.remedy] if self.remedy else lines

    def is_same_as(self, other: "Erratum") -> bool:
        return (self.prefix, self.quote, self.suffix) == (other.prefix, other.quote, other.suffix)

    def as_doubt(self) -> "Erratum":
        return self.model_copy(update={"proof": "none", "evidence": []})

    def without_reasons(self) -> "Erratum":
        """Only the post's own words, for where the reasons would publish something private."""
        return self.model_copy(update={"problem": "", "fix": self.quote, "evidence": []})

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude={"prefix", "suffix", "answer"})

    def start_in(self, markdown: str) -> int | None:
        """The offset of the quote, if it still stands among the same words."""
        pattern = f"(?<={re.escape(self.prefix)}){re.escape(self.quote)}(?={re.escape(self.suffix)})"
        starts = [found.start() for found in re.finditer(pattern, markdown)]
        return min(starts, key=lambda start: abs(line_at(markdown, start) - self.line), default=None)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def without_vouched(errata: Iterable[Erratum], post: Post) -> list[Erratum]:
    """Leaves out the errata that lie in a sentence or an example for which the author vouches."""
    spans = [*post.sentences, *post.examples]
    vouched = [
        (range(line, line + span.text.count("\n") + 1), span.text)
        for span, line in zip(spans, post.sentence_lines() + post.example_lines(), strict=True)
        if span.is_vouched
    ]
    return [
        erratum
        for erratum in errata
        if not any(erratum.line in lines and erratum.quote in text for lines, text in vouched)
    ]


def standing(errata: Iterable[Erratum], post: Post) -> list[Erratum]:
    """The errata that still apply to `post`, each once, with the lines that they are on now."""
    markdown = post.join()
    found: dict[int, Erratum] = {}
    for erratum in errata:
        start = erratum.start_in(markdown)
        others = [evidence.text for evidence in erratum.evidence if erratum.proof == "post"]
        if start is not None and all(other in markdown for other in others):
            found.setdefault(start, erratum.model_copy(update={"line": line_at(markdown, start)}))
    return without_vouched((found[start] for start in sorted(found)), post)


def with_fixes(markdown: str, errata: Iterable[Erratum]) -> str:
    """The text with each fix in place, and its own line ends. A fix that overlaps an earlier one is left out."""
    line_end = "\r\n" if "\r\n" in markdown else "\n"
    fixes: list[Splice] = []
    for erratum in errata:
        pattern = r"\r?\n".join(map(re.escape, erratum.quote.split("\n")))
        places = [found for found in re.finditer(pattern, markdown) if line_at(markdown, found.start()) == erratum.line]
        fixes += [Splice(*place.span(), erratum.fix.replace("\n", line_end)) for place in places[:1]]
    apart: list[Splice] = []
    for fix in in_order(fixes):
        if not apart or apart[-1].end <= fix.start:
            apart.append(fix)
    return splice(markdown, apart)
