"""The export as plain Markdown, which those for Hugo and dev.to build on."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Callable
from difflib import SequenceMatcher

from copydesk.citations.rendering import footnote_marks, references_heading
from copydesk.domain.encoding import decoded
from copydesk.domain.text import printable
from copydesk.exports.article import Article, Meta
from copydesk.exports.assets import Assets
from copydesk.exports.body import Body
from copydesk.exports.escaping import emphasis_changes, inert_changes, made_inert
from copydesk.exports.links import Credits
from copydesk.markdown import Splice

# The codecs that keep a file's byte order, and read its mark as a character. UTF-32's mark starts with UTF-16's.
CODEC_BY_MARK = {
    BOM_UTF8: "utf-8",
    BOM_UTF32_LE: "utf-32-le",
    BOM_UTF32_BE: "utf-32-be",
    BOM_UTF16_LE: "utf-16-le",
    BOM_UTF16_BE: "utf-16-be",
}


def render(article: Article, meta: Meta, warnings: list[str], assets: Assets) -> str:
    if article.slug or article.description or article.tags or article.canonical_url:
        warnings.append(
            "Plain Markdown takes no slug, description, tags or canonical URL. Use hugo or devto for those."
        )
    body = Body(article)
    assets.beside_the_post(body)
    is_unchanged = article.original is not None and is_same(body.text, article.original, article.original_encoding)
    if is_unchanged and article.citations in (None, "none"):
        return article.post.join()
    return published(body, [], warnings)


def published(
    body: Body,
    changes: list[Splice],
    warnings: list[str],
    escape: Callable[[str], str] = str,
    between_notes: str = "\n",
) -> str:
    """The body and its references. A platform adds its own `changes`, and an `escape` for its template syntax."""
    guards = inert_changes(body.text) + emphasis_changes(body)
    changes = changes + [change for change in guards if not body.is_authors(change.start)]
    changes += body.without_accept_marks()
    credits = Credits(body, body.marks(), as_links=body.article.citations != "footnotes")
    own_words = set(body.post.references.values())

    def safe(entry: str) -> str:
        return entry if entry in own_words else escape(made_inert(entry))

    text = body.changed(changes + credits.links + _marks_and_captions(body, credits, safe), escape)
    works = "\n".join(f"- {safe(entry)}" for entry in credits.works)
    notes = between_notes.join(f"[^{note.label}]: {safe(note.text)}" for note in credits.footnotes.notes)
    if notes and body.article.citations == "links":
        warnings.append("A source with no public address keeps its footnotes. Give it one under [source_urls].")
    if not (works or notes):
        return text
    heading = references_heading(body.post, body.article.lang)  # last, since platforms put footnotes there
    return "\n\n".join(part for part in (text.rstrip("\n"), f"## {heading}", works, notes) if part) + "\n"


def _marks_and_captions(body: Body, credits: Credits, safe: Callable[[str], str]) -> list[Splice]:
    changes = []
    for located in body.located:
        after = footnote_marks(credits.footnotes.notes_after(located.span))
        if after:
            changes.append(Splice(located.words_end, located.words_end, after))
        below = credits.links_below(located.span, safe) + footnote_marks(credits.footnotes.notes_below(located.span))
        if below:
            changes.append(body.caption_below(located, below))
    return changes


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
