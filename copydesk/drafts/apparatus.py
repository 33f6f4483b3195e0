"""Takes out of writer.md or final.md what code put there: marks, flags, the notice and the references."""

import re
from dataclasses import dataclass, field

from copydesk.domain.citations import Citations
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.domain.render import FLAG, NO_SOURCES
from copydesk.domain.span import Span, text_of
from copydesk.domain.text import Lang
from copydesk.drafts.entries import (
    KeyOf,
    footnotes_in,
    heading_above,
    labels_moved,
    our_entries,
    renumbered_like,
    same_entries,
    same_heading,
    text_of_entry,
    words_of_entry,
)
from copydesk.drafts.likeness import closest
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.markdown import Block, Inline, Splice, find_inlines, inlines_in, parse_blocks, splice, walk

FLAGGED = re.compile(rf"(?:\n[> ]*+| )?{FLAG}")
BEFORE_A_MARK = 20  # characters


@dataclass
class Version:
    """One text of a post, read back."""

    post: Post
    heading: str = ""  # of our references
    entries: dict[str, str] = field(default_factory=dict)  # our references, by label


def entry_keys(post: Post, sources: list[Source], lang: Lang) -> KeyOf:
    """Gives the key of an entry that we wrote, even if the author has since reworded it in another file."""
    reworded = Citations(post, sources, lang)
    as_first_written = Citations(post.model_copy(update={"references": {}}), sources, lang)
    return lambda entry: reworded.key_of(entry) or as_first_written.key_of(entry)


def read_back(written: str, edited: str, post: Post, key_of: KeyOf) -> tuple[Version, Version]:
    """What we wrote, and what the author made of it. Footnotes of the author's own stay in both."""
    own = {(note.info, note.content) for note in footnotes_in(parse_blocks(post.join().replace("\r\n", "\n")))}
    edited_blocks = parse_blocks(edited)
    written = renumbered_like(edited_blocks, written, our_entries(parse_blocks(written), own, key_of))
    blocks = parse_blocks(written)
    entries = our_entries(blocks, own, key_of)
    edited_entries = same_entries(edited_blocks, own, entries, labels_moved(written, edited))
    authors_notes = [note for note in footnotes_in(edited_blocks) if note not in edited_entries]
    shared = {note.info for note in authors_notes} | {label for label, _ in own}
    labels = {entry.info for entry in entries}

    heading = heading_above(blocks, entries)
    edited_heading = same_heading(heading, blocks, edited_blocks, edited_entries) if heading else None
    marks = _marks_in(blocks, labels - shared)
    edited_marks = _marks_in(edited_blocks, labels - shared)
    edited_marks += _buried_marks(edited, edited_marks, written, marks)
    before = _version(written, blocks, heading, entries, marks)
    after = _version(edited, edited_blocks, edited_heading, edited_entries, edited_marks)
    for label in labels & shared:
        _without_our_marks(label, post, before.post, after.post)
    return before, after


def _marks_in(blocks: list[Block], labels: set[str]) -> list[Splice]:
    marks = [inline for inline in inlines_in(blocks) if inline.kind == "footnote" and inline.name in labels]
    return [Splice(mark.start, mark.end) for mark in marks]


def _buried_marks(edited: str, live: list[Splice], written: str, marks: list[Splice]) -> list[Splice]:
    """In a comment or a fence a mark is only text, so it is known by the words that it followed."""
    buried = []
    live_ends = {mark.end for mark in live}
    for mark in marks:
        in_context = written[max(mark.start - BEFORE_A_MARK, 0) : mark.end].rpartition("\n")[2]
        ends = [found.end() for found in re.finditer(re.escape(in_context), edited)]
        if live_ends.isdisjoint(ends):  # or else the sentence still stands, and the author is quoting it
            buried += [Splice(end - (mark.end - mark.start), end) for end in ends]
    return buried


def _version(
    text: str, blocks: list[Block], heading: Block | None, entries: list[Block], marks: list[Splice]
) -> Version:
    changes = _flags_in(text, blocks) + marks
    changes += [Splice(entry.start, entry.start + len(text_of_entry(entry)) + 1) for entry in entries]
    for block, following in zip(blocks[:3], [*blocks[1:4], None], strict=False):
        if block.text in NO_SOURCES.values():
            changes.append(Splice(block.start, following.start if following else block.end))
    references = [heading, *entries] if heading else entries
    split = min((block.start for block in references), default=len(text))
    post = parse_post(splice(text, [*changes, Splice(split, len(text))]))
    below = splice(text, [*changes, Splice(0, heading.end if heading and heading.start == split else split)])
    set_afterword(post, parse_spans(below.strip("\n")))
    return Version(post, heading.content if heading else "", {entry.info: words_of_entry(entry) for entry in entries})


def _flags_in(text: str, blocks: list[Block]) -> list[Splice]:
    """One inside a fence or backticks is the author's, who is writing about flags."""
    code: list[Block | Inline] = [inline for inline in inlines_in(blocks) if inline.kind == "code"]
    code += [block for block in walk(blocks) if block.kind == "code" and block.marker and not block.is_unclosed]
    flags = [Splice(*flag.span()) for flag in FLAGGED.finditer(text)]
    return [flag for flag in flags if not any(part.start < flag.end < part.end for part in code)]


def set_afterword(post: Post, spans: list[Span]) -> None:
    post.afterword, post.afterword_spans = text_of(spans), spans


def _without_our_marks(label: str, post: Post, before: Post, after: Post) -> None:
    """The author uses `label` too. A sentence loses as many of its marks as we had put on it."""

    def marks_of(span: Span | None) -> list[Splice]:
        inlines = find_inlines(span.text) if span else []
        return [Splice(mark.start, mark.end) for mark in inlines if mark.kind == "footnote" and mark.name == label]

    ours = {}
    for span in filter(marks_of, before.sentences):
        ours[id(span)] = len(marks_of(span)) - len(marks_of(closest(span, post.sentences)))
    for span in filter(marks_of, after.sentences):
        ours[id(span)] = ours.get(id(closest(span, before.sentences)), 0)
    for version in (before, after):
        for span in version.sentences:
            if ours.get(id(span), 0) > 0:
                span.text = splice(span.text, marks_of(span)[-ours[id(span)] :])
        set_afterword(version, version.afterword_spans)
