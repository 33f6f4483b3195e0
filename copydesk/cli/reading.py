"""A post's Markdown, changed so that a terminal's renderer hides and garbles none of it."""

import re

from copydesk.domain.text import printable
from copydesk.markdown import Block, Splice, inlines_in, parse_blocks, splice, walk
from copydesk.markdown.outdenting import outdents

FLAG = re.compile(r"⚠\[[^\]]*\]")
SHOWN_AS_TYPED = ("front_matter", "maths", "comment", "html", "shortcode", "markup", "statement")


def for_reading(markdown: str) -> str:
    """Footnotes as [1], flags that stand out, and front matter and markup as they were typed."""
    text = printable(markdown)
    blocks = parse_blocks(text)
    changes = outdents(blocks)
    for block in walk(blocks):
        if block.kind in SHOWN_AS_TYPED:
            changes.append(Splice(block.start, block.end, _fenced(block.text)))
        elif block.kind == "footnote":
            changes += _footnote_label(block)
        for offset, words in block.inline_texts:
            for flag in FLAG.finditer(words):
                changes.append(Splice(offset + flag.start(), offset + flag.end(), f"**`{flag[0]}`**"))
    for inline in inlines_in(blocks):
        if inline.kind == "footnote":
            changes.append(Splice(inline.start, inline.end, f"\\[{inline.name}\\]"))
        elif inline.kind in ("html", "comment"):
            changes.append(Splice(inline.start, inline.end, inline.text.replace("<", "\\<")))
    return splice(text, changes).replace("&#", "&amp;#")  # an entity could spell a control character


def _fenced(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{text}\n{fence}"


def _footnote_label(footnote: Block) -> list[Splice]:
    """Each as an item of its own, since a numbered list would count them anew."""
    name = footnote.info.removeprefix("^")
    label = f"[^{name}]:"
    at = footnote.text.find(label)
    if at < 0:
        return []
    start = footnote.start + at
    return [Splice(start, start + len(label), f"- \\[{name}\\]")]
