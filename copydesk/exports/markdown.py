"""The export as plain Markdown, which those for Hugo and dev.to build on."""

from collections.abc import Callable

from copydesk.citations.footnotes import Citations
from copydesk.citations.rendering import references_heading
from copydesk.exports.article import Article, Meta
from copydesk.exports.body import Body
from copydesk.exports.escaping import emphasis_changes, inert_changes, made_inert
from copydesk.exports.links import link_changes, unlinked_sources
from copydesk.exports.original import is_same
from copydesk.markdown import Splice


def render(article: Article, meta: Meta, warnings: list[str]) -> str:
    if article.slug or article.description or article.tags or article.canonical_url:
        warnings.append(
            "Plain Markdown takes no slug, description, tags or canonical URL. Use hugo or devto for those."
        )
    body = Body(article)
    is_unchanged = article.original is not None and is_same(body.text, article.original, article.original_encoding)
    if is_unchanged and article.citations in (None, "none"):
        return article.post.join()
    return published(body, [], warnings)


def published(body: Body, changes: list[Splice], warnings: list[str], escape: Callable[[str], str] = str) -> str:
    """The body and its references. A platform adds its own `changes`, and an `escape` for its template syntax."""
    guards = inert_changes(body.text) + emphasis_changes(body)
    changes = changes + [change for change in guards if not body.is_authors(change.start)]
    changes += body.without_accept_marks()
    citations = body.citations()
    if body.article.citations == "links":
        changes += link_changes(body, citations)
        entries = [f"- {_entry(entry, body, escape)}" for entry in unlinked_sources(body, citations, warnings)]
    else:
        changes += _footnote_marks(body, citations)
        entries = [f"[^{note.label}]: {_entry(note.text, body, escape)}" for note in citations.notes]
    text = body.changed(changes, escape)
    if not entries:
        return text
    heading = references_heading(body.post, body.article.lang)  # last, since platforms put footnotes there
    return "\n".join([text.rstrip("\n"), "", f"## {heading}", "", *entries, ""])


def _footnote_marks(body: Body, citations: Citations) -> list[Splice]:
    changes = []
    for mark in citations.all_marks:
        at = body.where(mark.bearer).words_end
        changes.append(Splice(at, at, f"[^{mark.note.label}]"))
    return changes


def _entry(text: str, body: Body, escape: Callable[[str], str]) -> str:
    is_authors = text in body.post.references.values()
    return text if is_authors else escape(made_inert(text))
