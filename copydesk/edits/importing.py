"""Imports the author's edits to writer.md or final.md into the stored post.

There are three versions: `written` is what we last wrote to the file, `edited` is what the author made of it,
and `stored` is the post in the state, which may have changed since.
"""

from collections.abc import Callable
from dataclasses import dataclass

from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Section, Span, without_accept_mark
from copydesk.domain.text import Lang, language_of, printable, similarity
from copydesk.drafts.alignment import ALIKE, closest, wording, wording_unvouched
from copydesk.drafts.edit_limits import repeats
from copydesk.drafts.parsing import parse_post, parse_spans
from copydesk.edits.merging import conflict, merge_lines, merge_text
from copydesk.edits.strip_citations import KeyOf, StrippedPost, entry_keys, set_afterword, strip_both

SAME_SECTION: list[Callable[[Section, Section], bool]] = [  # the surest first
    lambda one, other: (one.heading, one.text) == (other.heading, other.text),
    lambda one, other: one.heading == other.heading,
    lambda one, other: similarity(one.text, other.text) > ALIKE,
]


def with_edits(post: Post, written: str, edited: str, sources: list[Source], lang: Lang | None = None) -> Post:
    """A copy of `post` with the changes that the author made to `written`, which may be older than `post`.

    Raises BadInput where they reworded what they had already reworded otherwise in another file.
    """
    result = post.model_copy(deep=True)
    key_of = entry_keys(post, sources, lang or language_of(written))
    before, after = strip_both(printable(written), printable(edited), post, key_of)
    known_spans = _KnownSpans(result, before.post, after.post)
    if not before.entries and before.post.join().rstrip().endswith(post.afterword):
        _fold_afterword(result, known_spans)

    _import_head(result, before.post, after.post)
    _import_references(result, before, after, key_of)
    afterword = _SectionVersions(before.post.afterword_section, result.afterword_section, after.post.afterword_section)
    set_afterword(result, _merged(afterword, known_spans).spans)
    sections = _matched_sections(before.post.sections, result.sections, after.post.sections)
    result.sections = [_merged(versions, known_spans) for versions in sections if not _is_removed(versions)]
    _import_typed_marks(result, post, before, after, key_of)
    return result


def deleted_sentences(before: Post, after: Post) -> list[str]:
    """The sentences of `before` that the author took out, and neither reworded nor left standing elsewhere."""
    old_words, new_words = {span.plain for span in before.sentences}, {span.plain for span in after.sentences}
    typed = [span for span in after.sentences if span.plain not in old_words]
    gone = [span for span in before.sentences if span.plain not in new_words and not closest(span, typed)]
    return [span.plain for span in gone if not any(repeats(span.plain, words) for words in new_words)]


class _KnownSpans:
    """Tells the spans that the run already has from those that the author has just typed."""

    def __init__(self, stored: Post, written: Post, edited: Post) -> None:
        self.stored = {wording(span): span for span in stored.spans}
        self.written = {wording(span) for span in written.spans}
        self.seen = {wording_unvouched(span) for span in written.spans}
        self.pinned = [span.text for span in stored.spans if span.pinned]
        left = {wording_unvouched(span) for span in edited.spans}
        self.reworded_vouched = [
            span for span in written.spans if span.is_vouched and wording_unvouched(span) not in left
        ]

    def match(self, spans: list[Span], stored: Section, written: Section) -> list[Span]:
        """Returns `spans`, where each known one keeps its verdict, however it is wrapped. Any other is the author's."""
        unused = list(stored.spans)
        has_reworded_vouched = any(span is other for span in self.reworded_vouched for other in written.spans)
        result = []
        for span in spans:
            same = next((at for at, other in enumerate(unused) if wording(other) == wording(span)), None)
            known = self.stored.get(wording(span)) if same is None else unused.pop(same)
            if known:
                result.append(known.model_copy(update={"lead": span.lead, "text": span.text}))
            elif wording(span) in self.written:  # from an older text, or one that was cut into spans differently
                result.append(span.model_copy(update={"pinned": any(span.text in own for own in self.pinned)}))
            else:
                result.append(self.authors_span(span, stored, has_reworded_vouched))
        return result

    def authors_span(self, span: Span, stored: Section, has_reworded_vouched: bool) -> Span:
        """Pins a span that the author typed. An accept mark that was left behind on new words is removed."""
        if span.is_vouched and wording_unvouched(span) in self.stored:
            own = self.stored[wording_unvouched(span)].model_copy(update={"lead": span.lead, "text": span.text})
        elif span.literal:
            own = span.model_copy()
        else:
            parent = closest(span, stored.sentences) or span
            own = parent.reworded("").model_copy(update={"lead": span.lead, "text": span.text})
        own.pinned = True
        is_left_behind = has_reworded_vouched or closest(span, self.reworded_vouched)
        if own.is_vouched and is_left_behind and wording_unvouched(span) not in self.seen:
            own.text = without_accept_mark(own.text) or own.text  # a mark that stands alone vouches for nothing
        elif own.is_vouched:
            own.vouch()
        return own


@dataclass(eq=False)
class _SectionVersions:
    """One section, as each version of the post has it."""

    written: Section | None = None
    stored: Section | None = None
    edited: Section | None = None


