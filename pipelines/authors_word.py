"""Keeps a run true to the conversation: what the author told is a source, and nothing off the record is in the post."""

from copydesk.domain.evidence import TOLD, Fact, Receipt, Source
from copydesk.domain.off_record import WITHHELD, OffRecord
from copydesk.domain.post import Post, Span, cut_span, text_of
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


def cut_off_record(state: State, even_pinned: bool = False) -> list[str]:
    """Takes what is off the record out of the post and its references. Returns the sentences that it cut.

    The author's own sentences stay unless `even_pinned`. They are open points then, and no export takes them.
    """
    off_record, post = state.conversation.off_record, state.draft
    if not off_record.words:
        return []
    for source in state.sources or []:
        _hide_name(source, off_record)
    if not post:
        return []

    if even_pinned or not post.title_pinned:
        post.title = off_record.hidden(post.title)
    cut = []
    for section in post.all_sections:
        if even_pinned or not (section.heading_pinned or post.adopted):
            section.heading = off_record.hidden(section.heading)
        for span in list(section.spans):
            is_there = any(span is other for other in section.spans)  # a table goes with its last row
            if is_there and (even_pinned or not span.pinned) and _reveals(span, off_record):
                cut.append(span.plain or span.text)
                _cut(post, section.spans, span)
    return cut


def _reveals(span: Span, off_record: OffRecord) -> bool:
    if span.literal:
        return bool(off_record.found_in(span.text))
    return WITHHELD in span.text or bool(off_record.found_in(span.text)) or off_record.is_revealed_by(span.plain)


def _cut(post: Post, spans: list[Span], span: Span) -> None:
    if any(span is other for other in post.afterword_spans):
        cut_span(post.afterword_spans, span)
        post.afterword = text_of(post.afterword_spans)
    else:
        cut_span(spans, span)


def _hide_name(source: Source, off_record: OffRecord) -> None:
    """A reference names its source and links to it, and so could give a secret away."""
    source.title, source.author = off_record.hidden(source.title), off_record.hidden(source.author)
    if source.work:
        source.work.title = off_record.hidden(source.work.title)
        source.work.author = off_record.hidden(source.work.author)
    if off_record.found_in(source.url or ""):
        source.url = None
    for place, heading in enumerate(source.headings):
        if off_record.found_in(f"{heading.title} {heading.anchor}"):
            source.headings[place] = heading._replace(title="", anchor="")
