"""Labels each block of a draft for a model (2.3 is section 2's third block), and applies its patches to them."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from copydesk.domain.post import Post, Section, Span, SpanBlock
from copydesk.domain.text import digest, one_line, unescaped
from copydesk.drafts.alignment import align_rewrite
from copydesk.drafts.answers import read_draft

PATCH = re.compile(r"""<patch (block|after|section)=["']?(\d+)(?:\.(\d+))?["']? *(?:/>|>(.*?)</patch>)""", re.S)
NO_CHANGE = re.compile(r"<unchanged ?/?>")
COPIED_LABEL = re.compile(r"^\{block \d+\.\d+\}\s*| \{section \d+, [^{}\n]*\}$", re.M)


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
    """Labels the sections `numbers`. A block may change if its section is in `scope` and it is not `settled`."""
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
    """Groups consecutive sections so that each group's sizes add up to at most `most`. A larger one stands alone."""
    parts: list[list[int]] = []
    room = 0
    for number, size in sizes.items():
        if not parts or size > room:
            parts.append([])
            room = most
        parts[-1].append(number)
        room -= size
    return parts


class Patch(NamedTuple):
    kind: str  # block, after or section
    section: int
    place: int  # of its block, from 1; 0 names none
    text: str


def patched(post: Post, answer: str, known: str, scope: Collection[int], settled: Collection[str]) -> Post:
    """A copy of `post` with the patches in `answer`. Any outside `scope`, or to a settled block, is left out.

    Raises ValueError, with the reason, if the answer cannot be used.
    """
    patches = _patches_in(answer)
    result = post.model_copy(deep=True)
    for number in scope:
        section = result.sections[number]
        _patch_section(section, [patch for patch in patches if patch.section == number], known, settled)
        if post.sections[number].sentences and not section.spans:
            raise ValueError(f"it leaves section {number} empty")
    return result


def _patches_in(answer: str) -> list[Patch]:
    found = PATCH.findall(answer)
    if len(found) != answer.count("<patch "):
        raise ValueError("a <patch> is not closed, or does not name a block")
    if not found and not NO_CHANGE.search(answer):
        raise ValueError("it has no <patch>")
    patches = []
    for kind, section, place, text in found:
        names_a_block = kind == "section" and place
        words = COPIED_LABEL.sub("", unescaped(text)).strip("\n")
        patches.append(Patch("block" if names_a_block else kind, int(section), int(place or 0), words))
    return patches


def _patch_section(section: Section, patches: list[Patch], known: str, settled: Collection[str]) -> None:
    """Labels mean the blocks that the model saw, though a cut may join two lists into one."""
    blocks = section.blocks
    rewrites = [patch for patch in patches if patch.kind == "section"]
    if rewrites:
        if any(digest_of(block) in settled for block in blocks):
            raise ValueError(f"section {rewrites[-1].section} has settled blocks, so patch the others one by one")
        section.spans = align_rewrite(section, Section(spans=_spans_of(rewrites[-1], section, known))).spans
        return
    for patch in patches:
        if patch.place > len(blocks) or (patch.kind == "block" and not patch.place):
            raise ValueError(f"there is no block {patch.section}.{patch.place}")

    additions = [patch for patch in patches if patch.kind == "after"]
    for patch in reversed(additions):  # each goes right below its block, so the first goes in last
        section.insert(blocks[patch.place - 1] if patch.place else None, _spans_of(patch, section, known))
    last_for_each = {patch.place: patch for patch in patches if patch.kind == "block"}
    for place in sorted(last_for_each, reverse=True):
        if digest_of(blocks[place - 1]) not in settled:
            _replace(section, blocks[place - 1], _spans_of(last_for_each[place], section, known))


def _spans_of(patch: Patch, section: Section, known: str) -> list[Span]:
    text = patch.text.removeprefix(f"## {section.heading}\n")
    return read_draft(text, known, keep_heading=patch.kind != "section") if text.strip() else []


def _replace(section: Section, block: SpanBlock, spans: list[Span]) -> None:
    old = Section(spans=[span.model_copy() for span in block.spans])
    old.spans[0].lead = old.spans[0].lead.lstrip("\n")
    section.patch(block, align_rewrite(old, Section(spans=spans)).spans)
