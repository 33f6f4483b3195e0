"""Joins two sets of changes to one text: those in the stored post, and those in a file that the author edited."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from copydesk.domain.errors import BadInput
from copydesk.domain.post import Span
from copydesk.domain.text import language_of, one_line, sentence_ranges
from copydesk.drafts.alignment import closest
from copydesk.drafts.parsing import parse_spans
from copydesk.markdown import parse_blocks


@dataclass(frozen=True)
class Chunk:
    """A block, a sentence or a line."""

    text: str
    gap: str = field(compare=False)  # what stands before it


class Hunk(NamedTuple):
    """A change that one side made: `chunks` replace `[start:end]` of the written text."""

    start: int
    end: int
    chunks: list[Chunk]
    is_edit: bool


Resolve = Callable[[list[Chunk], list[Chunk], list[Chunk]], list[Chunk]]


def conflict(stored: str, edited: str) -> BadInput:
    return BadInput(
        f"You changed the same words in two files: “{one_line(stored)[:120]}” and “{one_line(edited)[:120]}”. "
        "Make them agree, or take one change back, and run the command again."
    )


def merge_text(written: str, stored: str, edited: str, pinned: list[Span]) -> str:
    """Merges block by block and, where both changed a block, sentence by sentence.

    `pinned` are the author's own spans in the stored post.
    """
    authors = "\n".join(span.text for span in pinned)

    def resolve_sentences(before: list[Chunk], ours: list[Chunk], theirs: list[Chunk]) -> list[Chunk]:
        """The edit wins over the team's words, but not over the author's own from another file."""
        kept = [chunk for chunk in ours if chunk.text in authors and chunk not in before and chunk not in theirs]
        originals = [Span(text=chunk.text) for chunk in before]
        reworded = {id(closest(Span(text=chunk.text), originals)): chunk for chunk in theirs if chunk not in before}
        for chunk in kept:
            original = closest(Span(text=chunk.text), originals)
            if original and id(original) in reworded:
                raise conflict(chunk.text, reworded[id(original)].text)
        return kept + theirs if not before else theirs + kept

    def resolve_blocks(before: list[Chunk], ours: list[Chunk], theirs: list[Chunk]) -> list[Chunk]:
        if not before:
            return ours + [chunk for chunk in theirs if chunk not in ours]
        sides = [_sentences(_joined(chunks)) for chunks in (before, ours, theirs)]
        text = _joined(_merge(sides[0], sides[1], sides[2], resolve_sentences))
        return [Chunk(text, "\n\n")] if text else []

    return _joined(_merge(_blocks(written), _blocks(stored), _blocks(edited), resolve_blocks))


def merge_lines(written: str, stored: str, edited: str) -> str:
    """Merges front matter line by line. All of it is the author's, so two changes to one line conflict."""

    def resolve(before: list[Chunk], ours: list[Chunk], theirs: list[Chunk]) -> list[Chunk]:
        raise conflict(_joined(ours), _joined(theirs))

    sides = [[Chunk(line, "\n") for line in text.split("\n")] for text in (written, stored, edited)]
    return _joined(_merge(sides[0], sides[1], sides[2], resolve))


def includes_edits(written: str, stored: str, edited: str) -> bool:
    """Whether `stored` already has every change that the author made to `written`."""

    def sentences(text: str) -> list[Chunk]:
        return [Chunk(line[start:end], "") for line in text.split("\n") for start, end in sentence_ranges(line)]

    def resolve(before: list[Chunk], ours: list[Chunk], theirs: list[Chunk]) -> list[Chunk]:
        return theirs

    return _merge(sentences(written), sentences(stored), sentences(edited), resolve) == sentences(stored)


def _blocks(markdown: str) -> list[Chunk]:
    chunks: list[Chunk] = []
    done = 0
    for block in parse_blocks(markdown, front_matter=False):
        chunks.append(Chunk(block.text, markdown[done : block.start] if chunks else "\n\n"))
        done = block.end
    return chunks


def _sentences(markdown: str) -> list[Chunk]:
    """Cuts a text into sentences. The first gets the gap that it would need if another came before it."""
    chunks = [Chunk(span.text, span.lead) for span in parse_spans(markdown)]
    if not chunks:
        return []
    space = "" if language_of(markdown) == "zh" else " "
    is_prose = parse_blocks(markdown, front_matter=False)[0].kind == "paragraph" and not chunks[0].gap
    return [Chunk(chunks[0].text, space if is_prose else "\n" + chunks[0].gap), *chunks[1:]]


def _joined(chunks: list[Chunk]) -> str:
    if not chunks:
        return ""
    opening = chunks[0].gap.rpartition("\n")[2] if "\n" in chunks[0].gap else ""
    return opening + chunks[0].text + "".join(chunk.gap + chunk.text for chunk in chunks[1:])


def _merge(written: list[Chunk], stored: list[Chunk], edited: list[Chunk], resolve: Resolve) -> list[Chunk]:
    """A three-way merge. `resolve(written, stored, edited)` decides each part that both changed differently."""
    kept = list(written)
    hunks = [*_hunks(written, stored, kept, is_edit=False), *_hunks(written, edited, kept, is_edit=True)]
    merged: list[Chunk] = []
    done = 0
    for group in _overlapping(hunks):
        start, end = group[0].start, max(hunk.end for hunk in group)
        before = kept[start:end]
        ours = _applied([hunk for hunk in group if not hunk.is_edit], kept, start, end)
        theirs = _applied([hunk for hunk in group if hunk.is_edit], kept, start, end)
        merged += kept[done:start]
        if ours in (before, theirs):
            merged += theirs
        else:
            merged += ours if theirs == before else resolve(before, ours, theirs)
        done = end
    return merged + kept[done:]


def _hunks(written: list[Chunk], side: list[Chunk], kept: list[Chunk], is_edit: bool) -> Iterator[Hunk]:
    """Yields what `side` changed. Where it changed only the gap before a chunk, that chunk is put in `kept`."""
    for tag, start, end, first, last in SequenceMatcher(None, written, side, autojunk=False).get_opcodes():
        if tag != "equal":
            yield Hunk(start, end, side[first:last], is_edit)
            continue
        for at, chunk in enumerate(side[first:last], start):
            if chunk.gap != written[at].gap:
                kept[at] = chunk


def _overlapping(hunks: list[Hunk]) -> list[list[Hunk]]:
    groups: list[list[Hunk]] = []
    reach = -1
    for hunk in sorted(hunks, key=lambda hunk: (hunk.start, hunk.end)):
        is_same_insertion = bool(groups) and groups[-1][0].start == hunk.end
        if hunk.start < reach or is_same_insertion:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
        reach = max(reach, hunk.end)
    return groups


def _applied(hunks: list[Hunk], chunks: list[Chunk], start: int, end: int) -> list[Chunk]:
    result: list[Chunk] = []
    for hunk in hunks:
        result += chunks[start : hunk.start] + hunk.chunks
        start = hunk.end
    return result + chunks[start:end]