def _matched_sections(written: list[Section], stored: list[Section], edited: list[Section]) -> list[_SectionVersions]:
    """Pairs the sections up: in the edited file's order if the author moved any, and else in the stored post's."""
    originals = [_SectionVersions(written=section) for section in written]
    stored_order = _match_to_earlier(stored, written, originals)
    for versions, section in zip(stored_order, stored, strict=True):
        versions.stored = section
    added = {versions.stored.heading: versions for versions in stored_order if versions.stored and not versions.written}
    edited_order = []
    for versions, section in zip(_match_to_earlier(edited, written, originals), edited, strict=True):
        if not versions.written:  # the same section may have been added to both
            versions = added.pop(section.heading, versions)
        versions.edited = section
        edited_order.append(versions)
    positions = [originals.index(versions) for versions in edited_order if versions.written]
    if positions == sorted(positions):
        return _interleaved(stored_order, edited_order)
    return _interleaved(edited_order, stored_order)


def _match_to_earlier(
    sections: list[Section], earlier: list[Section], known: list[_SectionVersions]
) -> list[_SectionVersions]:
    """For each of `sections`, the entry of `known` whose `earlier` section it comes from, or a new entry."""
    found = {0: 0}  # the text before the first heading
    for is_same in SAME_SECTION:
        for at, section in enumerate(sections):
            spare = [n for n in range(len(earlier)) if at not in found and n not in found.values()]
            matches = [n for n in spare if is_same(earlier[n], section)]
            if matches:
                found[at] = matches[0]
    return [known[found[at]] if at in found else _SectionVersions() for at in range(len(sections))]


def _interleaved(order: list[_SectionVersions], other: list[_SectionVersions]) -> list[_SectionVersions]:
    """Adds to `order` each section that only `other` has, after the one that it follows there."""
    result = list(order)
    for before, versions in zip(other, other[1:], strict=False):
        if versions not in result:
            result.insert(result.index(before) + 1, versions)
    return result


def _fold_afterword(post: Post, known_spans: _KnownSpans) -> None:
    """With no references above it, the afterword reads as the end of the post, and from now on it is."""
    if not post.afterword:
        return
    sections = parse_post(post.afterword).sections
    for section in sections:
        section.spans = known_spans.match(section.spans, post.afterword_section, Section())
    last = post.sections[-1]
    last.insert(last.blocks[-1] if last.spans else None, sections[0].spans)
    post.sections += sections[1:]
    set_afterword(post, [])


def _import_head(post: Post, written: Post, edited: Post) -> None:
    post.front_matter = merge_lines(written.front_matter, post.front_matter, edited.front_matter)
    if edited.title != written.title:
        if post.title_pinned and post.title not in (written.title, edited.title):
            raise conflict(post.title, edited.title)
        post.title, post.title_pinned = edited.title, True
    if edited.layout.title != written.layout.title:
        post.layout = post.layout.model_copy(update={"title": edited.layout.title})


def _import_references(post: Post, written: StrippedPost, edited: StrippedPost, key_of: KeyOf) -> None:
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


def _import_typed_marks(post: Post, stored: Post, written: StrippedPost, edited: StrippedPost, key_of: KeyOf) -> None:
    """A sentence on which the author typed one of our marks is checked against the sources of that reference."""
    for span in post.sentences:
        typed = edited.labels.get(span.plain, set()) - written.labels.get(span.plain, set())
        places = [place for label in sorted(typed) for place in key_of(written.entries[label]).split("\n")]
        source_ids = [place.partition(" ")[0] for place in places if place]
        if span.is_vouched or set(source_ids) <= {receipt.source for receipt in span.receipts}:
            continue
        same_mark = [other for other in stored.sentences if typed & written.labels.get(other.plain, set())]
        span.marked_sources = list(dict.fromkeys(source_ids))
        span.cited = [receipt for other in same_mark for receipt in other.receipts if receipt.source in source_ids]
        span.verdict, span.receipts, span.nearest = None, [], []


def _is_removed(versions: _SectionVersions) -> bool:
    """A section that one side removed goes, unless the author has written in it on the other."""
    written, stored, edited = versions.written, versions.stored, versions.edited
    if not written or (stored and edited):
        return False
    if edited:
        return (edited.heading, edited.text) == (written.heading, written.text)
    seen = {wording(span) for span in written.spans}
    return not stored or all(wording(span) in seen for span in stored.spans if span.pinned)


def _merged(versions: _SectionVersions, known_spans: _KnownSpans) -> Section:
    if not versions.edited:
        return versions.stored or Section()
    edited = versions.edited
    written = versions.written or Section()
    stored = versions.stored or Section(heading=written.heading, spans=written.spans, layout=written.layout)
    section = stored.model_copy()
    if edited.heading != written.heading:
        if versions.written and stored.heading not in (written.heading, edited.heading):
            raise conflict(stored.heading, edited.heading)
        section.heading, section.heading_pinned = edited.heading, True
    if edited.layout != written.layout:
        section.layout = edited.layout
    if edited.text != written.text or not versions.stored:
        pinned = [span for span in stored.spans if span.pinned]
        spans = parse_spans(merge_text(written.text, stored.text, edited.text, pinned))
        section.spans = known_spans.match(spans, versions.stored or Section(), written)
    return section
