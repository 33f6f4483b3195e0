"""A draft with a label on each block, so that a model can name places in it: 2.3 is section 2's third block."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from copydesk.domain.post import Post
from copydesk.domain.span_blocks import SpanBlock
from copydesk.domain.text import digest, one_line


class LabelledBlock(NamedTuple):
    label: str
    text: str
    is_open: bool  # to change


class LabelledSection(NamedTuple):
    number: int
    heading: str
    length: int
    blocks: list[LabelledBlock]
    is_open: bool


def labelled(
    post: Post, numbers: Iterable[int], scope: Collection[int], settled: Collection[str] = ()
) -> list[LabelledSection]:
    """The sections `numbers`. A block is open if its section is in `scope` and its digest is not in `settled`."""
    sections = []
    for number in numbers:
        section = post.sections[number]
        blocks = []
        for place, block in enumerate(section.blocks, 1):
            is_open = number in scope and digest_of(block) not in settled
            blocks.append(LabelledBlock(f"{number}.{place}", block.text, is_open))
        sections.append(LabelledSection(number, section.heading, section.length, blocks, number in scope))
    return sections


def block_at(post: Post, label: str) -> SpanBlock | None:
    number, _, place = label.partition(".")
    if not (number.isdecimal() and place.isdecimal() and int(number) < len(post.sections)):
        return None
    blocks = post.sections[int(number)].blocks
    return blocks[int(place) - 1] if 1 <= int(place) <= len(blocks) else None


def digest_of(block: SpanBlock) -> str:
    """Names a block for as long as its words stay, wherever it moves."""
    return digest(one_line(block.text))[:12]


def digests_in(post: Post) -> set[str]:
    return {digest_of(block) for section in post.sections for block in section.blocks}


def in_parts(sizes: dict[int, int], most: int) -> list[list[int]]:
    """Section numbers in runs whose sizes add up to at most `most`. A larger section stands alone."""
    parts: list[list[int]] = []
    room = 0
    for number, size in sizes.items():
        if not parts or size > room:
            parts.append([])
            room = most
        parts[-1].append(number)
        room -= size
    return parts
