"""Reads a model's answer as a post, without what code sets itself: citations, references and unknown links."""

import re

from copydesk.citations.rendering import FLAG
from copydesk.domain.outline import Outline
from copydesk.domain.post import HeadingLayout, Post, PostLayout, Section, Span
from copydesk.domain.text import printable
from copydesk.drafts.bibliography import bibliographies
from copydesk.drafts.citation_keys import KeyedText, without_links_to_keys, without_marks
from copydesk.drafts.parsing import parse_spans, post_of, spans_of
from copydesk.drafts.sanitizing import comments_in, tags_in, unknown_addresses_in, unknown_links_in, with_space_before
from copydesk.markdown import Block, Splice, inlines_in, parse_blocks, splice, walk

MORE_KEYS = r"(?: ?[,，、;；\-–] ?[Fpr]?\d+)*"
KEYS = rf"[\[【] ?\^?[Fpr]\d+{MORE_KEYS} ?[\]】]|[(（] ?F\d+{MORE_KEYS} ?[)）]"  # "(p99)" is a percentile
OWN_NUMBER = r"\[[1-9]\d?\](?![(:A-Za-z])"
OWN_FOOTNOTE = r"\[\^[\w-]+\]"
MARKS = rf"(?:{KEYS}|{OWN_FOOTNOTE}|(?<![A-Za-z_\]]){OWN_NUMBER}|{FLAG})(?:{OWN_NUMBER})*"  # but not a[3] or a[0][1]
KEYS_AFTER_FENCE = re.compile(rf"^( *+)(`{{3,}}+) *+((?:(?:{KEYS}) *)+)$", re.M)
MARKDOWN_FENCE = re.compile(r"(`{3,}+)(?:markdown|md)\n(?P<text>.*)\n\1", re.S)
OWN_HEADING = re.compile(r"(?:(?:#+ .*|\*\*[^*\n]+\*\*:?|Title: .*)\n+)+")
KEY_OR_RANGE = re.compile(r"\^?(?P<letter>[Fpr]?)(?P<first>\d{1,9})(?:[-–][Fpr]?(?P<last>\d{1,9}))?")
LONGEST_RANGE = 20

NUMBER_OR_BUDGET = re.compile(r"^\d+[.、)]\s*(?!\d)|\(about \d+ \S+\)$")


def read_draft(text: str, known: str, keep_heading: bool = False) -> list[Span]:
    """A section, or with `keep_heading` a part of one, which may open on a subheading.

    A link stays only if its address is in `known`: what the sources and the author have said.
    """
    text = _unwrapped(text)
    heading = OWN_HEADING.match(text)
    if heading and not keep_heading:
        text = text[heading.end() :]
    return spans_of(_cleaned(text, known, top_level=3))


def read_post(text: str, known: str) -> Post:
    """A whole post, with its `#` title (which may be missing) and `##` sections. Otherwise as `read_draft`."""
    post = post_of(_cleaned(_from_title_on(_unwrapped(text)), known, top_level=2))
    if not post.sentences:
        raise ValueError("there is no prose in it")
    post.layout = PostLayout()
    for section in post.sections:
        section.layout = HeadingLayout()
    return post


def post_in(answer: str) -> str:
    """What stands between the `<post>` tags, which keep out whatever else a model says.

    An answer without the tags is taken whole if it opens on a heading. Any other raises ValueError.
    """
    _, opened, rest = answer.partition("<post>")
    if opened:
        return rest.rpartition("</post>")[0] or rest
    if not _unwrapped(answer).startswith("#"):
        raise ValueError("the post must stand between <post> and </post>")
    return answer


def _unwrapped(answer: str) -> str:
    """Without a fence around the whole of it."""
    text = printable(answer).strip()
    fenced = MARKDOWN_FENCE.fullmatch(text)
    return fenced["text"].strip() if fenced else text


def _from_title_on(text: str) -> str:
    """Front matter is not the model's to write, and a remark above the one title is not part of the post."""
    blocks = [block for block in parse_blocks(text) if block.kind != "front_matter"]
    titles = [block for block in blocks if block.level == 1]
    if len(titles) == 1 and titles[0] in blocks[:3] and not any(b.level for b in blocks[: blocks.index(titles[0])]):
        return text[titles[0].start :]
    return text[blocks[0].start :] if blocks else ""


