"""Reads a whole draft for the errors that would mislead a reader, and proves them. Then it tries to refute each."""

from typing import Literal

from pydantic import BaseModel

from copydesk.agents.role import Loop, Role
from copydesk.checking.proofs import ErrorReport, ProofChecker
from copydesk.domain.concurrency import together
from copydesk.domain.errata import Erratum
from copydesk.domain.text import tokens_in
from copydesk.drafts.patches import in_parts
from copydesk.sources.dossier import Dossier
from copydesk.sources.secrets import mask_secrets

TOOL_CALLS, TOOL_CALLS_TO_REFUTE = 16, 4
MOST_DOSSIER = 30_000  # tokens. The FactChecker holds each sentence against the sources, and the tools reach the rest

NumberedLines = list[tuple[int, str]]


class ErrorReports(BaseModel):
    errors: list[ErrorReport]


class SecondOpinion(BaseModel):
    report: int
    reason: str = ""
    verdict: Literal["stands", "doubtful", "refuted"]


class SecondOpinions(BaseModel):
    opinions: list[SecondOpinion]


class Reviewer(Role):
    role = "reviewer"
    reads_dossier = True

    @property
    def reading_limit(self) -> int:
        return min(super().reading_limit, MOST_DOSSIER)

    async def review(self, markdown: str, dossier: Dossier) -> list[Erratum]:
        """The errata that survive a second reading. A draft with none costs one call."""
        parts = await self._parts_of(markdown)

        async def review_part(lines: NumberedLines, name: str) -> list[Erratum]:
            checker = ProofChecker(markdown, dossier)
            errata = await self.ask_json(
                ErrorReports,
                lambda answer: checker.errata(answer.errors),
                1200,
                dossier=dossier,
                loop=Loop(name, TOOL_CALLS),
                lines=lines,
                is_whole=len(parts) == 1,
                has_sources=bool(dossier.passages),
            )
            return await self._not_refuted(errata, lines, dossier, Loop(f"Second {name}", TOOL_CALLS_TO_REFUTE))

        names = ["Reviewer"] if len(parts) == 1 else [f"Reviewer {n}" for n in range(1, len(parts) + 1)]
        found = await together(map(review_part, parts, names))
        return [erratum for errata in found for erratum in errata]

    async def not_refuted(self, errata: list[Erratum], markdown: str, dossier: Dossier) -> list[Erratum]:
        """Gives the second reading to errata that another role found."""
        kept = []
        for lines in await self._parts_of(markdown) if errata else []:
            own = [erratum for erratum in errata if erratum.line in dict(lines)]
            kept += await self._not_refuted(own, lines, dossier, Loop("Reviewer", TOOL_CALLS_TO_REFUTE))
        return kept

    async def _not_refuted(
        self, errata: list[Erratum], lines: NumberedLines, dossier: Dossier, loop: Loop
    ) -> list[Erratum]:
        """This call has the reports and their proofs, but none of the reasoning that led to them."""
        if not errata:
            return []
        return await self.ask_json(
            SecondOpinions,
            lambda answer: _upheld(errata, answer),
            100 * len(errata),
            task="second_reading",
            dossier=dossier,
            loop=loop,
            lines=lines,
            errata=errata,
        )

    async def _parts_of(self, markdown: str) -> list[NumberedLines]:
        """The whole draft, unless it is too long for the model's window."""
        lines = dict(enumerate(mask_secrets(markdown).split("\n"), 1))
        sizes = {number: tokens_in(line) + 2 for number, line in lines.items()}
        parts = in_parts(sizes, await self.gateway.window(self.role) // 3)
        return [[(number, lines[number]) for number in part] for part in parts]


def _upheld(errata: list[Erratum], answer: SecondOpinions) -> list[Erratum]:
    verdicts = {opinion.report: opinion.verdict for opinion in answer.opinions}
    kept = []
    for number, erratum in enumerate(errata, 1):
        if number not in verdicts:
            raise ValueError(f"it has no opinion on report {number}")
        if verdicts[number] != "refuted":
            kept.append(erratum if verdicts[number] == "stands" else erratum.as_doubt())
    return kept
