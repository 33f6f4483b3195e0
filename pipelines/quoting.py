"""Quotes for the terminal: the words that a reader of the source saw, as on the page of receipts."""

from copydesk.domain.evidence import Receipt, Source


def as_seen(receipt: Receipt, source: Source) -> str:
    """On one line, with a slash between blocks."""
    from copydesk.exports.passages import passages_for  # slow to import, and seldom needed

    [passage] = passages_for("", [receipt], {source.id: source})
    return " / ".join(line.html.striptags() for line in passage.lines)
