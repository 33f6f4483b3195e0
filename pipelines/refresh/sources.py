"""Reads a run's sources and notes again, with the files that have come into its folders since."""

from typing import NamedTuple

from copydesk.domain.concurrency import together
from copydesk.domain.encoding import warn_of_encoding
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event, ask_author, is_yes
from copydesk.domain.evidence import TOLD, Receipt, Skipped, Source
from copydesk.domain.text import digest, one_line
from copydesk.markdown import plain_text
from copydesk.pipelines.actions import withhold_from_notes
from copydesk.pipelines.changes import DROPPED_BY_AUTHOR
from copydesk.pipelines.refresh.receipts import SourceChange
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import REASON as REFUSED
from copydesk.sources.notes import notes_as_source, read_notes
from copydesk.sources.reader import Found
from copydesk.state.state import State

FEW_QUOTES = 3  # fewer may go in an ordinary edit, even if they are all that the post quotes
SHOWN = 80  # characters
COPIED = 0.5  # the share of a post's sentences that a copy of it has


class SourceUpdates(NamedTuple):
    changed: dict[str, SourceChange]  # by their old id
    added: list[Source]
    skipped: list[Skipped]
    unread: int  # how many sources could not be read


async def read_updates(run: Run) -> SourceUpdates:
    """Reads every source again and says what differs. The state is left as it is."""
    state = run.state
    files, skipped = await _files_now(run)
    just_read = {file.location: file for file in files}
    stored = [source for source in state.sources or [] if source.kind not in ("run", "picture")]
    fresh = await together(_read_again(run, source, just_read) for source in stored)
    changed = _changed_sources(run, stored, fresh)
    known_ids = {source.id for source in state.sources or []} | set(state.replaced)
    known_ids |= {change.new.id for change in changed.values()}
    added, copies = _new_among(files, state, known_ids)
    for source in added:
        source.id = _free_id(run, source)
    unread = fresh.count(None)
    new_sources = [change.new for change in changed.values()] + added
    for source_id, change in list(changed.items()):
        if await _counts_as_unread(run, change, new_sources):
            del changed[source_id]
            unread += 1
    return SourceUpdates(changed, added, _newly_unread(skipped, state) + copies, unread)


async def _counts_as_unread(run: Run, change: SourceChange, new_sources: list[Source]) -> bool:
    """Whether a source has lost most of its quotes, as one that says "Down for maintenance" has.

    Taking its new text would gut the post, so only the author can have that done.
    """
    quotes = _quotes_from(change.old, run.state)
    lost = change.without_trace(quotes, new_sources)
    if 2 * len(lost) <= len(quotes):
        return False
    if len(lost) < FEW_QUOTES and change.keeps_most_text:  # one or two sentences were deleted
        return False
    location = change.old.location
    loss = f"it has lost {len(lost)} of the {len(quotes)} passages that this run quotes"
    question = (
        f"{location} may be down or replaced: {loss}. It now begins “{one_line(change.new.text)[:SHOWN]}”. "
        "Take the new text all the same? Enter keeps the stored text. [y/N]"
    )
    if is_yes(await ask_author(run.author, question)):
        return False
    _warn_unread(run, location, f"{loss}. If that is no mistake, refresh in a terminal, without --auto, and say so.")
    return True


def _quotes_from(source: Source, state: State) -> list[Receipt]:
    """What the post quotes from `source` or, if that is nothing, what the research does."""
    assert state.draft
    in_post = [receipt for span in state.draft.spans for receipt in span.receipts if receipt.source == source.id]
    in_facts = [receipt for fact in state.facts for receipt in fact.receipts if receipt.source == source.id]
    return list(dict.fromkeys(in_post or in_facts))


async def _files_now(run: Run) -> Found:
    """All that is now in the folders and repositories that the author gave."""
    files: list[Source] = []
    skipped: list[Skipped] = []
    for read, unread in await together(map(run.reader.files_in, run.state.given)):
        files += read
        skipped += unread
    return files, skipped


def _new_among(files: list[Source], state: State, known_ids: set[str]) -> Found:
    """The files that are new, and those skipped as copies of the post. A renamed or dropped source is not new."""
    known_locations = {source.location for source in state.sources or []}
    known_locations |= {item.location for item in state.skipped if item.reason in (DROPPED_BY_AUTHOR, REFUSED)}
    new: dict[str, Source] = {}
    copies = []
    for file in files:
        if file.id in known_ids or file.location in known_locations or file.location == state.original_file:
            continue
        if _is_copy_of_the_post(file, state):
            copies.append(Skipped(location=file.location, reason="a copy of the post; /add it to have it read"))
        else:
            new.setdefault(file.id, file)
    return list(new.values()), copies


def _newly_unread(skipped: list[Skipped], state: State) -> list[Skipped]:
    """The skipped files that are not among the run's own sources, which keep their stored text."""
    known = {source.location for source in state.sources or []} | set(state.given)
    return [item for item in skipped if item.location not in known]


def _is_copy_of_the_post(file: Source, state: State) -> bool:
    """Whether `file` is an export of the post, which must not become a source for itself."""
    assert state.draft
    words = " ".join(plain_text(paragraph) for paragraph in file.text.split("\n\n"))
    sentences = state.draft.sentences
    copied = sum(span.plain in words for span in sentences)
    return copied > COPIED * len(sentences)


def _changed_sources(run: Run, stored: list[Source], fresh: list[Source | None]) -> dict[str, SourceChange]:
    changed = {}
    for old, new in zip(stored, fresh, strict=True):
        if new and (new.text, new.lines, new.pages) != (old.text, old.lines, old.pages):
            if not old.commit:  # a link to the old commit would lead to the old lines
                new.url = new.url or old.url
            new.id = _free_id(run, new)
            changed[old.id] = SourceChange(old, new)
    return changed


async def _read_again(run: Run, source: Source, just_read: dict[str, Source]) -> Source | None:
    """The source as it is now, or None if it cannot be read."""
    if source.location in just_read:
        return just_read[source.location]
    if source.location == TOLD:
        return source
    if source.kind == "author":
        return await _notes_again(run, source)
    fresh, skipped = await run.reader.again(source)
    if not fresh:
        _warn_unread(run, source.location, skipped[0].reason)
    return fresh


async def _notes_again(run: Run, notes: Source) -> Source | None:
    path = run.state.notes_file
    if not path:
        run.emit(Event("note", "This run does not know where its notes were read, so they stay as they are."))
        return notes
    try:
        text, encoding = read_notes(path)
    except BadInput as error:
        _warn_unread(run, path, str(error))
        return None
    warn_of_encoding(path, encoding, run.emit)
    if run.state.conversation.publishable(text) == notes.text:
        return notes
    return notes_as_source(await withhold_from_notes(run, text), notes.title)


def _warn_unread(run: Run, location: str, reason: str) -> None:
    run.emit(Event("warning", f"Could not read {location}, so its stored text stays: {reason}"))


def _free_id(run: Run, source: Source) -> str:
    """An id that replaces no stored text, which undo needs. Texts that differ only in white space share an id."""
    stored = run.folder.path / source.text_file
    is_taken = stored.exists() and stored.read_bytes() != source.text.encode()
    return digest("exactly", source.text)[:8] if is_taken else source.id
