"""An adopted post's file, as its author saved it."""

from difflib import SequenceMatcher

from charset_normalizer import from_bytes

from copydesk.domain.text import decode, printable

ORDER_MARKS = {b"\xef\xbb\xbf": "utf-8", b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


def is_same(text: str, original: bytes) -> bool:
    return printable(text) == decode(original)


def encoded_like(text: str, original: bytes) -> bytes:
    """`text` in the encoding of `original`, whose bytes are kept for each line that has not changed."""
    if is_same(text, original):
        return original
    encoding = _encoding_of(original)
    typed = original.decode(encoding, errors="replace")
    top = "\ufeff" if typed.startswith("\ufeff") else ""
    line_end = "\r\n" if 2 * typed.count("\r\n") > typed.count("\n") else "\n"

    old_lines = typed.removeprefix(top).splitlines(keepends=True)
    new_lines = printable(text).splitlines(keepends=True)
    lines = [line.replace("\n", line_end) for line in new_lines]
    matcher = SequenceMatcher(None, [printable(line) for line in old_lines], new_lines)
    for old, new, size in matcher.get_matching_blocks():
        lines[new : new + size] = old_lines[old : old + size]
    # Markdown reads an entity as the character that an older encoding lacks.
    return (top + "".join(lines)).encode(encoding, errors="xmlcharrefreplace")


def _encoding_of(original: bytes) -> str:
    """The one that gives the text which was adopted."""
    for mark, encoding in ORDER_MARKS.items():
        if original.startswith(mark):
            return encoding
    for encoding in ["utf-8", *(match.encoding for match in from_bytes(original)), "cp1252"]:
        if is_same(original.decode(encoding, errors="replace"), original):
            return encoding
    return "utf-8"
