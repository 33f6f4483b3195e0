"""An adopted post's file, as its author saved it."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from difflib import SequenceMatcher

from copydesk.domain.encoding import decoded
from copydesk.domain.text import printable

# The codecs that keep a file's byte order, and read its mark as a character. UTF-32's mark starts with UTF-16's.
CODEC_BY_MARK = {
    BOM_UTF8: "utf-8",
    BOM_UTF32_LE: "utf-32-le",
    BOM_UTF32_BE: "utf-32-be",
    BOM_UTF16_LE: "utf-16-le",
    BOM_UTF16_BE: "utf-16-be",
}


def is_same(text: str, original: bytes, encoding: str) -> bool:
    return printable(text) == decoded(original, encoding)


def encoded_like(text: str, original: bytes, encoding: str) -> bytes:
    """Encodes `text` as `original` is encoded, and keeps the bytes of each line that has not changed."""
    if is_same(text, original, encoding):
        return original
    encoding = next((codec for mark, codec in CODEC_BY_MARK.items() if original.startswith(mark)), encoding)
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
