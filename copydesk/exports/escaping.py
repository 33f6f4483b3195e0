"""Changes to a model's or a source's Markdown, so that it runs nothing and shows as it was meant."""

import re
import unicodedata

from markdown_it.common.normalize_url import validateLink
from markdown_it.common.utils import unescapeAll

from copydesk.domain.text import HAN
from copydesk.exports.body import Body
from copydesk.markdown import Block, Inline, Splice, inlines_in, parse_blocks, splice, walk

TAG_OPENING = re.compile(r"""\\.|<https?://[^\s<>`"']*>|(?P<tag><)(?=[a-z/!?])""", re.I)
TAG_ON_A_NEW_LINE = re.compile(r"\n[ \t>]*<")
# A plain renderer knows no maths or shortcodes, and the tags are about to be text.
NOT_COMMONMARK = re.compile(r"[$<{]|(?<=\\)\(")

ZERO_WIDTH_SPACE = "\u200b"
STARRED = re.compile(r"(?<![*\\])(\*{1,3})(?P<words>[^\s*](?:[^*\n]*[^\s*])?)\1(?!\*)")


def made_inert(markdown: str) -> str:
    return splice(markdown, inert_changes(markdown))


def inert_changes(markdown: str) -> list[Splice]:
    """Outside code: comments go, tags become text, and a link that would run a script loses its address."""
    extended, plain = _readings(markdown)
    return comment_removals(extended) + tag_escapes(markdown) + script_links(extended) + script_links(plain)


def tag_escapes(markdown: str) -> list[Splice]:
    """Turns tags into text. Platforms differ on what is code, so only what all take for code is left alone."""
    extended, plain = _readings(markdown)
    code = code_offsets(extended) & code_offsets(plain)
    for span in inlines_in(plain):
        if span.kind == "code":  # a tag that starts a line may start an HTML block, and so end the code span
            code -= {tag.end() - 1 for tag in TAG_ON_A_NEW_LINE.finditer(markdown, span.start, span.end)}
    openings = [found.start() for found in TAG_OPENING.finditer(markdown) if found["tag"]]
    return [Splice(at, at + 1, "&lt;") for at in openings if at not in code]


def _readings(markdown: str) -> tuple[list[Block], list[Block]]:
    """The blocks as a site generator reads them, and as a plain renderer does."""
    extended = parse_blocks(markdown, front_matter=False)
    plain = parse_blocks(NOT_COMMONMARK.sub("x", markdown), front_matter=False, commonmark=True)
    return extended, plain


def code_offsets(blocks: list[Block]) -> set[int]:
    parts: list[Block | Inline] = [*walk(blocks), *inlines_in(blocks)]
    offsets: set[int] = set()
    for part in parts:
        if part.kind == "code":
            offsets.update(range(part.start, part.end))
    return offsets


def comment_removals(blocks: list[Block]) -> list[Splice]:
    """A space takes each comment's place, so that what stood on either side cannot join into a tag."""
    parts: list[Block | Inline] = [*walk(blocks), *inlines_in(blocks)]
    comments = [part for part in parts if part.kind == "comment" and part.text.startswith("<!--")]
    return [Splice(comment.start, comment.start + comment.text.rindex("-->") + 3, " ") for comment in comments]


def script_links(blocks: list[Block]) -> list[Splice]:
    changes = []
    for link in inlines_in(blocks):
        if link.kind in ("link", "image") and _runs_a_script(link.target):
            changes.append(Splice(link.start + link.text.rindex(link.target), link.end, "#)"))
    for block in walk(blocks):
        # One that would run a script is no definition to this parser, but it is to others.
        if block.kind in ("definition", "paragraph"):
            changes += _script_definitions(block)
    return changes


def _script_definitions(block: Block) -> list[Splice]:
    addresses = re.finditer(r"\]:\s*<?(\S+)", block.text)
    scripts = [address.span(1) for address in addresses if _runs_a_script(address[1])]
    return [Splice(block.start + start, block.start + end, "#") for start, end in scripts]


def _runs_a_script(target: str) -> bool:
    address = "".join(character for character in unescapeAll(target) if character > " ")
    return not validateLink(address)


def emphasis_changes(body: Body) -> list[Splice]:
    """Keeps emphasis in Chinese, where CommonMark ignores stars that have a letter outside and punctuation inside.

    A zero-width space goes just inside such stars, since to a parser it is neither a space nor punctuation.
    """
    code = code_offsets(body.blocks)
    changes = []
    for found in STARRED.finditer(body.text):
        if found.start() in code or not HAN.search(body.text, max(found.start() - 1, 0), found.end() + 1):
            continue
        start, end = found.span("words")
        before = body.text[max(found.start() - 1, 0) : found.start()]
        after = body.text[found.end() : found.end() + 1]
        if before.isalnum() and _is_punctuation(body.text[start]):
            changes.append(Splice(start, start, ZERO_WIDTH_SPACE))
        if after.isalnum() and _is_punctuation(body.text[end - 1]):
            changes.append(Splice(end, end, ZERO_WIDTH_SPACE))
    return changes


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith(("P", "S"))
