"""A finished post, in the form that a publishing platform wants."""

from copydesk.domain.errors import BadInput
from copydesk.exports import devto, hugo, markdown, receipts_page, wechat
from copydesk.exports.article import CITATION_FORMS, Article, Exported
from copydesk.exports.markdown import encoded_like
from copydesk.exports.metadata import completed

TARGETS = {
    "hugo": hugo.render,
    "devto": devto.render,
    "wechat": wechat.render,
    "html": receipts_page.render,
    "markdown": markdown.render,
}
FORMATS: tuple[str, ...] = tuple(TARGETS)


def export(article: Article, to: str) -> Exported:
    if to not in TARGETS:
        raise BadInput(f"Unknown format {to!r}. Choose one of: {', '.join(FORMATS)}.")
    if article.citations not in (None, *CITATION_FORMS):
        raise BadInput(f"Unknown citations {article.citations!r}. Choose one of: {', '.join(CITATION_FORMS)}.")
    warnings = article.failures
    meta = {} if to == "markdown" else completed(article, warnings)
    return Exported(TARGETS[to](article, meta, warnings), warnings)


def encoded(article: Article, to: str, text: str) -> bytes:
    """The bytes to save: UTF-8, but an adopted post goes back to Markdown the way that its file was saved."""
    if to == "markdown" and article.original is not None:
        return encoded_like(text, article.original, article.original_encoding)
    return text.encode()
