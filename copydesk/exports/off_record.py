"""Keeps what is off the record out of an export. The post is clean already, but the page of receipts quotes sources."""

import html
import re
from contextlib import suppress

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Receipt
from copydesk.domain.off_record import OffRecord
from copydesk.exports.article import Article, Exported, LinkedFile

MARKUP = re.compile(r"<(script|style)\b.*?</\1>|<[^<>]*>", re.S)


def on_the_record(article: Article) -> Article:
    """The article with its sources masked, and without any remark that tells a secret. It refuses a file with one."""
    off_record = article.off_record
    if not off_record.words:
        return article
    sources = {s.id: s.model_copy(update={"text": off_record.masked(s.text)}, deep=True) for s in article.sources}
    for source in sources.values():  # the author's addresses for them have been applied again since the run
        off_record.hide_name_of(source)

    def find_file(address: str, is_authors: bool) -> LinkedFile | None:
        """A file is read here, since an export may embed it, draw it as a PNG, or only say where to upload it."""
        file = article.find_file(address, is_authors)
        if file:
            with suppress(UnicodeDecodeError):  # a picture cannot be read
                text = file.data.decode()
                _refuse_secret_in(_visible(text) if file.path.suffix == ".svg" else text, file.path.name, off_record)
        return file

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
    changed = {"post": post, "sources": list(sources.values()), "errata": errata, "find_file": find_file}
    return article.model_copy(update=changed)


def refuse_to_leak(article: Article, exported: Exported) -> None:
    """The last check, on what is about to be written."""
    if article.off_record.words:
        _refuse_secret_in(article.post.join(), "The post", article.off_record)
        _refuse_secret_in(_visible(exported.text), "The export", article.off_record)


def _refuse_secret_in(text: str, name: str, off_record: OffRecord) -> None:
    secret = off_record.found_in(text)
    if secret:
        fix = "Take it out, or resume the run and withdraw it with /told and /forget."
        raise BadInput(f"{name} has “{secret}”, which is off the record. {fix}")


def _visible(text: str) -> str:
    return html.unescape(MARKUP.sub("", text))
