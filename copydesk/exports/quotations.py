"""Cuts a quote into prose, code and tables. A quote may start inside a fence or a table, so its source decides."""

import re
from functools import lru_cache
from textwrap import dedent
from typing import Literal, NamedTuple

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.text import one_line
from copydesk.markdown import Block, parse_blocks, plain_text, walk

LONGEST_OUTPUT = 20  # lines; of a longer one, only the quoted lines are shown
BAR = re.compile(r"(?<!\\)\|")
RST_CODE = re.compile(
    r"^(?P<indent> *+)(?:\.\. (?:code|code-block|sourcecode|doctest)::.*|(?!\.\. ).*::)\n(?: ++:\w[\w-]*:.*\n)*+\n*+"
    r"(?P<literal>(?:\n*+(?P=indent) .++)++)"
    r"|^(?P<drawn> *+(?:>>> |\+[-=]+\+|=+ +=).*(?:\n.++)*+)",  # a session, or a table
    re.M,
)
RST_INLINE = re.compile(r":[a-z]+:`|[`\]]__?(?![\w`])")  # a role, a link or a footnote
RST_TARGET = re.compile(r"(?<=:`)~(?:\w+\.)*|\s<[\w.-]+>(?=`(?!`))")  # the part of a role that is not printed


class Part(NamedTuple):
    kind: Literal["prose", "code", "table"]
    text: str
    rows: tuple[tuple[str, ...], ...] = ()  # of a table
    has_header: bool = False
    label: str = ""  # in a run: Command, Output, or File and a name


class Region(NamedTuple):
    """Where a source has code, or a table."""

    start: int
    end: int
    table: Block | None = None


def parts_of_quote(receipt: Receipt, source: Source) -> list[Part]:
    """The quote as a reader of the source saw it."""
    text, start, end = source.text, receipt.start, receipt.end
    if text[start:end] != receipt.quote:  # the source's text is not at hand
        text, start, end = receipt.quote, 0, len(receipt.quote)
    if source.is_code:
        return [_code(text, start, end)]
    parts = []
    for region in _regions(text, _is_restructured(source)):
        if region.end <= start or end <= region.start:
            continue
        parts += _prose(text[start : max(start, region.start)])
        if region.table and source.kind != "author":  # of the notes, nothing but the quote is shown
            rows = [
                row for row in region.table.children if row.kind == "header" or (row.start < end and start < row.end)
            ]
            parts.append(_table([row.content for row in rows], has_header=True))
        elif region.table:
            parts.append(_table(text[max(start, region.start) : min(end, region.end)].split("\n")))
        else:
            parts.append(_code(text, max(start, region.start), min(end, region.end)))
        start = min(region.end, end)
    parts += _prose(text[start:end])
    return [part for part in parts if part.text] or [Part("code", one_line(receipt.quote))]


def parts_of_run(run: Source, quotes: list[Receipt]) -> list[Part]:
    """The files, the command and the output of a run, and what it ran on."""
    parts, label = [], ""
    for block in parse_blocks(run.text, front_matter=False):
        if block.kind == "heading":
            label = block.content
        elif block.kind != "code":
            parts.append(Part("prose", one_line(block.text)))
        elif label == "Output":
            parts.append(Part("code", _quoted_output(run, block, quotes), label=label))
        else:
            parts.append(Part("code", block.content.rstrip("\n"), label=label))
    return parts


def is_preformatted(source: Source, offset: int) -> bool:
    return any(region.start <= offset < region.end for region in _regions(source.text, _is_restructured(source)))


def row_as_text(row: str) -> str:
    return " · ".join(filter(None, _cells(row)))


def _quoted_output(run: Source, output: Block, quotes: list[Receipt]) -> str:
    lines = list(re.compile(r".*\n").finditer(run.text, output.start, output.end))[1:]
    is_quoted = [any(quote.start < line.end() and line.start() < quote.end for quote in quotes) for line in lines]
    if len(lines) <= LONGEST_OUTPUT or not any(is_quoted):
        return output.content.rstrip("\n")
    is_quoted[0] = True  # it may be a table's header
    shown = [line[0] if wanted else "…\n" for line, wanted in zip(lines, is_quoted, strict=True)]
    return re.sub(r"(?m)^(?:…\n)+", "…\n", "".join(shown)).rstrip("\n")


def _is_restructured(source: Source) -> bool:
    return source.location.lower().endswith((".rst", ".rst.txt"))


@lru_cache(32)
def _regions(text: str, is_restructured: bool) -> list[Region]:
    if is_restructured:  # where a row of tildes is a heading's underline, and no fence
        return [Region(*found.span("literal" if found["literal"] else "drawn")) for found in RST_CODE.finditer(text)]
    regions = []
    for block in walk(parse_blocks(text, front_matter=False)):
        if block.kind == "table":
            regions.append(Region(block.start, block.end, block))
        elif block.kind == "code" and block.marker and not block.is_unclosed:
            regions.append(Region(block.start, block.end))
    return regions


def _code(text: str, start: int, end: int) -> Part:
    """Its first line keeps its indent, and the lines of a fence go."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    code = (before if before.isspace() else "") + text[start:end]
    code = re.sub(r"\A *(?:```|~~~).*\n?|\n *(?:```+|~~~+)\s*\Z", "", code)
    return Part("code", dedent(code).strip("\n"))


def _table(lines: list[str], has_header: bool = False) -> Part:
    lines = [line for line in lines if line.strip("|-: ") or "-" not in line]
    return Part("table", " / ".join(map(row_as_text, lines)), tuple(map(_cells, lines)), has_header)


def _cells(row: str) -> tuple[str, ...]:
    inside = re.sub(r"\A\||(?<!\\)\|\Z", "", row.strip())
    return tuple(_words(cell.replace("\\|", "|")) for cell in BAR.split(inside))


def _prose(markup: str) -> list[Part]:
    parts = []
    for block in walk(parse_blocks(dedent(markup), front_matter=False)):
        if block.kind in ("code", "maths"):
            parts.append(Part("code", (block.content or block.text).strip("\n")))
        elif block.kind in ("header", "row") or (block.kind == "paragraph" and block.content.startswith("|")):
            parts.append(_table(block.content.split("\n")))
        elif not block.children and block.kind not in ("comment", "rule", "statement"):
            parts.append(Part("prose", _words(block.content or block.text)))
    return parts


def _words(markup: str) -> str:
    """The words without their markup, which may be reStructuredText or Markdown."""
    if markup.startswith(".. ") and "::" in markup:  # a directive, such as a note
        markup = markup.partition("::")[2]
    if RST_INLINE.search(markup):
        return Receipt(source="", quote=RST_TARGET.sub("", markup), start=0, end=0).prose
    return one_line(plain_text(markup))
