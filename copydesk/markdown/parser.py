"""markdown-it's block parser, with rules for what site generators add to Markdown."""

import re
from bisect import bisect_right

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from copydesk.markdown.inline import find_inlines
from copydesk.markdown.splice import Splice, splice

FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
TAB_OPENERS = ('=== "', '===! "', '===+ "')
MDX_STATEMENT = re.compile(
    r"""import\s+(?:[\w\s{},*$]+\sfrom\s+)?['"]|export\s+(?:(?:const|let|var)\s+\w+\s*=|function\s+\w+\(|default\s|\{)"""
)
TEMPLATED_DEFINITION = re.compile(
    r"""\[(?!\^)(?P<label>[^\[\]]++)\]: *+(?P<url>(?:\{[{%][^{}]*+\}\}?|\S)++)(?: ++["'(].*)?"""
)
COMPONENT = re.compile(r"</?[A-Z][a-z]")
LOOK_AHEAD = 1000  # characters, so that time stays linear
DEEPEST_INDENT = 80  # columns
# Blocks whose inside is not Markdown: their kind, how they open, and what closes them.
VERBATIM = [
    ("comment", re.compile(r"<!--"), "-->"),
    ("comment", re.compile(r"\{/\*"), r"\*/\}"),
    ("comment", re.compile(r"\{%-? *(comment)\b"), r"end{name} *-?%\}"),
    ("html", re.compile(r"<(script|style|pre|textarea|svg)\b", re.I), "</{name}>"),
    ("shortcode", re.compile(r"\{%-? *(highlight)\b"), r"end{name} *-?%\}"),
    ("shortcode", re.compile(r"\{\{[<%] *(highlight|mermaid|katex|math)\b"), r"/ *{name} *[>%]\}\}"),
    ("maths", re.compile(r"\\\[$"), r"\\\]"),
    ("maths", re.compile(r"\\begin\{([a-z]+)"), r"\\end\{{name}\*?\}"),
]


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _push(state: StateBlock, kind: str, first: int, last: int) -> None:
    state.line = last + 1
    token = state.push(kind, "", 0)
    token.map, token.content = [first, state.line], _line(state, first)


def _front_matter(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """YAML or TOML. The plugin for it knows YAML alone."""
    if state.tokens or not state.env.get("front_matter"):
        return False
    ends = FRONT_MATTER_ENDS.get(_line(state, first))
    if not ends:
        return False
    for number in range(first + 1, limit):
        if _line(state, number) in ends and not state.tShift[number]:
            _push(state, "front_matter", first, number)
            return True
    return False


def _verbatim(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    line = _line(state, first)
    for kind, opener, closer in VERBATIM:
        opened = opener.match(line)
        if not opened:
            continue
        name = opened[1] if opener.groups else ""
        end = _end_of(state, closer.replace("{name}", name), state.bMarks[first])
        if end is None or end > state.eMarks[limit - 1]:
            return False
        last = bisect_right(state.eMarks, end - 1)
        after = state.src[end : state.eMarks[last]].strip()
        if kind == "comment" and last == first and (silent or after):
            return False  # it is part of a paragraph
        is_short_comment = kind == "comment" and end - state.bMarks[first] < LOOK_AHEAD
        fits_a_paragraph = last == first or (is_short_comment and not any(map(state.isEmpty, range(first, last))))
        if after[:1].isalnum() and fits_a_paragraph:
            return False  # and so are the words after it
        if not silent:
            _push(state, kind, first, last)
        return True
    return False


def _end_of(state: StateBlock, closer: str, start: int) -> int | None:
    """Where the next `closer` ends. The text is searched once for each closer, however many openers it has."""
    ends = state.env.setdefault("ends", {})
    if closer not in ends:
        ends[closer] = [found.end() for found in re.finditer(closer, state.src, re.I)]
    following = bisect_right(ends[closer], start)
    return ends[closer][following] if following < len(ends[closer]) else None


def _markup(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A line of nothing but tags or shortcodes. What stands between two such lines is still Markdown."""
    line = _line(state, first)
    if not line.startswith(("<", "{")):
        return False
    tags = [Splice(tag.start, tag.end) for tag in find_inlines(line) if tag.kind in ("html", "shortcode")]
    if splice(line, tags).strip():
        return False
    if not silent:
        _push(state, "markup", first, first)
    return True


def _indented_under_tag(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """An indent does not make code directly below a tag, in an MDX component, or where tags are indented too."""
    above = state.tokens[-1] if state.tokens else None
    if not (above and above.type == "markup" and above.map and state.is_code_block(first)):
        return False
    tag_line = above.map[0]
    is_layout = tag_line == first - 1 or COMPONENT.match(above.content) or state.sCount[tag_line] > state.blkIndent
    if not is_layout or state.sCount[first] > DEEPEST_INDENT:
        return False
    outer_indent = state.blkIndent
    state.blkIndent = state.sCount[first]
    state.md.block.tokenize(state, first, limit)
    state.blkIndent = outer_indent
    return True


def _statement(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """MDX's import or export. It runs to the next blank line, whatever tags it holds."""
    start = state.bMarks[first] + state.tShift[first]
    opening = MDX_STATEMENT.match(state.src, start, start + LOOK_AHEAD)
    if state.level or not opening:
        return False
    last = first
    while last + 1 < limit and not state.isEmpty(last + 1) and not _line(state, last + 1).startswith(("#", "```")):
        last += 1
    if opening.end() > state.eMarks[last]:
        return False
    _push(state, "statement", first, last)
    return True


def _templated_definition(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """`[name]: {{ site.url }}/page`. The spaces in its address are gone by the time a site renders it."""
    found = TEMPLATED_DEFINITION.fullmatch(_line(state, first))
    if not found or " " not in found["url"]:
        return False
    _push(state, "definition", first, first)
    state.tokens[-1].meta = found.groupdict()
    return True


def _tab(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """MkDocs' `=== "Linux"`, with its content indented below."""
    if not _line(state, first).startswith(TAB_OPENERS):
        return False
    opening = state.push("admonition_open", "div", 1)
    state.line = first + 1
    state.blkIndent += 4
    state.md.block.tokenize(state, first + 1, limit)
    state.blkIndent -= 4
    opening.map = [first, state.line]
    state.push("admonition_close", "div", -1)
    return True


class _Reader(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Nothing is rendered here, and a definition with a harmful address must be found like any other."""
        return True


def _commonmark() -> MarkdownIt:
    parser = _Reader("commonmark", {"inline_definitions": True}).enable("table")
    return parser.disable(["inline", "html_block"])  # prose inside a tag is still prose


def _extended() -> MarkdownIt:
    parser = _commonmark().use(admon_plugin).use(footnote_plugin, move_to_end=False)
    parser.use(dollarmath_plugin, allow_blank_lines=False)
    parser.use(container_plugin, "any", validate=lambda title, marker: bool(title.strip()))
    rules = parser.block.ruler
    interrupts = ["paragraph", "reference", "blockquote"]
    rules.before("table", "front_matter", _front_matter)
    rules.before("code", "indented_under_tag", _indented_under_tag)
    rules.before("fence", "verbatim", _verbatim, {"alt": interrupts})
    rules.before("fence", "markup", _markup, {"alt": interrupts})
    rules.before("fence", "templated_definition", _templated_definition)
    rules.before("fence", "tab", _tab)
    rules.before("fence", "statement", _statement)
    return parser


COMMONMARK = _commonmark()
EXTENDED = _extended()
