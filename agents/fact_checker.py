"""The strong judge: reads sentences in context beside their evidence, and decides. See copydesk/checking/."""

from copydesk.agents.role import Role
from copydesk.checking.claims import Case
from copydesk.checking.evidence import candidates_for, is_short
from copydesk.checking.judging import Docket, Hearing, batches_of
from copydesk.checking.rulings import Ruling, read_rulings
from copydesk.checking.verdict_cache import substance_of
from copydesk.domain.concurrency import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Section, Span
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

    def gather(self, library: Library, query: str, hints: list[Receipt]) -> list[Receipt]:
        return candidates_for(query, hints, library)

    def basis(self, case: Case) -> str:
        return digest(self.endpoint.model, self.call.take, self.system_prompt, substance_of(case))

    async def check(self, cases: list[Case], library: Library) -> list[Span]:
        """The sentences, in order, each with its verdict."""
        window = await self.door.window(self.role)
        room = round((window - TOKENS_KEPT_FREE) / TOKEN_MARGIN) - tokens_in(self.system_prompt)
        hearings = [Hearing(batch, library, room, self._rule_on) for batch in batches_of(cases, room)]
        verdicts = []
        for batch in await together(hearing.verdicts() for hearing in hearings):
            verdicts += batch
        return verdicts

    async def _rule_on(self, docket: Docket) -> list[Ruling]:
        def read(answer: Answer) -> list[Ruling]:
            return read_rulings(answer.text, docket.sentences, [exhibit.sentence for exhibit in docket.exhibits])

        return await self.ask(read, TOKENS_PER_RULING * docket.sentences, trim="exhibits", **docket._asdict())
