"""Cuts pieces from a file's text, and remembers on which of the file's lines the rest stood."""

from collections.abc import Iterable

from copydesk.markdown import Splice
from copydesk.sources.formats.document import Document


def spliced(text: str, changes: Iterable[Splice]) -> Document:
    """The text with each range replaced and no blank lines around it. Of two ranges that overlap, the first wins."""
    pieces: list[str] = []
    lines: list[tuple[int, int]] = []
    done, length, line = 0, 0, 1
    shown_line = 0  # the line that counting would give, with no further entry in `lines`
    ordered = sorted(changes, key=lambda change: (change.start, -change.end))
    for change in [*ordered, Splice(len(text), len(text))]:
        start, end = max(change.start, done), max(change.end, done)
        piece = text[done:start] + (change.text if change.start >= done else "")
        blank_lines = 0 if length else len(piece) - len(piece.lstrip("\n"))
        piece = piece[blank_lines:]
        if piece:
            if line + blank_lines != shown_line:
                lines.append((length, line + blank_lines))
            pieces.append(piece)
            length += len(piece)
            shown_line = line + blank_lines + piece.count("\n")
        line += text.count("\n", done, end)
        done = end
    return Document("".join(pieces).rstrip("\n"), lines=lines)


def gap(text: str, start: int, end: int) -> Splice:
    """A cut that leaves one space where the words had one on each side."""
    has_both = text[end : end + 1] == " " and (start == 0 or text[start - 1] in " \n")
    return Splice(start, end + 1 if has_both else end)
