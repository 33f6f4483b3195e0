"""Takes citation marks out of a text, and remembers where each stood."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from copydesk.markdown import Block, Splice, inlines_in, parse_blocks, splice, walk
from copydesk.markdown.splice import in_order

KEY = re.compile(r"https?://[^\s)>]+|\^[^\]]+|[Fpr]\d+[-–][Fpr]?\d+|[Fpr]?\d+")
LINK_TO_KEYS = re.compile(
    r"(?<![!\\])\[(?P<words>(?:[^\[\]`\n]|`[^`\n]*+`)++)\][(（]#?(?P<keys>[Fpr]\d+(?:[ ,，、;\-–]{1,2}[Fpr]?\d+)*)[)）]"
)
BULLET = re.compile(r"^[> \t]*+(?:(?:[-*+]|\d\d?[.)]) ++)?\Z", re.M)
FULL_WIDTH_STOPS = "。！？；：，"
ONLY_A_LABEL = re.compile(r"(?i)[^\w|]*+(?:(?:sources?|来源|出处)[^\w|]*+)?")


class Anchor(NamedTuple):
    """The keys of one run of marks. They belong to the span that ends here or, if `forward`, that starts here."""

    offset: int
    keys: list[str]
    forward: bool = False
    words: str = ""  # those before the offset that are to bear a link


@dataclass
class KeyedText:
    text: str
    anchors: list[Anchor] = field(default_factory=list)

    def changed(self, changes: list[Splice]) -> "KeyedText":
        """With `changes` made, and each anchor still between the same words."""
        starts, ends, shifts = [0], [0], [0]
        for change in in_order(changes):
            added = len(change.text) if change.start >= ends[-1] else 0
            removed = max(change.end - max(change.start, ends[-1]), 0)
            starts.append(change.start)
            ends.append(max(change.end, ends[-1]))
            shifts.append(shifts[-1] + added - removed)
        anchors = []
        for anchor in self.anchors:
            last = max(bisect_right(starts, anchor.offset - 1) - 1, 0)
            anchors.append(anchor._replace(offset=max(anchor.offset, ends[last]) + shifts[last]))
        return KeyedText(splice(self.text, changes), anchors)


def without_marks(markdown: str, marks: str, front_matter: bool = False) -> KeyedText:
    """`marks` is a pattern that stays within a line. In code, maths and addresses, nothing is a mark."""
    run = re.compile(rf"(?:{marks})(?:[ ,]{{0,2}}(?:{marks}))*")
    if not run.search(markdown):
        return KeyedText(markdown)
    blocks = parse_blocks(markdown, front_matter)
    masked = _only_prose(markdown, blocks)
    labels = {block.line for block in walk(blocks) if block.kind in ("heading", "header")}
    changes, anchors = [], []
    for number, start, line in _lines(masked):
        found = list(run.finditer(line))
        if found and ONLY_A_LABEL.fullmatch(run.sub("", line)) and number not in labels:
            keys = KEY.findall(" ".join(mark[0] for mark in found))
            change, forward = _without_line(markdown, start, start + len(line))
            changes.append(change)
            anchors.append(Anchor(change.end if forward else change.start, keys, forward))
            continue
        for mark in found:
            change, forward = _without_mark(markdown, start + mark.start(), start + mark.end())
            changes.append(change)
            if number not in labels:
                anchors.append(Anchor(change.start, KEY.findall(mark[0]), forward))
    return KeyedText(markdown, anchors).changed(changes)


def without_links_to_keys(source: KeyedText) -> KeyedText:
    """Turns each `[these words](p12)` into its words, and an anchor that remembers them. In code it is no link."""
    links = list(LINK_TO_KEYS.finditer(source.text))
    masked = _only_prose(source.text, parse_blocks(source.text, front_matter=False)) if links else ""
    changes, anchors = [], []
    for link in links:
        if masked[link.start()] == "[":
            changes += [Splice(link.start(), link.start("words")), Splice(link.end("words"), link.end())]
            anchors.append(Anchor(link.end("words"), KEY.findall(link["keys"]), words=link["words"].strip()))
    return KeyedText(source.text, [*anchors, *source.anchors]).changed(changes)


def _only_prose(markdown: str, blocks: list[Block]) -> str:
    """Of the same length, with letters in place of all where a mark is no mark."""
    hidden = []
    for block in walk(blocks):
        if block.kind == "code" and block.marker:  # a key may follow the opening fence
            hidden.append((block.start + len(block.text.partition("\n")[0]), block.end))
        elif block.kind == "footnote":
            hidden.append((block.start, block.start + block.text.index("]:") + 2))
        elif not block.children and block.content_start is None:
            hidden.append((block.start, block.end))
    for inline in inlines_in(blocks):
        if inline.kind in ("link", "image"):
            label_end = inline.start + inline.text.index("[") + 1 + len(inline.label)
            hidden += [(label_end, inline.end)] if inline.target else []
        elif inline.kind != "footnote":
            hidden.append((inline.start, inline.end))
    return splice(markdown, [Splice(start, end, re.sub("[^\n]", "é", markdown[start:end])) for start, end in hidden])


def _lines(text: str) -> Iterator[tuple[int, int, str]]:
    start = 0
    for number, line in enumerate(text.split("\n"), 1):
        yield number, start, line
        start += len(line) + 1


def _without_line(text: str, start: int, end: int) -> tuple[Splice, bool]:
    """A line of marks goes with the line that it touches: the one above, or else the one below."""
    above = _back_over(text, start, " \t\n")
    below = _forward_over(text, end, " \t\n")
    is_under_heading = text.startswith("#", text.rfind("\n", 0, above) + 1)
    touches_above = text.count("\n", above, start) == 1
    touches_below = text.count("\n", end, below) == 1
    if below < len(text) and (above == 0 or is_under_heading or (touches_below and not touches_above)):
        return Splice(start, text.rfind("\n", 0, below) + 1), True
    return Splice(above, end), False


def _without_mark(text: str, start: int, end: int) -> tuple[Splice, bool]:
    """A mark goes with the space before it or, when it opens a line or an item, the space after it."""
    if BULLET.search(text, max(start - 40, 0), start):
        return Splice(start, _forward_over(text, end, " \t")), True
    start = _back_over(text, start, " \t")
    if text[start - 1] in FULL_WIDTH_STOPS and not text.startswith("|", _forward_over(text, end, " \t")):
        end = _forward_over(text, end, " \t")  # Chinese has no space between sentences
    return Splice(start, end), False


def _back_over(text: str, at: int, characters: str) -> int:
    while at > 0 and text[at - 1] in characters:
        at -= 1
    return at


def _forward_over(text: str, at: int, characters: str) -> int:
    while at < len(text) and text[at] in characters:
        at += 1
    return at
