"""Turns a post's Markdown into HTML that runs nothing, for the page of receipts and for WeChat."""

import re
import string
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

from copydesk.citations.references import escape
from copydesk.domain.evidence import OWN_ID
from copydesk.exports.body import Body
from copydesk.exports.escaping import ZERO_WIDTH_SPACE, comment_removals, emphasis_changes, script_links, tag_escapes
from copydesk.exports.links import Credits
from copydesk.markdown import Block, Splice, find_inlines, walk
from copydesk.markdown.outdenting import outdents

TEMPLATES = Environment(loader=PackageLoader("copydesk.exports"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
# A slot keeps a place through parsing and cleaning. Its signs are rare punctuation, since a letter next to **
# would stop it being emphasis.
SLOT = re.compile(r"⸠(?P<kind>[=/#+])(?P<number>\d+)⸡")
OPENS, CLOSES, CODE, BELOW = "=/#+"  # a sentence's start and end, an example, and the marks in a caption
TAG = re.compile(r"""(<(?:"[^"]*"|[^">])*>)""")  # in cleaned HTML, where each attribute is in double quotes
CELL_OPENER = re.compile(r"<t[dh]\b[^<>]*>")
CELL_CLOSER = re.compile(r"</t[dh]>\Z")
TAGS = nh3.ALLOWED_TAGS - {"area", "map", "article", "aside", "header", "footer", "nav"} | {"section"}

ShowCode = Callable[[str, str], str]  # the HTML for some code and its language

FENCE = "~" * 8  # longer than any inside the code
PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def html_of(body: Body, credits: Credits, show_code: ShowCode) -> str:
    """The body as HTML, with each sentence between two slots. The author's own tags are kept if they are harmless."""
    changes = credits.links + _captions(body, credits)
    changes += body.below_the_title() + emphasis_changes(body) + comment_removals(body.blocks)
    changes += [change for change in tag_escapes(body.text) if not body.is_authors(change.start)]
    changes += _as_commonmark(body)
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


def _captions(body: Body, credits: Credits) -> list[Splice]:
    changes = []
    for number, located in enumerate(body.located):
        slot = f"⸠{BELOW}{number}⸡" if credits.footnotes.notes_below(located.span) else ""
        below = credits.links_below(located.span) + slot
        if below:
            changes.append(body.caption_below(located, below))
    return changes


def _sentence_slots(body: Body, kind: str) -> list[Splice]:
    slots = []
    for number, located in enumerate(body.located):
        if not located.span.literal:
            start, end = _inside_cells(body.text, located.words_start, located.words_end)
            at = start if kind == OPENS else end
            slots.append(Splice(at, at, f"⸠{kind}{number}⸡"))
    return slots


def _inside_cells(text: str, start: int, end: int) -> tuple[int, int]:
    """Narrows a range to the inside of its HTML cells, since a browser moves what is between cells out of the table."""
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
    """Keeps a harmless tag, and shows any other as text, such as a script or the <T> of Vec<T>."""
    tag = tokens[at].content
    names = [inline.name.lower() for inline in find_inlines(tag)]
    return tag if names and names[0] in TAGS else escapeHtml(tag)


def _footnote(_: object, tokens: Sequence[Token], at: int, *__: object) -> str:
    label = f'<sup class="note">{escapeHtml(tokens[at].meta["label"])}</sup>'
    return label if tokens[at].type == "footnote_ref" else f'<section class="note">{label}'


def _as_commonmark(body: Body) -> list[Splice]:
    """Changes what site generators add to Markdown, so that a plain renderer shows it well enough."""
    return outdents(body.blocks) + _as_fences(body) + _maths_as_text(body) + _unseen(body) + _without_heading_ids(body)


def _as_fences(body: Body) -> list[Splice]:
    """The code in the author's `highlight` shortcodes is shown as any other."""
    changes = []
    for block in walk(body.blocks):
        if block.kind == "shortcode" and block.is_listing and body.is_authors(block.start):
            opener, *_, closer = block.text.split("\n")
            changes.append(Splice(block.start + opener.index("{"), block.start + len(opener), FENCE + block.info))
            changes.append(Splice(block.end - len(closer.lstrip()), block.end, FENCE))
    return changes


def _maths_as_text(body: Body) -> list[Splice]:
    changes = [Splice(part.start, part.end, escape(part.text)) for part in body.inlines if part.kind == "maths"]
    for block in walk(body.blocks):
        if block.kind == "maths":
            changes += _lines_as_text(block)
    return changes


def _lines_as_text(maths: Block) -> list[Splice]:
    """Escapes each sign in a block of maths, since even a minus that starts a line could be taken for Markdown."""
    margin = len(re.split(r"[$\\]", maths.text)[0])  # the marks of a list or quote around it
    changes = []
    for line in re.finditer(rf"(?m)^.{{{margin}}}(.+)", maths.text):
        words = PUNCTUATION.sub(r"\\\g<0>", line[1].strip())
        line_break = "<br>" if line.end() < len(maths.text) else ""
        changes.append(Splice(maths.start + line.start(1), maths.start + line.end(), words + line_break))
    return changes


def _without_heading_ids(body: Body) -> list[Splice]:
    changes = []
    for block in walk(body.blocks):
        own_id = OWN_ID.search(block.content) if block.kind == "heading" else None
        if own_id and block.content_start is not None:
            changes.append(Splice(block.content_start + own_id.start(), block.content_start + own_id.end()))
    return changes


def _unseen(body: Body) -> list[Splice]:
    """Removes what readers never see: the author's comments, and their MDX imports and exports."""
    changes = [Splice(part.start, part.end) for part in body.inlines if part.kind == "comment"]
    for block in walk(body.blocks):
        if block.kind == "statement":
            changes.append(Splice(block.start, block.end))
        elif block.kind == "comment":
            comments = [inline for inline in find_inlines(block.text) if inline.kind == "comment"]
            changes += [Splice(block.start + comment.start, block.start + comment.end) for comment in comments]
    return [change._replace(text=" ") for change in changes if body.is_authors(change.start)]
