"""Quotes for the terminal: the words that a reader of the source saw, as on the page of receipts."""

from pathlib import PurePosixPath

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import one_line
from copydesk.sources.disk import CODE_READERS
from copydesk.sources.formats import READERS
from copydesk.sources.formats.code import read_data


def as_seen(receipt: Receipt, source: Source) -> str:
    """On one line, with a slash between blocks. The signs in a file of code are no markup, and stay."""
    from copydesk.exports.passages import passages_for  # slow to import, and seldom needed

    if _is_code(receipt, source):
        return one_line(receipt.quote)
    [passage] = passages_for("", [receipt], {source.id: source})
    return " / ".join(line.html.striptags() for line in passage.lines)


def _is_code(receipt: Receipt, source: Source) -> bool:
    suffix = PurePosixPath(source.location).suffix.lower()
    if suffix in READERS:
        return READERS[suffix] in (*CODE_READERS, read_data)
    return bool(suffix and receipt.line)  # in a repository, a file of an unknown kind is read as code
