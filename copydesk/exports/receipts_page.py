"""The page of receipts: one self-contained HTML page, on which each sentence shows the source's own words."""

import re
from base64 import b64encode
from hashlib import sha256
from typing import Any

from markupsafe import Markup
from pygments.formatters import HtmlFormatter

from copydesk.citations.footnotes import FLAGS
from copydesk.citations.rendering import references_heading
from copydesk.domain.post import Span
from copydesk.exports.article import Article, Meta
from copydesk.exports.body import Body
from copydesk.exports.diagrams import CAPTION, picture_of
from copydesk.exports.html import OPENS, SLOT, TAG, TEMPLATES, coloured, html_of, inline_html_of
from copydesk.exports.links import link_changes
from copydesk.exports.passages import Passage, passages_for

ALT = re.compile(r' alt="([^"]*)"')


def render(article: Article, meta: Meta, warnings: list[str]) -> str:
    return _Page(article, meta, warnings).render()


class _Page:
    def __init__(self, article: Article, meta: Meta, warnings: list[str]) -> None:
        self.article, self.meta, self.warnings = article, meta, warnings
        self.body = Body(article, meta)
        self.spans = [located.span for located in self.body.located]  # a span's position is its number on the page
        self.unshown = [number for number, span in enumerate(self.spans) if span.literal and _is_judged(span)]
        self.sources = article.by_id
        self.body.post.citation_style = "places"  # each sentence has its own card, so numbers can be few
        self.citations = self.body.citations(for_readers=False)
        self.has_links = article.citations == "links"
        context = {"lang": article.lang, "flags": FLAGS[article.lang]}
        self.parts: Any = TEMPLATES.get_template("parts.html").make_module(context)

    def render(self) -> str:
        links = link_changes(self.body, self.citations) if self.has_links else []
        html = self._with_sentences(html_of(self.body, links, self._example))
        html = html.replace("<details>", "<details open>")  # or a failure could lie hidden
        script = TEMPLATES.get_template("page.js").render()
        return TEMPLATES.get_template("page.html").render(
            meta=self.meta,
            lang=self.article.lang,
            parts=self.parts,
            tally=self.article.post.tally,
            failures=[(number, span) for number, span in enumerate(self.spans) if span.fails],
            body=Markup(html),
            heading=references_heading(self.article.post, self.article.lang),
            entries={
                note.label: Markup(self._with_sentences(inline_html_of(note.text))) for note in self.citations.notes
            },
            cards=[(number, span, self._passages(span)) for number, span in enumerate(self.spans) if _is_judged(span)],
            script=Markup(script),
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )

    def _passages(self, span: Span) -> list[Passage]:
        claim = span.example.code if span.example else span.plain
        return passages_for(claim, span.receipts or span.nearest, self.sources)

    def _example(self, code: str, language: str) -> str:
        picture = picture_of(code, self.warnings) if language == "mermaid" else None
        if picture:
            shown = self.parts.diagram(picture, CAPTION[self.article.lang])
        else:
            shown = Markup(coloured(code, language, HtmlFormatter(nowrap=True)))
        for number in self.unshown:
            if _holds(self.spans[number], code):
                self.unshown.remove(number)
                return str(self.parts.example(number, self.spans[number], shown))
        return str(shown)

    def _with_sentences(self, html: str) -> str:
        """Fills the slots. Each piece of a sentence's text gets its own element, so none crosses another tag."""
        pieces = []
        number = None  # of the sentence that is open
        for piece in TAG.split(html):
            if piece.startswith("<"):
                pieces.append(self._offline(piece))
                continue
            done = 0
            for slot in SLOT.finditer(piece):
                pieces.append(self._words(piece[done : slot.start()], number))
                done = slot.end()
                number = int(slot["number"])
                if slot["kind"] == OPENS:
                    pieces.append(f'<span id="s{number}"></span>')
                else:
                    pieces.append(self._marks(number))
                    number = None
            pieces.append(self._words(piece[done:], number))
        return "".join(pieces)

    def _words(self, text: str, number: int | None) -> str:
        if number is None or not text.strip("\n"):
            return text
        return self.parts.words_of(number, self.spans[number], Markup(text))

    def _marks(self, number: int) -> str:
        span = self.spans[number]
        labels = [] if self.has_links else [note.label for note in self.citations.notes_after(span)]
        return self.parts.marks(number, span, labels)

    def _offline(self, tag: str) -> str:
        """An image that would have to be fetched is shown as its caption."""
        if not tag.startswith("<img") or ' src="data:' in tag:
            return tag
        caption = ALT.search(tag)
        return self.parts.image(Markup(caption[1]).unescape() if caption else "")


def _is_judged(span: Span) -> bool:
    """Whether there is anything to say of it on a card."""
    return bool(span.fails or span.receipts or span.example or span.verdict == "vouched")


def _holds(span: Span, code: str) -> bool:
    """Whether `span` is the block of `code`, however a list or a quote indents it."""
    lines = [line.lstrip("> \t").rstrip() for line in span.text.split("\n")]
    if span.is_vouched:
        lines.pop()
    wanted = [line.lstrip("> \t").rstrip() for line in code.rstrip("\n").split("\n")]
    return wanted in (lines, lines[1:], lines[1:-1])
