"""Joins two sets of changes to one text: those in the stored post, and those in a file that the author edited."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from copydesk.domain.errors import BadInput
from copydesk.domain.post import Span
from copydesk.domain.text import language_of, one_line
from copydesk.drafts.alignment import closest
from copydesk.drafts.parsing import parse_spans
from copydesk.markdown import parse_blocks


@dataclass(frozen=True)
class Unit:
    """A block, a sentence or a line."""

    text: str
    gap: str = field(compare=False)  # what stands before it


class Hunk(NamedTuple):
    """One side has `units` in the place of the written `[start:end]`."""

    start: int
    end: int
    units: list[Unit]
    is_edit: bool


Resolve = Callable[[list[Unit], list[Unit], list[Unit]], list[Unit]]


def conflict(stored: str, edited: str) -> BadInput:
    return BadInput(
        f"You changed the same words in two files: “{one_line(stored)[:120]}” and “{one_line(edited)[:120]}”. "
        "Make them agree, or take one change back, and run the command again."
    )


def merge_text(written: str, stored: str, edited: str, pinned: list[Span]) -> str:
    """Block by block and, where both changed a block, sentence by sentence. `pinned` are the stored post's."""
    authors = "\n".join(span.text for span in pinned)

    def resolve_sentences(before: list[Unit], ours: list[Unit], theirs: list[Unit]) -> list[Unit]:
        """The edit wins over the team's words, but not over the author's own from another file."""
        kept = [unit for unit in ours if unit.text in authors and unit not in before and unit not in theirs]
        originals = [Span(text=unit.text) for unit in before]
        reworded = {id(closest(Span(text=unit.text), originals)): unit for unit in theirs if unit not in before}
        for unit in kept:
            original = closest(Span(text=unit.text), originals)
            if original and id(original) in reworded:
                raise conflict(unit.text, reworded[id(original)].text)
        return kept + theirs if not before else theirs + kept

    def resolve_blocks(before: list[Unit], ours: list[Unit], theirs: list[Unit]) -> list[Unit]:
        if not before:
            return ours + [unit for unit in theirs if unit not in ours]
        sides = [_sentences(_joined(units)) for units in (before, ours, theirs)]
        text = _joined(_merge(sides[0], sides[1], sides[2], resolve_sentences))
        return [Unit(text, "\n\n")] if text else []

    return _joined(_merge(_blocks(written), _blocks(stored), _blocks(edited), resolve_blocks))


def merge_lines(written: str, stored: str, edited: str) -> str:
    """For front matter, all of which is the author's."""

    def resolve(before: list[Unit], ours: list[Unit], theirs: list[Unit]) -> list[Unit]:
        raise conflict(_joined(ours), _joined(theirs))

    sides = [[Unit(line, "\n") for line in text.split("\n")] for text in (written, stored, edited)]
    return _joined(_merge(sides[0], sides[1], sides[2], resolve))


def _blocks(markdown: str) -> list[Unit]:
    units: list[Unit] = []
    done = 0
    for block in parse_blocks(markdown, front_matter=False):
        units.append(Unit(block.text, markdown[done : block.start] if units else "\n\n"))
        done = block.end
    return units


def _sentences(markdown: str) -> list[Unit]:
    """The first gets the gap that it would need if another came before it."""
    units = [Unit(span.text, span.lead) for span in parse_spans(markdown)]
    if not units:
        return []
    space = "" if language_of(markdown) == "zh" else " "
    is_prose = parse_blocks(markdown, front_matter=False)[0].kind == "paragraph" and not units[0].gap
    return [Unit(units[0].text, space if is_prose else "\n" + units[0].gap), *units[1:]]


def _joined(units: list[Unit]) -> str:
    if not units:
        return ""
    opening = units[0].gap.rpartition("\n")[2] if "\n" in units[0].gap else ""
    return opening + units[0].text + "".join(unit.gap + unit.text for unit in units[1:])


def _merge(written: list[Unit], stored: list[Unit], edited: list[Unit], resolve: Resolve) -> list[Unit]:
    """`resolve(written, stored, edited)` is asked only about a part that both changed, differently."""
    kept = list(written)
    hunks = [*_hunks(written, stored, kept, is_edit=False), *_hunks(written, edited, kept, is_edit=True)]
    merged: list[Unit] = []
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


def _hunks(written: list[Unit], side: list[Unit], kept: list[Unit], is_edit: bool) -> Iterator[Hunk]:
    """Where the side changed only the gap before a unit, `kept` gets that unit."""
    for tag, start, end, first, last in SequenceMatcher(None, written, side, autojunk=False).get_opcodes():
        if tag != "equal":
            yield Hunk(start, end, side[first:last], is_edit)
            continue
        for at, unit in enumerate(side[first:last], start):
            if unit.gap != written[at].gap:
                kept[at] = unit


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


def _applied(hunks: list[Hunk], units: list[Unit], start: int, end: int) -> list[Unit]:
    result: list[Unit] = []
    for hunk in hunks:
        result += units[start : hunk.start] + hunk.units
        start = hunk.end
    return result + units[start:end]
