"""Finds the sentences of a document: wherever a reader sees one, and nowhere in markup or comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from copydesk.domain.post import is_accept_mark
from copydesk.domain.text import length_of, sentence_ranges
from copydesk.drafts.bibliography import NUMBERED, bibliographies, ends_as_sentence, is_entry, states_a_figure
from copydesk.markdown import Block, Inline, Splice, find_inlines, plain_text, splice
from copydesk.markdown.inline import BLOCK_TAGS, is_markup

LABEL_TAGS = {"summary", "figcaption", "caption", "h1", "h2", "h3", "h4", "h5", "h6"}
PARTING_TAGS = BLOCK_TAGS - {"td", "th"}
SIGNS = re.compile(
    r"\A\[(?:![A-Za-z]+|TOC)\]|\A\[[ xX]\](?= )"  # GitHub's alert, a table of contents, a task's box
    r"|^ *+\{(?::| ?[.#])[^{}\n]*+\}"  # attributes on a line of their own
    r"|(?<=\))\{[^{}\n]*+\}(?=\s*+(?:<|\Z))"  # or after an image that ends the text
    r"|^ *+(?:--8<--|\*\[[^][\n]++\]:).*"  # MkDocs' snippet, and its abbreviation
    r"|^ *+/{3,}+(?: *+[\w-]++ *+\|?)?",  # and the fence of its block
    re.M,
)
BLOCK_TITLE = re.compile(r"^ *+/{3,}+ *+[\w-]++ *+\|(.+)", re.M)  # /// note | Title
HEADER_CELLS = re.compile(r"\s*+<th\b(?!.*<td\b).*", re.S)  # of a table in HTML
LINE_BREAK = re.compile(r"\\?\n[> \t]*+")
NUMBERING = re.compile(r"^\W*[\d.]+[.)、]|(?:\b(?:step|part|chapter|figure|table)|第|^图|^表) ?[\d.]+", re.I)
ADMONITION_TITLE = re.compile(r'[> ]*+[!?:=+]++ *+\w*+[ "\[]++(.+)')  # !!! note "Title", or :::note[Title]
NO_STOPS = str.maketrans(dict.fromkeys(".!?。！？", "x"))


class Piece(NamedTuple):
    """The place of a span in a document."""

    start: int
    end: int
    literal: bool = False
    lead_from: int | None = None  # where its line starts, if only bullets and the like stand before it


def find_pieces(blocks: list[Block], headings: bool = False) -> Iterator[Piece]:
    """Each sentence, table row and block of code, in order. With `headings`, also each that makes a claim."""
    references = {block.start for bibliography in bibliographies(blocks) for block in bibliography}
    for block in blocks:
        if block.start not in references:
            yield from _pieces_in(block, headings)
        elif block.kind in ("list", "footnote"):
            entries = block.children if block.kind == "list" else [block]
            for entry in filter(_holds_a_claim, entries):
                yield from find_pieces(entry.children, headings)


def _holds_a_claim(entry: Block) -> bool:
    """Whether a footnote or list item states a figure, although it otherwise reads as a reference."""
    return any(states_a_figure(inner.content) for inner in entry.children if inner.kind == "paragraph")


def _pieces_in(block: Block, headings: bool) -> Iterator[Piece]:
    start = block.content_start or 0
    whole = Piece(start, start + len(block.content), lead_from=block.start)
    if block.is_listing:
        yield Piece(block.start, block.end, literal=True)
    elif block.kind == "row" and length_of(plain_text(block.content)):
        yield whole
    elif block.kind in ("heading", "markup"):
        if (headings or block.kind == "markup") and reads_as_claim(block.content):
            yield whole
    elif block.kind == "paragraph" and not _is_numbered_reference(block.content):
        for begin, end in _sentences_in(block.content):
            yield Piece(start + begin, start + end, lead_from=None if begin else block.start)
    elif block.kind != "footnote" or not is_entry(block.content) or _holds_a_claim(block):
        if headings and block.kind == "admonition":
            yield from _title_of(block)
        yield from find_pieces(block.children, headings)


def _title_of(admonition: Block) -> list[Piece]:
    title = ADMONITION_TITLE.match(admonition.text.partition("\n")[0].rstrip('"] \r'))
    if not title or not reads_as_claim(title[1]):
        return []
    return [Piece(admonition.start + title.start(1), admonition.start + title.end(1))]


def reads_as_claim(label: str) -> bool:
    """Whether a heading or caption says something: it is a sentence, or gives a figure. Most only name a thing."""
    plain = NUMBERING.sub("", plain_text(label))
    has_figure = any(word[0].isdigit() for word in re.findall(r"[A-Za-z\d]+", plain))
    is_statement = ends_as_sentence(plain) and not plain.endswith(("?", "？"))
    return length_of(plain) >= 4 and (has_figure or is_statement)


def _is_numbered_reference(text: str) -> bool:
    """Whether `text` is an entry such as "[1] Gray, 1992", and not prose such as "[1] shows that…"."""
    if not NUMBERED.match(text):
        return False
    first_entry = NUMBERED.split(text)[1].strip()
    return is_entry(first_entry) and not states_a_figure(first_entry)


def _sentences_in(text: str) -> Iterator[tuple[int, int]]:
    inlines = find_inlines(text)
    splittable = _for_splitting(text, inlines)
    openers = {inline.end: inline.start for inline in inlines if _opens_sentence(inline, text)}
    closers = {inline.start: inline.end for inline in inlines if _closes_sentence(inline, text)}
    closers |= {address.start: address.end for address in _addresses_of_numbers(inlines)}
    for start, end, is_label in _stretches(text, inlines):
        done = start
        for begin, stop in sentence_ranges(splittable[start:end]):
            begin, stop = max(start + begin, done), start + stop
            while begin in openers and openers[begin] >= done:
                begin = openers[begin]
            done = _past_closers(text, stop, end, closers)
            if _is_sentence(text[begin:done], is_label):
                yield begin, done


def _stretches(text: str, inlines: list[Inline]) -> Iterator[tuple[int, int, bool]]:
    """The parts of a paragraph that no sentence reaches out of, and whether each is a label."""
    breaks = [(sign.start(), sign.end(), "") for sign in SIGNS.finditer(text)]
    for title in BLOCK_TITLE.finditer(text):
        breaks += [(title.start(1), title.start(1), "caption"), (title.end(1), title.end(1), "")]
    for inline in inlines:
        if inline.kind == "html" and inline.name in PARTING_TAGS:
            breaks.append((inline.start, inline.end, "" if inline.text.startswith("</") else inline.name))
        elif inline.kind in ("image", "shortcode") and _has_own_line(inline, text):
            breaks += [(inline.start, inline.start, "caption"), (inline.end, inline.end, "")]
    done, opened = 0, ""
    for start, end, tag in [*sorted(breaks), (len(text), len(text), "")]:
        if start > done:
            yield done, start, opened in LABEL_TAGS or bool(HEADER_CELLS.fullmatch(text, done, start))
        done, opened = max(done, end), tag


def _has_own_line(inline: Inline, text: str) -> bool:
    before = text[max(inline.start - 20, 0) : inline.start].rstrip("> \t")
    after = text[inline.end : inline.end + 20].lstrip(" \t\r")
    return before[-1:] in ("", "\n") and after[:1] in ("", "\n")


def _for_splitting(text: str, inlines: list[Inline]) -> str:
    """A text of the same length that is blank where a reader sees nothing, with no stop in code, links or maths."""
    changes = [Splice(*found.span(), " " * len(found[0])) for found in LINE_BREAK.finditer(text)]
    for inline in inlines:
        is_tag = inline.kind == "html" and is_markup(inline, text) and not inline.text.startswith("<img")
        if is_tag or inline.kind in ("comment", "footnote"):
            changes.append(Splice(inline.start, inline.end, " " * len(inline.text)))
        elif inline.kind != "escape":
            changes.append(Splice(inline.start, inline.end, inline.text.translate(NO_STOPS).replace("\n", " ")))
    return splice(splice(text, changes), _addresses_of_numbers(inlines))


def _addresses_of_numbers(inlines: list[Inline]) -> list[Splice]:
    """Blanks for the address in each link such as [12](…), since a sentence may end at the mark [12]."""
    links = [inline for inline in inlines if inline.kind == "link" and inline.label.isdigit()]
    ranges = [(link.start + len(f"[{link.label}]"), link.end) for link in links]
    return [Splice(start, end, " " * (end - start)) for start, end in ranges]


def _opens_sentence(inline: Inline, text: str) -> bool:
    return inline.kind == "html" and not inline.text.startswith("</") and is_markup(inline, text)


def _closes_sentence(inline: Inline, text: str) -> bool:
    is_closing_tag = inline.kind == "html" and inline.text.startswith("</")
    return is_closing_tag or inline.kind == "footnote" or is_accept_mark(inline)


def _past_closers(text: str, end: int, limit: int, closers: dict[int, int]) -> int:
    """A footnote's mark, a closing tag and the accept mark belong to the sentence before them."""
    at = end
    while at < limit:
        if at in closers:
            end = at = closers[at]
        elif text[at] in " \t\r\n>":
            at += 1
        else:
            break
    return end


def _is_sentence(text: str, is_label: bool) -> bool:
    figures = [
        Splice(inline.start, inline.end)
        for inline in find_inlines(text)
        if inline.kind in ("image", "shortcode") or inline.text.startswith(("$$", "<img"))
    ]
    has_words = length_of(plain_text(splice(text, figures))) > 0
    if has_words and not is_label:
        return True
    return not text.startswith("$$") and reads_as_claim(text)
