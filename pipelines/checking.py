"""Gives a post's sentences their verdicts, for every command that needs them."""

from functools import partial

from copydesk.agents.fact_checker import FactChecker
from copydesk.agents.together import together
from copydesk.checking.precedents import Precedents
from copydesk.checking.sections import SectionChecker
from copydesk.domain.evidence import Fact
from copydesk.domain.post import Post, Section
from copydesk.domain.state import State
from copydesk.pipelines.context import Run
from copydesk.pipelines.languages import in_source_languages


async def check_sentences(run: Run, post: Post, same_evidence: bool = False, earlier: Post | None = None) -> None:
    """Gives a verdict to each sentence that has none.

    With `same_evidence`, a sentence is held against the receipts that it has. Verdicts in `earlier` are reused.
    """
    library = run.library
    checker = SectionChecker(
        judge=await run.hire(FactChecker),
        library=library,
        precedents=Precedents(earlier.sentences if earlier else [], library),
        translate=partial(in_source_languages, run),
        facts=run.state.facts,
    )
    if same_evidence:
        await together(checker.check_against_receipts(section) for section in post.all_sections)
    else:
        await together(checker.check(section, _planned_facts(run.state, section)) for section in post.all_sections)


def _planned_facts(state: State, section: Section) -> list[Fact]:
    facts = []
    for plan in state.outline.sections if state.outline else []:
        if plan.digest == section.plan:
            facts += [fact for fact in state.facts if fact.id in plan.facts]
    return facts
