"""Markdown as HTML that runs nothing, for the page of receipts and for WeChat."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import nh3
from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

from copydesk.exports.body import Body
from copydesk.exports.dialects import as_commonmark
from copydesk.exports.emphasis import ZERO_WIDTH_SPACE, emphasis_changes
from copydesk.exports.inert import comment_removals, script_links, tag_escapes
from copydesk.markdown import Splice, find_inlines

TEMPLATES = Environment(loader=PackageLoader("copydesk.exports"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
# A slot keeps a place through parsing and cleaning. Its signs are rare punctuation, since a letter next to **
# would stop it being emphasis.
SLOT = re.compile(r"⸠(?P<kind>[=/#])(?P<number>\d+)⸡")
OPENS, CLOSES, CODE = "=/#"
TAG = re.compile(r"""(<(?:"[^"]*"|[^">])*>)""")  # in cleaned HTML, where each attribute is in double quotes
CELL_OPENER = re.compile(r"<t[dh]\b[^<>]*>")
CELL_CLOSER = re.compile(r"</t[dh]>\Z")
TAGS = nh3.ALLOWED_TAGS - {"area", "map", "article", "aside", "header", "footer", "nav"} | {"section"}

ShowCode = Callable[[str, str], str]  # the HTML for some code and its language


def html_of(body: Body, changes: list[Splice], show_code: ShowCode) -> str:
    """The author's own tags are kept if they are harmless. Each sentence stands between two slots."""
    changes = changes + body.below_the_title() + emphasis_changes(body) + comment_removals(body.blocks)
    changes += [change for change in tag_escapes(body.text) if not body.is_authors(change.start)]
    changes += as_commonmark(body)
    changes += script_links(body.blocks) + body.without_accept_marks()
    changes += [Splice(found.start(), found.end()) for found in SLOT.finditer(body.text)]
    # Where these meet, a link ends, then its sentence, and then the next sentence starts.
    changes = _sentence_slots(body, CLOSES) + _sentence_slots(body, OPENS) + changes
    markdown = body.changed(sorted(changes, key=lambda change: not change.text.startswith("](")))
    return html_of_markdown(markdown, show_code)


def html_of_markdown(markdown: str, show_code: ShowCode) -> str:
    examples: list[str] = []
    html = _parser().render(markdown, {"examples": examples, "show": show_code})
    pieces = TAG.split(cleaned(html).replace(ZERO_WIDTH_SPACE, ""))
    html = "".join(SLOT.sub("", piece) if piece.startswith("<") else piece for piece in pieces)
    html = html.replace("<table>", '<section class="wide"><table>').replace("</table>", "</table></section>")
    html = SLOT.sub(lambda slot: examples[int(slot["number"])] if slot["kind"] == CODE else slot[0], html)
    return html.replace("<p></p>", "")


def inline_html_of(markdown: str) -> str:
    return cleaned(_parser().renderInline(markdown))


def cleaned(html: str) -> str:
    return nh3.clean(
        html,
        tags=TAGS,
        attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(("th", "td"), {"style", "colspan", "rowspan"}),
        allowed_classes={"sup": {"note"}, "section": {"note"}},
        filter_style_properties={"text-align"},
        url_schemes={"http", "https", "mailto", "data"},
        attribute_filter=_without_data_links,
        link_rel=None,
    )


def coloured(code: str, language: str, formatter: HtmlFormatter) -> str:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = TextLexer()
    return f"<pre><code>{highlight(code, lexer, formatter)}</code></pre>\n"


def _without_data_links(tag: str, attribute: str, value: str) -> str | None:
    """Only a picture may be given as data."""
    is_data = "".join(value.lower().split()).startswith("data:")
    return None if is_data and attribute == "href" else value


def _sentence_slots(body: Body, kind: str) -> list[Splice]:
    slots = []
    for number, located in enumerate(body.located):
        if not located.span.literal:
            start, end = _inside_cells(body.text, located.words_start, located.words_end)
            at = start if kind == OPENS else end
            slots.append(Splice(at, at, f"⸠{kind}{number}⸡"))
    return slots


def _inside_cells(text: str, start: int, end: int) -> tuple[int, int]:
    """A browser moves whatever stands between a table's cells out of the table."""
    opener = CELL_OPENER.match(text, start, end)
    closer = CELL_CLOSER.search(text, start, end)
    return opener.end() if opener else start, closer.start() if closer else end


def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True}).disable("html_block")  # prose inside a tag is still prose
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("code_block", _code)
    parser.add_render_rule("html_inline", _tag)
    # The author's own footnotes stay where they were written.
    parser.add_render_rule("footnote_ref", _footnote)
    parser.add_render_rule("footnote_reference_open", _footnote)
    parser.add_render_rule("footnote_reference_close", lambda *_: "</section>\n")
    return parser


def _code(_: object, tokens: Sequence[Token], at: int, __: object, env: dict[str, Any]) -> str:
    code = SLOT.sub("", tokens[at].content)
    language = tokens[at].info.strip().partition(" ")[0].lower()
    env["examples"].append(env["show"](code, language))
    return f"⸠{CODE}{len(env['examples']) - 1}⸡"


def _tag(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    """Any other than a harmless tag is shown as text: a script, or the <T> of Vec<T>."""
    tag = tokens[at].content
    names = [inline.name.lower() for inline in find_inlines(tag)]
    return tag if names and names[0] in TAGS else escapeHtml(tag)


def _footnote(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    label = f'<sup class="note">{escapeHtml(tokens[at].meta["label"])}</sup>'
    return label if tokens[at].type == "footnote_ref" else f'<section class="note">{label}'
