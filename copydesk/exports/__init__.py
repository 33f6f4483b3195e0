"""A finished post, in the form that a publishing platform wants."""

from functools import partial
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.exports import devto, hugo, markdown, receipts_page, site, wechat
from copydesk.exports.article import CITATION_FORMS, Article, Exported
from copydesk.exports.assets import Assets
from copydesk.exports.blog import Blog
from copydesk.exports.markdown import encoded_like
from copydesk.exports.metadata import completed
from copydesk.exports.off_record import on_the_record, refuse_to_leak

TARGETS = {
    "hugo": hugo.render,
    "devto": devto.render,
    "wechat": wechat.render,
    "html": receipts_page.render,
    "markdown": markdown.render,
}
FORMATS: tuple[str, ...] = tuple(TARGETS)  # those that make one file, which the author names


def export(article: Article, to: str, output: Path | None = None) -> Exported:
    """Works out the post and the files that go with it, and writes nothing. For `site`, `output` is the blog's root."""
    if to not in (*TARGETS, "site"):
        raise BadInput(f"Unknown format {to!r}. Choose one of: {', '.join(FORMATS)}, site.")
    if article.citations not in (None, *CITATION_FORMS):
        raise BadInput(f"Unknown citations {article.citations!r}. Choose one of: {', '.join(CITATION_FORMS)}.")
    article = on_the_record(article)
    warnings = article.failures + article.cautions
    meta = {} if to == "markdown" else completed(article, warnings)
    if to != "site":
        render = TARGETS[to]
    elif output:
        blog = Blog.open(output, article.lang)
        output, render = site.destination(article, meta, blog), partial(site.render, blog=blog)
    else:
        raise BadInput("--to site writes several files. Give -o the root of your blog.")
    assets = Assets(article, output, warnings)
    text = render(article, meta, warnings, assets)
    exported = Exported(text, list(dict.fromkeys(warnings)), output, assets.files if output else {})
    refuse_to_leak(article, exported)
    return exported


def encoded(article: Article, to: str, exported: Exported) -> bytes:
    """The bytes to save: UTF-8, but an adopted post goes back to Markdown the way that its file was saved."""
    goes_back = to == "markdown" or (to == "site" and exported.path and exported.path.resolve() == article.file)
    if goes_back and article.original is not None:
        return encoded_like(exported.text, article.original, article.original_encoding)
    return exported.text.encode()
