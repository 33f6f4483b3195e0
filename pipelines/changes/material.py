"""Changes to the facts and the sources."""

from copydesk.domain.evidence import Fact, Findings, Receipt, Skipped
from copydesk.domain.text import one_line
from copydesk.drafts.edit_limits import repeats
from copydesk.pipelines.changes.steering import run_again
from copydesk.state.state import State

DROPPED_BY_AUTHOR = "dropped by the author"


def set_research(state: State, research: Findings, merge: bool = True) -> None:
    """A fact that was there before keeps its key, so that the sections made from it can stay."""
    keys = {fact.text: fact.id for fact in state.facts}
    dropped = state.research.dropped if state.research else []
    last = max((int(key[1:]) for key in keys.values()), default=0)
    facts: dict[str, Fact] = {}
    for fact in research.facts:
        is_new = fact.text not in keys
        is_repeat = merge and is_new and any(repeats(fact.text, other) for other in facts)
        if is_repeat or fact.text in facts or fact.text in dropped:
            continue
        if is_new:
            last += 1
        facts[fact.text] = fact.model_copy(update={"id": keys.get(fact.text, f"F{last}")})
    if state.kind != "report" and state.outline and facts.keys() != keys.keys():
        run_again(state, "outliner")
    state.research = research.model_copy(update={"facts": list(facts.values()), "dropped": dropped})


def drop_facts(state: State, keys: set[str], by_author: bool = False) -> None:
    """The Writer reads the sources itself, so it has to be told of a fact that the author struck out."""
    if state.research:
        if by_author:
            state.research.dropped += [fact.text for fact in state.facts if fact.id in keys]
        state.research.facts = [fact for fact in state.facts if fact.id not in keys]
    if state.outline:
        for plan in state.outline.sections:
            plan.facts = [key for key in plan.facts if key not in keys]
    state.research_key = ""


def drop_source(state: State, id: str, reason: str) -> None:
    """What rested on it is checked again against the others."""

    def others(receipts: list[Receipt]) -> list[Receipt]:
        return [receipt for receipt in receipts if receipt.source != id]

    source = next(source for source in state.sources or [] if source.id == id)
    state.sources = [other for other in state.sources or [] if other is not source]
    state.skipped.append(Skipped(location=source.location, reason=one_line(reason)))
    drop_facts(state, {fact.id for fact in state.facts if fact.receipts and not others(fact.receipts)})
    for fact in state.facts:
        fact.receipts = others(fact.receipts)
    for section in state.draft.all_sections if state.draft else []:
        for span in section.spans:
            span.cited = others(span.cited)
            if any(receipt.source == id for receipt in span.receipts + span.nearest):
                span.verdict, span.example, span.receipts, span.nearest = None, None, [], []
    state.rounds = []
