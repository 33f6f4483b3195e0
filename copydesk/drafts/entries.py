"""Finds our references in writer.md or final.md, among the author's own footnotes and after their edits."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from copydesk.domain.span import Span
from copydesk.domain.text import similarity
from copydesk.drafts.likeness import ALIKE, closest
from copydesk.drafts.parsing import parse_post
from copydesk.markdown import Block, Splice, find_inlines, inlines_in, parse_blocks, splice, walk

ENTRY = re.compile(r".*(?:\n+(?: {4}|\t).*)*")  # a line typed directly below the last entry is no part of it

KeyOf = Callable[[str], str]


def our_entries(blocks: list[Block], own: set[tuple[str, str]], key_of: KeyOf) -> list[Block]:
    for run in reversed(_runs(blocks)):
        entries = [note for note in run if note.info.isdigit() and (note.info, note.content) not in own]
        if any(key_of(words_of_entry(entry)) for entry in entries):
            return entries
    return []


def renumbered_like(edited: list[Block], written: str, entries: list[Block]) -> str:
    """`written`, with our `entries` and their marks under the numbers that the author has given them."""
    notes = [(note.info, words_of_entry(note)) for note in footnotes_in(edited) if note.info.isdigit()]
    label_of = {words: label for label, words in notes}
    ours = [(entry.info, words_of_entry(entry)) for entry in entries]
    new = {label: label_of[words] for label, words in ours if words in label_of and (label, words) not in notes}
    displaced = [label for label, _ in ours if label not in new and label in new.values()]
    freed = [label for label in new if label not in new.values()]
    new |= dict(zip(displaced, freed, strict=False))

    marks = [inline for inline in inlines_in(parse_blocks(written)) if inline.kind == "footnote"]
    places = [(mark.start, mark.name) for mark in marks] + [(entry.start, entry.info) for entry in entries]
    changes = [Splice(at, at + len(f"[^{label}]"), f"[^{new[label]}]") for at, label in places if label in new]
    return splice(written, changes)


def same_entries(blocks: list[Block], own: set[tuple[str, str]], written: list[Block], moved: set[str]) -> list[Block]:
    """Our entries in the edited text. One may be reworded, and the author may have used its label as well.

    A note in new words whose label has `moved` to other sentences is the author's.
    """
    ours = {entry.info: words_of_entry(entry) for entry in written}

    def likeness(note: Block) -> float:
        return similarity(words_of_entry(note), ours[note.info])

    under_heading = {block.start for above, block in pairwise(blocks) if above.level}
    candidates = []
    for run in _runs(blocks):
        notes = [note for note in run if note.info in ours and (note.info, note.content) not in own]
        notes = [note for note in notes if note.info not in moved or likeness(note) > ALIKE]
        if notes and (run[0].start in under_heading or max(map(likeness, notes)) > ALIKE):
            candidates += notes
    best = {note.info: note for note in sorted(candidates, key=likeness)}
    return sorted(best.values(), key=lambda note: note.start)


def same_heading(ours: Block, blocks: list[Block], edited: list[Block], edited_entries: list[Block]) -> Block | None:
    """The heading of our references in the edited text. It may be reworded, and the author may have one like it."""
    authors = [block.content for block in blocks if block.level and block is not ours]

    def one_more_called(words: str) -> Block | None:
        named = [block for block in edited if block.level and block.content == words]
        return named[-1] if len(named) > authors.count(words) else None

    above_entries = heading_above(edited, edited_entries)
    if above_entries and one_more_called(above_entries.content):
        return above_entries
    return one_more_called(ours.content)


def heading_above(blocks: list[Block], entries: list[Block]) -> Block | None:
    above = [block for block in blocks if entries and block.start < entries[0].start and block.kind != "footnote"]
    return above[-1] if above and above[-1].level else None


def labels_moved(written: str, edited: str) -> set[str]:
    """Those that are still in use, but on none of the sentences that had them."""
    before, after = _bearers(written), _bearers(edited)
    return {label for label, spans in after.items() if not any(closest(span, before[label]) for span in spans)}


def _bearers(text: str) -> defaultdict[str, list[Span]]:
    """The sentences that have each footnote's mark."""
    bearers = defaultdict(list)
    for span in parse_post(text).sentences:
        for inline in find_inlines(span.text):
            if inline.kind == "footnote":
                bearers[inline.name].append(span)
    return bearers


def footnotes_in(blocks: list[Block]) -> list[Block]:
    return [block for block in walk(blocks) if block.kind == "footnote"]


def text_of_entry(entry: Block) -> str:
    found = ENTRY.match(entry.text)
    return found[0] if found else entry.text


def words_of_entry(entry: Block) -> str:
    return " ".join(text_of_entry(entry).partition("]:")[2].split())


def _runs(blocks: list[Block]) -> list[list[Block]]:
    """Footnotes that follow one another."""
    runs: list[list[Block]] = [[]]
    for block in blocks:
        if block.kind == "footnote":
            runs[-1].append(block)
        elif runs[-1]:
            runs.append([])
    return runs
