"""Cuts a draft to its length, for a model that cannot be asked to."""

from copydesk.domain.figures import figures_in
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post
from copydesk.domain.section import Section
from copydesk.domain.span import Span
from copydesk.domain.state import TOLERANCE

AIM = 0.8 * TOLERANCE  # leaves the Editor some room
FAILS, HAS_NO_FIGURE, HAS_A_FIGURE = range(3)  # what a sentence is worth


def shortfall(post: Post, outline: Outline, number: int) -> int:
    return outline.sections[number - 1].length - post.sections[number].length


def cut_to_length(post: Post, outline: Outline, numbers: list[int], target: int) -> None:
    def longest_first() -> list[int]:
        return sorted(numbers, key=lambda number: shortfall(post, outline, number))

    for number in longest_first():
        section = post.sections[number]
        excess = post.length - round(target * (1 + AIM))
        if excess > 0:
            over_budget = -shortfall(post, outline, number)
            shorten(section, section.length - min(over_budget, excess + 10), keep_figures=True)
    order = longest_first()
    for keep_figures in (True, False):  # if that was not enough
        for number in order:
            section = post.sections[number]
            excess = post.length - int(target * (1 + TOLERANCE))
            if excess > 0:
                shorten(section, section.length - excess - 20, keep_close=False, keep_figures=keep_figures)


def shorten(section: Section, length: int, keep_close: bool = True, keep_figures: bool = False) -> None:
    """Cuts towards `length`: what fails, then what has no figure, from the end. The opening stays."""
    units = _units(section)
    candidates = units[1:-1] if keep_close else units[1:]
    candidates.reverse()
    for unit in sorted(candidates, key=_worth):
        if any(span.pinned for span in unit) or (keep_figures and _worth(unit) == HAS_A_FIGURE):
            continue
        if section.length - sum(span.length for span in unit) / 2 >= length:
            _cut(section, unit)


def _units(section: Section) -> list[list[Span]]:
    """What can be cut at once: a sentence of a paragraph, or a whole list or table."""
    units = []
    for block in section.blocks:
        sentences = [span for span in block.spans if not span.literal]
        if block.kind == "paragraph":
            units += [[span] for span in sentences]
        elif sentences:
            units.append(sentences)
    return units


def _worth(unit: list[Span]) -> int:
    if all(span.fails for span in unit):
        return FAILS
    return HAS_A_FIGURE if any(figures_in(span.plain, small_words=False) for span in unit) else HAS_NO_FIGURE


def _cut(section: Section, unit: list[Span]) -> None:
    block = next(block for block in section.blocks if any(span is unit[0] for span in block.spans))
    if block.kind == "paragraph":
        section.cut(unit[0])
    else:
        section.patch(block, [])
