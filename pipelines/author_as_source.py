"""Keeps the sources that are the author's own, their notes and what they told, true to the conversation."""

from copydesk.domain.evidence import TOLD, Fact, Receipt, Source
from copydesk.domain.text import one_line
from copydesk.sources.notes import notes_as_source
from copydesk.state.conversation import Statement
from copydesk.state.state import State

TITLE = {"en": "What the author told us", "zh": "作者自述"}


def update_sources(state: State) -> None:
    """Makes the notes and the source of the author's statements say what the conversation now holds."""
    if state.sources is None:
        return
    by_location = {source.location: source for source in state.sources if source.kind == "author"}
    notes = state.conversation.publishable(state.notes)
    if notes != state.notes and "notes" in by_location:
        _replace(state, by_location["notes"], notes_as_source(notes, by_location["notes"].title))
    state.notes = notes

    old = by_location.get(TOLD)
    new, facts = _told(state)
    if (old.text if old else "") != new.text:
        _replace(state, old, new)
        _add_facts(state, facts)


def _told(state: State) -> tuple[Source, list[Fact]]:
    """The author's statements as a source, each below the question that it answers, and as findings."""
    hidden = state.conversation.off_record.hidden
    text, places = "", []
    for statement in state.conversation.statements:
        occasion, words = hidden(_occasion_of(statement)), one_line(hidden(statement.words))
        text += f"## {occasion}\n\n"
        places.append((occasion, len(text), len(text) + len(words)))
        text += f"{words}\n\n"
    source = Source.of(text, TITLE[state.lang], TOLD, kind="author")
    facts = []
    for occasion, start, end in places:
        receipt = source.receipt(start, end)
        facts.append(Fact(text=f"The author said: {receipt.quote} ({occasion})", receipts=[receipt]))
    return source, facts


def _occasion_of(statement: Statement) -> str:
    """What a short statement, such as "It was 47 minutes", needs in order to be understood."""
    if statement.corrects:
        return f"Correcting: {one_line(statement.corrects)}"
    return f"Asked: {statement.question}" if statement.question else "Unasked"


def _add_facts(state: State, facts: list[Fact]) -> None:
    """Findings from the model's own knowledge go, since every sentence now needs a receipt."""
    research = state.research
    if not research:
        return
    last = max((int(fact.id[1:]) for fact in research.facts), default=0)
    known = {fact.text for fact in research.facts} | set(research.dropped)
    research.facts = [fact for fact in research.facts if fact.receipts]
    for number, fact in enumerate([fact for fact in facts if fact.text not in known], last + 1):
        research.facts.append(fact.model_copy(update={"id": f"F{number}"}))


def _replace(state: State, old: Source | None, new: Source) -> None:
    """Receipts move to the new text. A sentence is checked again if it has lost one, or may now find one."""

    def moved(receipts: list[Receipt]) -> list[Receipt]:
        kept = []
        for receipt in receipts:
            if not old or receipt.source != old.id:
                kept.append(receipt)
            elif (start := _place_of(receipt, new.text)) >= 0:
                kept.append(new.receipt(start, start + len(receipt.quote)))
        return kept

    sources = [new if source is old else source for source in state.sources or []] + ([] if old else [new])
    sources.sort(key=lambda source: source.location == TOLD)  # last, so that it moves no other passage's id
    state.sources = [source for source in sources if source.text or source is not new]
    if state.research:
        state.research.facts = [fact for fact in state.facts if len(moved(fact.receipts)) == len(fact.receipts)]
    for fact in state.facts:
        fact.receipts = moved(fact.receipts)
    for span in state.draft.spans if state.draft else []:
        receipts = moved(span.receipts)
        is_open = span.fails or span.verdict == "unchecked" or len(receipts) < len(span.receipts)
        if is_open and not span.literal:
            span.verdict, receipts = None, []
        span.receipts, span.nearest, span.cited = receipts, moved(span.nearest), moved(span.cited)
        for link in span.links:
            link.cited = moved(link.cited)
    state.rounds = []
    state.research_key = ""


def _place_of(receipt: Receipt, text: str) -> int:
    """A short answer may stand twice in the text, so its old place is tried first."""
    return receipt.start if text.startswith(receipt.quote, receipt.start) else text.find(receipt.quote)
