"""Makes one block of all that lies between `<details>` and `</details>`, or a shortcode and its end."""

from collections import defaultdict

from copydesk.markdown.block import Block
from copydesk.markdown.inline import Inline, find_inlines


def group_elements(blocks: list[Block], markdown: str) -> list[Block]:
    closed_at = _closing_blocks(blocks)
    grouped = []
    at = 0
    while at < len(blocks):
        last = closed_at.get(at, at)
        if last == at:
            grouped.append(blocks[at])
        else:
            start, end = blocks[at].start, blocks[last].end
            grouped.append(Block("element", start, end, markdown[start:end], blocks[at].line, blocks[at : last + 1]))
        at = last + 1
    return grouped


def _closing_blocks(blocks: list[Block]) -> dict[int, int]:
    """For the position of each block that opens an element, that of the block which closes it."""
    closed_at = {}
    opened_at: dict[str, list[int]] = defaultdict(list)
    for at, block in enumerate(blocks):
        if block.kind == "heading" and block.level <= 2:  # a <div> around a whole post must not hide its sections
            opened_at.clear()
        if block.kind not in ("markup", "paragraph"):
            continue
        for tag in find_inlines(block.content):
            closed = _name_closed_by(tag)
            if opened_at[closed]:
                closed_at[opened_at[closed].pop()] = at
            elif not closed and _is_opener(tag, block):
                opened_at[tag.name].append(at)
    return closed_at


def _is_opener(tag: Inline, block: Block) -> bool:
    is_tag = tag.kind in ("html", "shortcode") and bool(tag.name) and not tag.text.endswith("/>")
    return is_tag and block.content.startswith(("<", "{"))


def _name_closed_by(tag: Inline) -> str:
    if tag.kind == "html" and tag.text.startswith("</"):
        return tag.name
    if tag.kind == "shortcode" and tag.name.startswith(("/", "end")):
        return tag.name.removeprefix("end").removeprefix("/")
    return ""
