"""The author's own words: finding them in an edited file, and keeping them through a rewrite."""

import re

from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.render import FLAG, NO_SOURCES, REFERENCES, reference
from copydesk.domain.text import one_line, similarity
from copydesk.drafts.carrying import closest
from copydesk.drafts.parsing import parse_post

ENTRY = re.compile(r"^\[\^(\d+)\]: *(.*)\n?", re.M)
REFERENCE_HEADING = re.compile(
    r"^(?:#+ (.*)\n\s*)?(?=\[\^\d+\]:(?:(?!\n```)[\s\S])*\Z)", re.M
)  # however it was renamed


def take_up(post: Post, written: str, edited: str, sources: list[Source]) -> Post:
    """`post` with the changes that the author made to `written`, which may be older than `post`."""
    by_entry = {post.references.get(source.id) or reference(source): source.id for source in sources}
    cited = {number: by_entry.get(entry, "") for number, entry in ENTRY.findall(_split(written)[1])}
    (before, old_entries), (after, entries) = _read(written, cited), _read(edited, cited)
    result = post.model_copy(deep=True)
    if after.title != before.title:
        result.title, result.title_pinned = after.title, True
    result.front_matter, result.afterword = after.front_matter, after.afterword
    if (heading := REFERENCE_HEADING.search(edited)) and heading[1] and heading[1] not in REFERENCES.values():
        result.references["heading"] = heading[1]
    result.references |= {cited[n]: entry for n, entry in entries.items() if entry != old_entries.get(n)}

    known = {one_line(span.text): span for span in [*before.sentences, *post.sentences]}
    untouched = {(section.heading, section.text) for section in before.sections}
    before_and_after = "".join(section.text for section in [*before.sections, *after.sections])
    unclaimed = list(result.sections)
    headings = {section.heading for section in after.sections}
    result.sections = []
    for section in after.sections:
        old = next((s for s in unclaimed if s.heading == section.heading), None)
        renamed = [s for s in unclaimed if s.heading not in headings and similarity(s.text, section.text) > 0.5]
        old = old or next(iter(renamed), None)
        unclaimed = [s for s in unclaimed if s is not old]
        if old and (section.heading, section.text) in untouched:
            section.spans = old.spans
        else:
            section.spans = [_recognised(span, known, old) for span in section.spans]
            for span in old.spans if old else []:
                if span.pinned and span.text not in before_and_after:  # they wrote it in another file
                    section.add(span, near=len(section.spans))
        section.plan = old.plan if old else ""
        result.sections.append(section)
    seen = {section.heading for section in before.sections}
    result.sections += [section for section in unclaimed if section.heading not in seen]  # they could not remove these
    return result


def _split(markdown: str) -> tuple[str, str]:
    """The post, and all below the heading of its references."""
    found = REFERENCE_HEADING.search(markdown)
    return (markdown[: found.start()], markdown[found.end() :]) if found else (markdown, "")


def _read(markdown: str, cited: dict[str, str]) -> tuple[Post, dict[str, str]]:
    body, tail = _split(markdown)
    for notice in NO_SOURCES.values():
        body = body.replace(notice, "", 1)
    post = parse_post(body, "|".join([FLAG, *(rf"\[\^{number}\]" for number in cited)]))
    post.afterword = ENTRY.sub(lambda entry: "" if entry[1] in cited else entry[0], tail).strip()
    return post, {number: entry.strip() for number, entry in ENTRY.findall(tail) if number in cited}


def _recognised(span: Span, known: dict[str, Span], old: Section | None) -> Span:
    """A sentence that we wrote keeps its verdict, however it is wrapped. Any other is the author's."""
    if span.literal:
        same = [s for s in (old.spans if old else []) if s.text == span.text]
        return span.model_copy(update={"pinned": same[0].pinned if same else True})
    if ours := known.get(one_line(span.text)):
        return ours.model_copy(update={"lead": span.lead, "text": span.text})
    parent = closest(span, old.sentences if old else []) or span
    return parent.reworded(span.text).model_copy(update={"lead": span.lead, "pinned": True})