def _cleaned(text: str, known: str, top_level: int) -> KeyedText:
    """Each step parses what the last one left, since taking a thing out can make another."""
    text = _with_fence_closed(KEYS_AFTER_FENCE.sub(r"\1\2\n\1\3", text))
    text = splice(text, comments_in(text))
    text = splice(text, _own_references(text))
    text = splice(text, _headings_above(text, top_level))
    source = without_links_to_keys(without_marks(text, MARKS))
    source.anchors = [anchor._replace(keys=_spelled_out(anchor.keys)) for anchor in source.anchors]
    source = source.changed(unknown_addresses_in(source.text, known))
    links = unknown_links_in(source.text, known)
    while links:
        source = source.changed(links)
        links = unknown_links_in(source.text, known)
    source = source.changed([Splice(0, len(source.text) - len(source.text.lstrip("\n")))])
    return source.changed(tags_in(source.text))


def _with_fence_closed(text: str) -> str:
    last = list(walk(parse_blocks(text, front_matter=False)))[-1:]
    if not last or not last[0].is_unclosed:
        return text
    prefix = last[0].text.partition(last[0].marker)[0]
    indent = re.sub("[^>]", " ", prefix)
    return f"{text}\n{indent}{last[0].marker}"


def _own_references(text: str) -> list[Splice]:
    """Bibliographies, footnotes and link definitions go. A link that used a definition gets its address."""
    blocks = parse_blocks(text, front_matter=False)
    changes = [with_space_before(text, found[0].start, found[-1].end) for found in bibliographies(blocks)]
    addresses = {}
    for block in walk(blocks):
        if block.kind in ("footnote", "definition"):
            changes.append(with_space_before(text, block.start, block.end))
        if block.kind == "definition" and not re.fullmatch(KEYS, f"[{block.info}]"):
            addresses[block.info.lower()] = block.content
    for link in inlines_in(blocks):
        if link.kind in ("link", "image") and link.name.lower() in addresses:
            changes.append(Splice(link.start + link.text.rindex("["), link.end, f"({addresses[link.name.lower()]})"))
    return changes


def _headings_above(text: str, top_level: int) -> list[Splice]:
    """Lowers each heading to `top_level`, but for a post's title."""

    def is_too_high(block: Block) -> bool:
        is_title = top_level == 2 and block.start == 0
        return 0 < block.level < top_level and not is_title

    headings = filter(is_too_high, parse_blocks(text, front_matter=False))
    hashes = "#" * top_level
    return [Splice(block.start, block.end, f"{hashes} {' '.join(block.content.split())}") for block in headings]


def _spelled_out(keys: list[str]) -> list[str]:
    """The 13 of `[p12, 13]` is p13, and `[p2-4]` is three keys. A number of the model's own is no key."""
    spelled = []
    letter = ""
    for key in keys:
        found = KEY_OR_RANGE.fullmatch(key)
        letter = (found and found["letter"]) or letter
        if not (found and letter):
            continue
        first, last = int(found["first"]), int(found["last"] or found["first"])
        numbers = range(first, last + 1) if 0 <= last - first < LONGEST_RANGE else [first, last]
        spelled += [f"{letter}{number}" for number in numbers]
    return spelled


def as_planned(written: Post, outline: Outline, numbers: list[int]) -> list[Section]:
    """The sections `numbers`. Raises ValueError if it cannot be told which is which."""
    opening, *sections = written.sections
    wanted = [number for number in numbers if number]
    found = _numbers_of(sections, outline, wanted)
    is_reworded = len(found) == len(wanted) and all(n in (None, own) for n, own in zip(found, wanted, strict=True))
    if is_reworded:
        found = list(wanted)
    if not set(wanted) <= set(found):
        headings = "; ".join(outline.sections[number - 1].heading for number in wanted)
        raise ValueError(f"it must have exactly these `##` headings: {headings}")

    by_number, above = {0: opening}, opening
    for number, section in zip(found, sections, strict=True):
        if number is None:
            _join(above, section)
        else:
            section.heading = outline.sections[number - 1].heading
            by_number[number] = above = section
    return [by_number[number] for number in numbers]


def _numbers_of(sections: list[Section], outline: Outline, wanted: list[int]) -> list[int | None]:
    """Each section's number in the plan, or None for one that is not in it."""
    others = [number for number in range(1, len(outline.sections) + 1) if number not in wanted]
    unseen = {number: _words(outline.sections[number - 1].heading) for number in wanted + others}
    found: list[int | None] = []
    for section in sections:
        number = next((number for number, words in unseen.items() if words == _words(section.heading)), None)
        if number:
            del unseen[number]
        found.append(number)
    return found


def _words(heading: str) -> str:
    return "".join(filter(str.isalnum, NUMBER_OR_BUDGET.sub("", heading))).casefold()


def _join(above: Section, extra: Section) -> None:
    """It becomes a subsection, or the opening if there is none."""
    if not above.spans:
        above.spans = extra.spans
    elif extra.spans:
        above.insert(above.blocks[-1], parse_spans(f"### {extra.heading}"))
        above.insert(above.blocks[-1], extra.spans)
