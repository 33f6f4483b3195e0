"""Takes out of writer.md or final.md what code put there: marks, flags, the notice and the references."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from copydesk.citations.footnotes import Citations
from copydesk.citations.rendering import CAPTION, FLAG, NO_SOURCES
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Span, text_of
from copydesk.domain.text import Lang, similarity
from copydesk.drafts.alignment import ALIKE, closest
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.markdown import Block, Inline, Splice, find_inlines, inlines_in, parse_blocks, splice, walk

ENTRY = re.compile(r".*(?:\n+(?: {4}|\t).*)*")  # a line typed directly below the last entry is no part of it

KeyOf = Callable[[str], str]

FLAGGED = re.compile(rf"(?:\n[> ]*+| )?{FLAG}")
CAPTION_LINE = rf"(?:{'|'.join(CAPTION.values())})(?:\[\^\d+\])+"
CAPTIONS = re.compile(rf"\n\n{CAPTION_LINE}(?=\n\n|\n?\Z)|(?<=\n\n){CAPTION_LINE}\n")
BEFORE_A_MARK = 20  # characters


@dataclass
class StrippedPost:
    """One text of a post, parsed without what code put there."""

    post: Post
    heading: str = ""  # of our references
    entries: dict[str, str] = field(default_factory=dict)  # our references, by label
    labels: dict[str, set[str]] = field(default_factory=dict)  # those marked on each sentence, by its plain words


def strip_both(written: str, edited: str, post: Post, key_of: KeyOf) -> tuple[StrippedPost, StrippedPost]:
    """Strips the text that we wrote, and the author's edit of it. The author's own footnotes stay in both."""
    own = {(note.info, note.content) for note in _footnotes_in(parse_blocks(post.join().replace("\r\n", "\n")))}
    edited_blocks = parse_blocks(edited)
    written = _renumbered_like(edited_blocks, written, _our_entries(parse_blocks(written), own, key_of))
    blocks = parse_blocks(written)
    entries = _our_entries(blocks, own, key_of)
    edited_entries = _same_entries(edited_blocks, own, entries, _labels_moved(written, edited))
    authors_notes = [note for note in _footnotes_in(edited_blocks) if note not in edited_entries]
    shared = {note.info for note in authors_notes} | {label for label, _ in own}
    labels = {entry.info for entry in entries}

    heading = _heading_above(blocks, entries)
    edited_heading = _same_heading(heading, blocks, edited_blocks, edited_entries) if heading else None
    marks = _marks_in(blocks, labels - shared)
    edited_marks = _marks_in(edited_blocks, labels - shared)
    edited_marks += _marks_outside_prose(edited, edited_marks, written, marks)
    before = _stripped(written, blocks, heading, entries, marks)
    after = _stripped(edited, edited_blocks, edited_heading, edited_entries, edited_marks)
    before.labels = _labels_by_sentence(written, labels - shared)
    after.labels = _labels_by_sentence(edited, labels - shared)
    for label in labels & shared:
        _without_our_marks(label, post, before.post, after.post)
    return before, after


def entry_keys(post: Post, sources: list[Source], lang: Lang) -> KeyOf:
    """Returns a function that gives the key of a reference which we wrote, even if the author has reworded it."""
    return Citations(post, sources, lang).key_of


def set_afterword(post: Post, spans: list[Span]) -> None:
    post.afterword, post.afterword_spans = text_of(spans), spans


def _stripped(
    text: str, blocks: list[Block], heading: Block | None, entries: list[Block], marks: list[Splice]
) -> StrippedPost:
    changes = _flags_in(text, blocks) + marks + _captions_in(text, marks)
    changes += [Splice(entry.start, entry.start + len(_text_of_entry(entry)) + 1) for entry in entries]
    for block, following in zip(blocks[:3], [*blocks[1:4], None], strict=False):
        if block.text in NO_SOURCES.values():
            changes.append(Splice(block.start, following.start if following else block.end))
    references = [heading, *entries] if heading else entries
    split = min((block.start for block in references), default=len(text))
    post = parse_post(splice(text, [*changes, Splice(split, len(text))]))
    below = splice(text, [*changes, Splice(0, heading.end if heading and heading.start == split else split)])
    set_afterword(post, parse_spans(below.strip("\n")))
    return StrippedPost(
        post, heading.content if heading else "", {entry.info: _words_of_entry(entry) for entry in entries}
    )


def _captions_in(text: str, marks: list[Splice]) -> list[Splice]:
    """Finds the lines below tables and code that hold our marks and nothing of the author's."""
    ours = {mark.start for mark in marks}
    captions = []
    for line in CAPTIONS.finditer(text):
        if all(line.start() + mark.start() in ours for mark in re.finditer(r"\[", line[0])):
            captions.append(Splice(*line.span()))
    return captions


def _flags_in(text: str, blocks: list[Block]) -> list[Splice]:
    """Finds our flags. One inside a fence or backticks is left alone, since the author is writing about flags."""
    code: list[Block | Inline] = [inline for inline in inlines_in(blocks) if inline.kind == "code"]
    code += [block for block in walk(blocks) if block.kind == "code" and block.marker and not block.is_unclosed]
    flags = [Splice(*flag.span()) for flag in FLAGGED.finditer(text)]
    return [flag for flag in flags if not any(part.start < flag.end < part.end for part in code)]


def _marks_in(blocks: list[Block], labels: set[str]) -> list[Splice]:
    marks = [inline for inline in inlines_in(blocks) if inline.kind == "footnote" and inline.name in labels]
    return [Splice(mark.start, mark.end) for mark in marks]


