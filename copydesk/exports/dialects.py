"""What site generators add to Markdown, changed so that a plain renderer shows it well enough."""

import re
import string

from copydesk.citations.references import escape
from copydesk.domain.evidence import OWN_ID
from copydesk.exports.body import Body
from copydesk.markdown import Block, Splice, find_inlines, walk
from copydesk.markdown.outdenting import outdents

FENCE = "~" * 8  # longer than any inside the code
PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def as_commonmark(body: Body) -> list[Splice]:
    return outdents(body.blocks) + _as_fences(body) + _maths_as_text(body) + _unseen(body) + _without_heading_ids(body)


def _as_fences(body: Body) -> list[Splice]:
    """The code in the author's `highlight` shortcodes is shown as any other."""
    changes = []
    for block in walk(body.blocks):
        if block.kind == "shortcode" and block.is_listing and body.is_authors(block.start):
            opener, *_, closer = block.text.split("\n")
            changes.append(Splice(block.start + opener.index("{"), block.start + len(opener), FENCE + block.info))
            changes.append(Splice(block.end - len(closer.lstrip()), block.end, FENCE))
    return changes


def _maths_as_text(body: Body) -> list[Splice]:
    changes = [Splice(part.start, part.end, escape(part.text)) for part in body.inlines if part.kind == "maths"]
    for block in walk(body.blocks):
        if block.kind == "maths":
            changes += _lines_as_text(block)
    return changes


def _lines_as_text(maths: Block) -> list[Splice]:
    """Any sign in it could be taken for Markdown, even a minus that starts a line."""
    margin = len(re.split(r"[$\\]", maths.text)[0])  # the marks of a list or quote around it
    changes = []
    for line in re.finditer(rf"(?m)^.{{{margin}}}(.+)", maths.text):
        words = PUNCTUATION.sub(r"\\\g<0>", line[1].strip())
        line_break = "<br>" if line.end() < len(maths.text) else ""
        changes.append(Splice(maths.start + line.start(1), maths.start + line.end(), words + line_break))
    return changes


def _without_heading_ids(body: Body) -> list[Splice]:
    changes = []
    for block in walk(body.blocks):
        own_id = OWN_ID.search(block.content) if block.kind == "heading" else None
        if own_id and block.content_start is not None:
            changes.append(Splice(block.content_start + own_id.start(), block.content_start + own_id.end()))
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
