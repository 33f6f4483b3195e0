"""Keeps what is off the record out of an export. The post is clean already, but the page of receipts quotes sources."""

import html
import re
from contextlib import suppress

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Receipt
from copydesk.exports.article import Article, Exported

MARKUP = re.compile(r"<(script|style)\b.*?</\1>|<[^<>]*>", re.S)


def on_the_record(article: Article) -> Article:
    """The article with its sources' text masked, and without any remark that tells a secret."""
    off_record = article.off_record
    if not off_record.words:
        return article
    sources = {s.id: s.model_copy(update={"text": off_record.masked(s.text)}) for s in article.sources}

    def masked(receipts: list[Receipt]) -> list[Receipt]:
        return [sources[r.source].receipt(r.start, r.end) for r in receipts if r.source in sources]

    def unless_revealing(text: str) -> str:
        return "" if off_record.is_revealed_by(text) else text

    post = article.post.model_copy(deep=True)
    for span in post.spans:
        span.receipts, span.nearest = masked(span.receipts), masked(span.nearest)
        span.reason = unless_revealing(span.reason)
        if span.example:
            span.example.reason = unless_revealing(span.example.reason)
            span.example.output = off_record.masked(span.example.output)
    errata = [
        erratum if unless_revealing(" ".join([erratum.summary, *erratum.details])) else erratum.without_reasons()
        for erratum in article.errata
    ]
    suggested = {
        "suggested_description": unless_revealing(article.suggested_description),
        "suggested_tags": list(filter(unless_revealing, article.suggested_tags)),
    }
    return article.model_copy(update={"post": post, "sources": list(sources.values()), "errata": errata, **suggested})


def refuse_to_leak(article: Article, exported: Exported) -> None:
    """The last check, on what is about to be written."""
    if not article.off_record.words:
        return
    texts = {"The post": article.post.join(), "The export": _visible(exported.text)}
    for path, data in exported.files.items():
        with suppress(UnicodeDecodeError):  # a picture cannot be read
            texts[path.name] = _visible(data.decode()) if path.suffix == ".svg" else data.decode()
    for name, text in texts.items():
        secret = article.off_record.found_in(text)
        if secret:
            fix = "Take it out, or resume the run and withdraw it with /told and /forget."
            raise BadInput(f"{name} has “{secret}”, which is off the record. {fix}")


def _visible(text: str) -> str:
    return html.unescape(MARKUP.sub("", text))