def _marks_outside_prose(edited: str, live: list[Splice], written: str, marks: list[Splice]) -> list[Splice]:
    """Finds our marks on sentences that the author moved into a comment or fence, by the words before each."""
    found_marks = []
    live_ends = {mark.end for mark in live}
    for mark in marks:
        in_context = written[max(mark.start - BEFORE_A_MARK, 0) : mark.end].rpartition("\n")[2]
        ends = [found.end() for found in re.finditer(re.escape(in_context), edited)]
        if live_ends.isdisjoint(ends):  # or else the sentence still stands, and the author is quoting it
            found_marks += [Splice(end - (mark.end - mark.start), end) for end in ends]
    return found_marks


def _without_our_marks(label: str, post: Post, before: Post, after: Post) -> None:
    """Strips a `label` that the author uses too. A sentence loses only as many such marks as we had put on it."""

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


def _our_entries(blocks: list[Block], own: set[tuple[str, str]], key_of: KeyOf) -> list[Block]:
    """The references that code wrote. `own` are the labels and texts of the author's footnotes."""
    for group in reversed(_footnote_groups(blocks)):
        entries = [note for note in group if note.info.isdigit() and (note.info, note.content) not in own]
        if any(key_of(_words_of_entry(entry)) for entry in entries):
            return entries
    return []


def _renumbered_like(edited: list[Block], written: str, entries: list[Block]) -> str:
    """`written`, with our `entries` and their marks under the numbers that the author has given them."""
    notes = [(note.info, _words_of_entry(note)) for note in _footnotes_in(edited) if note.info.isdigit()]
    label_of = {words: label for label, words in notes}
    ours = [(entry.info, _words_of_entry(entry)) for entry in entries]
    new = {label: label_of[words] for label, words in ours if words in label_of and (label, words) not in notes}
    displaced = [label for label, _ in ours if label not in new and label in new.values()]
    freed = [label for label in new if label not in new.values()]
    new |= dict(zip(displaced, freed, strict=False))

    marks = [inline for inline in inlines_in(parse_blocks(written)) if inline.kind == "footnote"]
    places = [(mark.start, mark.name) for mark in marks] + [(entry.start, entry.info) for entry in entries]
    changes = [Splice(at, at + len(f"[^{label}]"), f"[^{new[label]}]") for at, label in places if label in new]
    return splice(written, changes)


def _same_entries(blocks: list[Block], own: set[tuple[str, str]], written: list[Block], moved: set[str]) -> list[Block]:
    """Our entries in the edited text. One may be reworded, and the author may have used its label as well.

    A note in new words whose label has `moved` to other sentences is the author's.
    """
    ours = {entry.info: _words_of_entry(entry) for entry in written}

    def likeness(note: Block) -> float:
        return similarity(_words_of_entry(note), ours[note.info])

    under_heading = {block.start for above, block in pairwise(blocks) if above.level}
    candidates = []
    for group in _footnote_groups(blocks):
        notes = [note for note in group if note.info in ours and (note.info, note.content) not in own]
        notes = [note for note in notes if note.info not in moved or likeness(note) > ALIKE]
        if notes and (group[0].start in under_heading or max(map(likeness, notes)) > ALIKE):
            candidates += notes
    best = {note.info: note for note in sorted(candidates, key=likeness)}
    return sorted(best.values(), key=lambda note: note.start)


def _same_heading(ours: Block, blocks: list[Block], edited: list[Block], edited_entries: list[Block]) -> Block | None:
    """The heading of our references in the edited text. It may be reworded, and the author may have one like it."""
    authors = [block.content for block in blocks if block.level and block is not ours]

    def one_more_called(words: str) -> Block | None:
        named = [block for block in edited if block.level and block.content == words]
        return named[-1] if len(named) > authors.count(words) else None

    above_entries = _heading_above(edited, edited_entries)
    if above_entries and one_more_called(above_entries.content):
        return above_entries
    return one_more_called(ours.content)


def _heading_above(blocks: list[Block], entries: list[Block]) -> Block | None:
    above = [block for block in blocks if entries and block.start < entries[0].start and block.kind != "footnote"]
    return above[-1] if above and above[-1].level else None


def _labels_moved(written: str, edited: str) -> set[str]:
    """The footnote labels that are still in use, but on none of the sentences that had them."""
    before, after = _sentences_by_label(written), _sentences_by_label(edited)
    return {label for label, spans in after.items() if not any(closest(span, before[label]) for span in spans)}


def _labels_by_sentence(text: str, labels: set[str]) -> dict[str, set[str]]:
    """Which of `labels` each sentence of `text` has a mark for, by the sentence's plain words."""
    found = defaultdict(set)
    for label, spans in _sentences_by_label(FLAGGED.sub("", text)).items():
        for span in spans if label in labels else []:
            found[span.plain].add(label)
    return dict(found)


def _sentences_by_label(text: str) -> defaultdict[str, list[Span]]:
    """The sentences that have each footnote's mark."""
    sentences = defaultdict(list)
    for span in parse_post(text).sentences:
        for inline in find_inlines(span.text):
            if inline.kind == "footnote":
                sentences[inline.name].append(span)
    return sentences


def _footnotes_in(blocks: list[Block]) -> list[Block]:
    return [block for block in walk(blocks) if block.kind == "footnote"]


def _text_of_entry(entry: Block) -> str:
    found = ENTRY.match(entry.text)
    return found[0] if found else entry.text


def _words_of_entry(entry: Block) -> str:
    return " ".join(_text_of_entry(entry).partition("]:")[2].split())


def _footnote_groups(blocks: list[Block]) -> list[list[Block]]:
    """Groups the footnotes that directly follow one another."""
    groups: list[list[Block]] = [[]]
    for block in blocks:
        if block.kind == "footnote":
            groups[-1].append(block)
        elif groups[-1]:
            groups.append([])
    return groups
