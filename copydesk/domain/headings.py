"""Where a source's sections start."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from copydesk.markdown import Block, parse_blocks, plain_text, walk

OWN_ID = re.compile(r"\{: ?#([\w:.-]+) ?\}$|\{#([\w:.-]+)\}$")  # ## Title {#id}


class Heading(NamedTuple):
    """A heading, or a definition in code. One without a title only ends the section before it."""

    start: int
    title: str
    anchor: str = ""  # its id on the published page


def heading_blocks(markdown: str) -> list[Block]:
    return [block for block in walk(parse_blocks(markdown, front_matter=False)) if block.kind == "heading"]


def markdown_headings(blocks: Iterable[Block]) -> list[Heading]:
    """With the anchors that GitHub, Hugo and Docusaurus give them."""
    headings = []
    seen: Counter[str] = Counter()
    for block in blocks:
        own_id = OWN_ID.search(block.content)
        title = plain_text(block.content[: own_id.start()] if own_id else block.content)
        slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1
        if own_id:
            anchor = own_id[1] or own_id[2]
        headings.append(Heading(block.start, title, anchor))
    return headings
