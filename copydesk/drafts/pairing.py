"""Which section of the stored post, and which of an edited file, is which of the text that we wrote."""

from collections.abc import Callable
from dataclasses import dataclass

from copydesk.domain.section import Section
from copydesk.domain.text import similarity
from copydesk.drafts.likeness import ALIKE

SAME_SECTION: list[Callable[[Section, Section], bool]] = [  # the surest first
    lambda one, other: (one.heading, one.text) == (other.heading, other.text),
    lambda one, other: one.heading == other.heading,
    lambda one, other: similarity(one.text, other.text) > ALIKE,
]


@dataclass(eq=False)
class Lineage:
    """One section in each version that has it."""

    written: Section | None = None
    stored: Section | None = None
    edited: Section | None = None


def lineages(written: list[Section], stored: list[Section], edited: list[Section]) -> list[Lineage]:
    """In the edited file's order if the author moved sections there, and else in the stored post's."""
    originals = [Lineage(written=section) for section in written]
    stored_order = _followed(stored, written, originals)
    for lineage, section in zip(stored_order, stored, strict=True):
        lineage.stored = section
    added = {section.heading: line for line, section in zip(stored_order, stored, strict=True) if not line.written}
    edited_order = []
    for lineage, section in zip(_followed(edited, written, originals), edited, strict=True):
        if not lineage.written:  # the same section may have been added to both
            lineage = added.pop(section.heading, lineage)
        lineage.edited = section
        edited_order.append(lineage)
    positions = [originals.index(lineage) for lineage in edited_order if lineage.written]
    if positions == sorted(positions):
        return _interleaved(stored_order, edited_order)
    return _interleaved(edited_order, stored_order)


def _followed(sections: list[Section], earlier: list[Section], known: list[Lineage]) -> list[Lineage]:
    """The lineage of each section: that of one of `earlier`, or a new one."""
    found = {0: 0}  # the text before the first heading
    for is_same in SAME_SECTION:
        for at, section in enumerate(sections):
            spare = [n for n in range(len(earlier)) if at not in found and n not in found.values()]
            matches = [n for n in spare if is_same(earlier[n], section)]
            if matches:
                found[at] = matches[0]
    return [known[found[at]] if at in found else Lineage() for at in range(len(sections))]


def _interleaved(order: list[Lineage], other: list[Lineage]) -> list[Lineage]:
    """`order`, with each that only `other` has after the one that it follows there."""
    result = list(order)
    for before, lineage in zip(other, other[1:], strict=False):
        if lineage not in result:
            result.insert(result.index(before) + 1, lineage)
    return result
