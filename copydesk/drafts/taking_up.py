"""Brings the author's edits to writer.md or final.md into the stored post."""

from copydesk.domain.evidence import Source
from copydesk.domain.post import Post
from copydesk.domain.section import Section
from copydesk.domain.text import Lang, language_of, printable
from copydesk.drafts.apparatus import Version, entry_keys, read_back, set_afterword
from copydesk.drafts.authorship import Authorship
from copydesk.drafts.entries import KeyOf
from copydesk.drafts.likeness import wording
from copydesk.drafts.pairing import Lineage, lineages
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.drafts.three_way import conflict, merge_lines, merge_text


def take_up(post: Post, written: str, edited: str, sources: list[Source], lang: Lang | None = None) -> Post:
    """A copy of `post` with the changes that the author made to `written`, which may be older than `post`.

    Raises BadInput where they reworded what they had already reworded otherwise in another file.
    """
    result = post.model_copy(deep=True)
    key_of = entry_keys(post, sources, lang or language_of(written))
    before, after = read_back(printable(written), printable(edited), post, key_of)
    authorship = Authorship(result, before.post, after.post)
    if not before.entries and before.post.join().rstrip().endswith(post.afterword):
        _fold_afterword(result, authorship)

    _take_up_head(result, before.post, after.post)
    _take_up_references(result, before, after, key_of)
    afterword = Lineage(before.post.afterword_section, result.afterword_section, after.post.afterword_section)
    set_afterword(result, _merged(afterword, authorship).spans)
    sections = lineages(before.post.sections, result.sections, after.post.sections)
    result.sections = [_merged(lineage, authorship) for lineage in sections if not _is_removed(lineage)]
    return result


def _fold_afterword(post: Post, authorship: Authorship) -> None:
    """With no references above it, the afterword reads as the end of the post, and from now on it is."""
    if not post.afterword:
        return
    sections = parse_post(post.afterword).sections
    for section in sections:
        section.spans = authorship.recognised(section.spans, post.afterword_section, Section())
    last = post.sections[-1]
    last.insert(last.blocks[-1] if last.spans else None, sections[0].spans)
    post.sections += sections[1:]
    set_afterword(post, [])


def _take_up_head(post: Post, written: Post, edited: Post) -> None:
    post.front_matter = merge_lines(written.front_matter, post.front_matter, edited.front_matter)
    if edited.title != written.title:
        if post.title_pinned and post.title not in (written.title, edited.title):
            raise conflict(post.title, edited.title)
        post.title, post.title_pinned = edited.title, True
    if edited.layout.title != written.layout.title:
        post.layout = post.layout.model_copy(update={"title": edited.layout.title})


def _take_up_references(post: Post, written: Version, edited: Version, key_of: KeyOf) -> None:
    if edited.heading and edited.heading != written.heading:
        post.references["heading"] = edited.heading
    for label, entry in edited.entries.items():
        if entry == written.entries[label]:
            continue
        key = key_of(written.entries[label])
        earlier = post.references.get(key, "")
        if earlier not in written.entries[label] and earlier != entry:
            raise conflict(earlier, entry)
        post.references[key] = entry


def _is_removed(lineage: Lineage) -> bool:
    """A section that one side removed goes, unless the author has written in it on the other."""
    written, stored, edited = lineage.written, lineage.stored, lineage.edited
    if not written or (stored and edited):
        return False
    if edited:
        return (edited.heading, edited.text) == (written.heading, written.text)
    seen = {wording(span) for span in written.spans}
    return not stored or all(wording(span) in seen for span in stored.spans if span.pinned)


def _merged(lineage: Lineage, authorship: Authorship) -> Section:
    if not lineage.edited:
        return lineage.stored or Section()
    edited = lineage.edited
    written = lineage.written or Section()
    stored = lineage.stored or Section(heading=written.heading, spans=written.spans, layout=written.layout)
    section = stored.model_copy()
    if edited.heading != written.heading:
        if lineage.written and stored.heading not in (written.heading, edited.heading):
            raise conflict(stored.heading, edited.heading)
        section.heading, section.heading_pinned = edited.heading, True
    if edited.layout != written.layout:
        section.layout = edited.layout
    if edited.text != written.text or not lineage.stored:
        pinned = [span for span in stored.spans if span.pinned]
        spans = parse_spans(merge_text(written.text, stored.text, edited.text, pinned))
        section.spans = authorship.recognised(spans, lineage.stored or Section(), written)
    return section
