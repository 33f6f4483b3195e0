"""Turns a file's bytes into text."""

import re

from copydesk.domain.events import Emit, Event
from copydesk.domain.text import printable

# Those of English and Chinese. Among all encodings, a short text fits many: £120 would be read as Ł120.
LIKELY = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030", "big5hkscs")
FAMILIAR_NAMES = {"cp1252": "Windows-1252", "gb18030": "GB18030 (GBK)", "big5hkscs": "Big5"}
DECLARATION = re.compile(rb"<meta[^<>]+charset|<\?xml[^<>]+encoding", re.I)


def encoding_of(data: bytes) -> str | None:
    """Returns the name of the codec that reads these bytes, or None if they are not text."""
    import chardet  # slow to load, and the quick commands seldom need it

    candidates = None if DECLARATION.search(data, 0, 2048) else LIKELY  # a page may name any encoding
    data = data.replace(b"\x1b", b" ")  # chardet would take a log with colour codes for a binary file
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=candidates, compat_names=False)["encoding"]
    return "utf-8" if found == "ascii" else found


def decoded(data: bytes, encoding: str) -> str:
    return printable(data.decode(encoding, errors="replace"))


def decode(data: bytes) -> str | None:
    """Returns the text in a file's bytes, or None if they are not text."""
    encoding = encoding_of(data)
    return decoded(data, encoding) if encoding else None


def warn_of_encoding(file: str, encoding: str, emit: Emit) -> None:
    """Tells the author what a file was read as, unless it is Unicode. Any other encoding is a guess."""
    if not encoding.startswith("utf"):
        name = FAMILIAR_NAMES.get(encoding, encoding)
        fix = "If its letters come out wrong, save it as UTF-8."
        emit(Event("warning", f"{file} is not Unicode, and was read as {name}. {fix}"))
