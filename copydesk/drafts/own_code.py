"""Code in the author's notes belongs in the first draft, whether or not the model copied it."""

from collections.abc import Callable

from copydesk.domain.post import Post
from copydesk.domain.span import Span
from copydesk.domain.text import one_line
from copydesk.markdown import Block, parse_blocks, walk


def add_missing_code(post: Post, notes: str, numbers: list[int], fit: Callable[[str, str], float]) -> None:
    """Puts each missing listing in that of the sections `numbers` which has most of the words around it."""
    sections = [post.sections[number] for number in numbers]
    blocks = [block for block in walk(parse_blocks(notes)) if not block.children]
    for place, block in enumerate(blocks):
        if block.kind != "code" or not sections or one_line(block.content) in one_line(post.join()):
            continue
        about = blocks[place - 1].text + block.text
        fits = [fit(about, section.text) for section in sections]
        home = sections[fits.index(max(fits))]
        home.add(Span(text=_fenced(block), literal=True, pinned=True), near=1)


def _fenced(code: Block) -> str:
    """On its own, out of the list or the quotation that it stood in."""
    fence = code.marker or "```"
    return "\n".join([fence + code.info, code.content.rstrip("\n"), fence])
