"""Finds what must be made harmless in a model's text: comments, live HTML, and links that nobody gave it."""

import re
from bisect import bisect_right
from collections.abc import Callable

from copydesk.markdown import Block, Inline, Splice, inlines_in, parse_blocks, walk

TAG_START = re.compile(r"(?P<slashes>\\*+)<(?=[A-Za-z/!?])(?!br ?/?>|https?://[^\s<>`]*+>)|\\++")
NOT_COMMONMARK = re.compile(r"[<{$(]")  # what opens an inline that a plain renderer may not know, or will not see
SCHEME = re.compile(r"[^/?#]*[:&]")


def comments_in(markdown: str) -> list[Splice]:
    blocks = parse_blocks(markdown, front_matter=False)
    changes = []
    for block in walk(blocks):
        if block.kind == "comment" and block.text.lstrip().startswith("<!--") and block.text.endswith("-->"):
            changes.append(with_space_before(markdown, block.start, block.end))
    for inline in inlines_in(blocks):
        if inline.kind == "comment":
            changes.append(with_space_before(markdown, inline.start, inline.end))
    return changes


def unknown_links_in(markdown: str, known: str) -> list[Splice]:
    """The changes that remove each link whose address is not in `known`. Its words stay, and an image goes whole."""
    changes = []
    for inline in inlines_in(parse_blocks(markdown, front_matter=False)):
        if inline.kind not in ("link", "image") or inline.name or _is_known(inline.target, known):
            continue
        if inline.kind == "image":
            changes.append(with_space_before(markdown, inline.start, inline.end))
        else:
            changes.append(Splice(inline.start, inline.start + 1))
            changes.append(Splice(inline.start + 1 + len(inline.label), inline.end))
    return changes


def unknown_addresses_in(markdown: str, known: str) -> list[Splice]:
    """In brackets, or after a link or a stop, an address is a citation, and goes. Any other becomes code."""
    changes = []
    for inline in inlines_in(parse_blocks(markdown, front_matter=False)):
        if inline.kind != "url" or _is_known(inline.target, known):
            continue
        around = markdown[inline.start - 1 : inline.start] + markdown[inline.end : inline.end + 1]
        if around in ("()", "（）"):
            changes.append(with_space_before(markdown, inline.start - 1, inline.end + 1))
        elif markdown.endswith((") ", ". ", "。"), 0, inline.start) and around[1:] in ("", "\n", ".", "。"):
            changes.append(with_space_before(markdown, inline.start, inline.end))
        else:
            changes.append(Splice(inline.start, inline.end, f"`{inline.target}`"))
    return changes


def tags_in(markdown: str) -> list[Splice]:
    """The changes that escape each `<` which could open a tag, unless every renderer would take it for code."""
    starts = [found for found in TAG_START.finditer(markdown) if found[0].endswith("<")]
    if not starts:
        return []
    extended = parse_blocks(markdown, front_matter=False)
    plain = parse_blocks(markdown, commonmark=True)
    for block in walk(plain):
        block.content = NOT_COMMONMARK.sub(_hidden_unless_link, block.content)
    is_code, is_plain_code, is_maths = _within(extended, "code"), _within(plain, "code"), _within(extended, "maths")
    changes = []
    for found in starts:
        at = found.end() - 1
        if is_code(at) and is_plain_code(at):
            continue
        if is_maths(at):
            changes.append(Splice(at, at + 1, "< "))  # the same to TeX
        else:
            changes.append(Splice(at - len(found["slashes"]) % 2, at + 1, "&lt;"))
    return changes


def with_space_before(markdown: str, start: int, end: int) -> Splice:
    """Takes a range out with the space before it, and with the lines above if nothing else is on its own."""
    ends_line = markdown[end : end + 1] in ("", "\n")
    while start > 0 and markdown[start - 1] in (" \t\n" if ends_line else " \t"):
        start -= 1
    return Splice(start, end)


def _hidden_unless_link(opener: re.Match[str]) -> str:
    return "(" if opener.string.endswith("](", 0, opener.end()) else "."


def _is_known(address: str, known: str) -> bool:
    is_harmless = address.startswith(("http://", "https://", "mailto:")) or not SCHEME.match(address)
    return bool(address) and is_harmless and address in known


def _within(blocks: list[Block], kind: str) -> Callable[[int], bool]:
    """A test of whether an offset lies in a block or an inline of this kind."""
    parts: list[Block | Inline] = [*walk(blocks), *inlines_in(blocks)]
    ranges = sorted((part.start, part.end) for part in parts if part.kind == kind)

    def test(offset: int) -> bool:
        at = bisect_right(ranges, offset, key=lambda bounds: bounds[0]) - 1
        return at >= 0 and offset < ranges[at][1]

    return test
