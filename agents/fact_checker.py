"""The judge of copydesk/checking/, for a strong model: it reads claims in their paragraph, beside their evidence."""

from copydesk.agents.role import Role
from copydesk.checking.claims import Claim, Decision
from copydesk.checking.evidence import candidates_for, is_short
from copydesk.checking.judging import BatchJudging, JudgesTask, batches_of
from copydesk.checking.rulings import Ruling, read_rulings
from copydesk.checking.verdict_cache import grounds_of
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Section
from copydesk.domain.text import digest, tokens_in
from copydesk.sources.library import Library
from copydesk.store.journal import Answer

TOKENS_PER_RULING = 30
TOKENS_KEPT_FREE = 3200  # for the form of the answer, code's questions, and the answer itself
TOKEN_MARGIN = 1.3  # tokens are only estimated


class FactChecker(Role):
    role = "fact_checker"
    failure = "verdicts_invalid_schema"

    def needs_translation(self, section: Section, library: Library) -> bool:
        """The judge reads any language, so only a search with nothing else to go by needs one."""
        return not is_short(library) and not any(span.cited for span in section.sentences)

    def find_evidence(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        return candidates_for(query, hints, library)

    def fingerprint(self, claim: Claim) -> str:
        return digest(self.endpoint.model, self.call.take, self.system_prompt, grounds_of(claim))

    async def decide(self, claims: list[Claim], library: Library) -> list[Decision]:
        window = await self.gateway.window(self.role)
        room = round((window - TOKENS_KEPT_FREE) / TOKEN_MARGIN) - tokens_in(self.system_prompt)
        batches = batches_of(claims, library, room)
        decided = await together(BatchJudging(batch, library, room, self._rule).decisions() for batch in batches)
        return [decision for batch in decided for decision in batch]

    async def _rule(self, task: JudgesTask) -> list[Ruling]:
        def read(answer: Answer) -> list[Ruling]:
            return read_rulings(answer.text, task.claim_count, [excerpt.sentence for excerpt in task.excerpts])

        return await self.ask(read, TOKENS_PER_RULING * task.claim_count, trim="excerpts", **task._asdict())
