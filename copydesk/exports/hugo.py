"""Markdown for Hugo."""

import re

from copydesk.exports.article import Article, Meta
from copydesk.exports.body import Body
from copydesk.exports.diagrams import CAPTION, is_diagram, picture_of
from copydesk.exports.markdown import published
from copydesk.exports.metadata import front_matter
from copydesk.markdown import Splice, walk

# Hugo runs shortcodes in code blocks too. Its only escape, {{</* this */>}}, needs both ends.
SHORTCODE = re.compile(r"\{\{(?:(?P<call><.*?>|%.*?%)\}\}|(?=[<%]))", re.S)


def render(article: Article, meta: Meta, warnings: list[str]) -> str:
    def as_text(shortcode: re.Match[str]) -> str:
        call = shortcode["call"]
        if call:
            return "{{" + f"{call[0]}/*{call[1:-1]}*/{call[-1]}" + "}}"
        warnings.append("Hugo cannot show an unclosed {{< or {{%, so an invisible U+2060 is put between the braces.")
        return "{\u2060{"

    body = Body(article, meta)
    pictures, addresses = _pictures(body, warnings)
    text = published(body, body.below_the_title() + pictures, warnings, lambda text: SHORTCODE.sub(as_text, text))
    return front_matter(_fields(article, meta), article.post.front_matter) + text + addresses


def _fields(article: Article, meta: Meta) -> Meta:
    fields = dict(meta)
    fields["draft"] = True if article.failures else meta.get("draft", False)
    if article.lang == "zh":
        fields.setdefault("isCJKLanguage", True)
    if isinstance(fields.get("published"), bool):  # a date to Hugo
        del fields["published"]
    return fields


def _pictures(body: Body, warnings: list[str]) -> tuple[list[Splice], str]:
    """Hugo draws no Mermaid, so the team's diagrams become images, whose long addresses go at the end."""
    changes = []
    addresses = ""
    for number, block in enumerate(filter(is_diagram, walk(body.blocks)), 1):
        start = block.start + block.text.index(block.marker)
        if body.is_authors(start):
            warnings.append("Your Mermaid block is kept as typed. Hugo draws it only if your theme has a hook for it.")
            continue
        address = picture_of(block.content, warnings, as_png=True)
        if address:
            changes.append(Splice(start, block.end, f"![{CAPTION[body.article.lang]}][copydesk-diagram-{number}]"))
            addresses += f"\n[copydesk-diagram-{number}]: {address}\n"
    return changes, addresses
