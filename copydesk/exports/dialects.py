"""What site generators add to Markdown, changed so that a plain renderer shows it well enough."""

from copydesk.exports.body import Body
from copydesk.markdown import Splice, find_inlines, walk
from copydesk.markdown.outdenting import outdents

FENCE = "~" * 8  # longer than any inside the code


def as_commonmark(body: Body) -> list[Splice]:
    return outdents(body.blocks) + _as_fences(body) + _unseen(body)


def _as_fences(body: Body) -> list[Splice]:
    """The code in the author's `highlight` shortcodes is shown as any other."""
    changes = []
    for block in walk(body.blocks):
        if block.kind == "shortcode" and block.is_listing and body.is_authors(block.start):
            opener, *_, closer = block.text.split("\n")
            changes.append(Splice(block.start + opener.index("{"), block.start + len(opener), FENCE + block.info))
            changes.append(Splice(block.end - len(closer.lstrip()), block.end, FENCE))
    return changes


def _unseen(body: Body) -> list[Splice]:
    """The author's MDX comments, imports and exports, and a comment that is indented."""
    changes = [Splice(part.start, part.end) for part in body.inlines if part.kind == "comment"]
    for block in walk(body.blocks):
        if block.kind == "statement":
            changes.append(Splice(block.start, block.end))
        elif block.kind == "comment":
            comments = [inline for inline in find_inlines(block.text) if inline.kind == "comment"]
            changes += [Splice(block.start + comment.start, block.start + comment.end) for comment in comments]
    return [change._replace(text=" ") for change in changes if body.is_authors(change.start)]
