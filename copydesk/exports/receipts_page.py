"""The page of receipts: one self-contained HTML page, on which each sentence shows the source's own words."""

import re
from base64 import b64encode
from hashlib import sha256
from typing import Any

from markupsafe import Markup, escape
from pygments.formatters import HtmlFormatter

from copydesk.citations.rendering import FLAGS, references_heading
from copydesk.citations.works import work_of
from copydesk.domain.errata import Erratum
from copydesk.domain.evidence import Source, markdown_headings
from copydesk.domain.post import Span
from copydesk.domain.text import words_of
from copydesk.exports.article import Article, Meta
from copydesk.exports.assets import Assets
from copydesk.exports.body import Body
from copydesk.exports.diagrams import picture_of
from copydesk.exports.html import BELOW, OPENS, SLOT, TAG, TEMPLATES, coloured, html_of, inline_html_of
from copydesk.exports.links import Credits
from copydesk.exports.passages import Passage, passages_for
from copydesk.exports.quotations import row_as_text
from copydesk.markdown import walk

QUOTED_RUN = 4  # words in a row, by which a judge's reason is known to quote the author's notes
HEADING = re.compile(r"<(?P<name>h[2-6])>(?P<inside>.*?)(?=</h[2-6]>)")
ALT = re.compile(r' alt="([^"]*)"')


def render(article: Article, meta: Meta, warnings: list[str], assets: Assets) -> str:
    return _Page(article, meta, warnings).render(assets)


class _Page:
    def __init__(self, article: Article, meta: Meta, warnings: list[str]) -> None:
        self.article, self.meta, self.warnings = article, meta, warnings
        self.body = Body(article, meta)
        self.spans = [located.span for located in self.body.located]  # a span's position is its number on the page
        self.unshown = [number for number, span in enumerate(self.spans) if span.literal and _is_judged(span)]
        self.sources = {source.id: source for source in article.public_sources}
        self.notes = {source.id: source for source in article.sources if source.kind in ("author", "picture")}
        self._keep_notes_private()
        as_links = article.citations == "links" or not (article.citations or article.post.adopted)
        self.credits = Credits(self.body, self.body.marks(on_own_words=True), as_links)
        context = {"lang": article.lang, "flags": FLAGS[article.lang], "title_of": self._title_of}
        self.parts: Any = TEMPLATES.get_template("parts.html").make_module(context)

    def render(self, assets: Assets) -> str:
        assets.programs_beside_the_page(self.body)
        html = self._with_sentences(assets.embedded(html_of(self.body, self.credits, self._example), self.body))
        html = html.replace("<details>", "<details open>")  # or a failure could lie hidden
        script = TEMPLATES.get_template("page.js").render()
        return TEMPLATES.get_template("page.html").render(
            meta=self.meta,
            lang=self.article.lang,
            parts=self.parts,
            tally=self.article.post.tally,
            failures=self._failures(),
            errata=self._public_errata(),
            body=Markup(self._with_heading_ids(html)),
            heading=references_heading(self.article.post, self.article.lang),
            works=[self._entry(entry) for entry in self.credits.works],
            entries={note.label: self._entry(note.text) for note in self.credits.footnotes.notes},
            cards=[(number, span, self._passages(span)) for number, span in enumerate(self.spans) if _is_judged(span)],
            script=Markup(script),
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )

    def _failures(self) -> list[tuple[int, Span, str]]:
        """Each with its number and its words, the worst first."""
        failures = [(number, span, _words_of(span)) for number, span in enumerate(self.spans) if span.fails]
        return sorted(failures, key=lambda failure: (failure[1].verdict != "contradicted", not failure[1].example))

    def _with_heading_ids(self, html: str) -> str:
        """Gives the headings the anchors that a site would, so that the post's links to them land."""
        headings = markdown_headings(block for block in walk(self.body.blocks) if block.kind == "heading")

        def with_id(tag: re.Match[str]) -> str:
            title = Markup(tag["inside"]).striptags()
            heading = next((heading for heading in headings if heading.title == title), None)
            if not heading:
                return tag[0]
            headings.remove(heading)
            return f'<{tag["name"]} id="{escape(heading.anchor)}">{tag["inside"]}'

        return HEADING.sub(with_id, html)

    def _keep_notes_private(self) -> None:
        """Notes and pictures are quoted only where they back a sentence. A reason that may tell of them goes too."""
        in_notes = _runs_of_words(" ".join(source.text for source in self.notes.values()))
        for span in self.spans if self.notes else []:
            nearest = [receipt for receipt in span.nearest if receipt.source not in self.notes]
            published = " ".join([span.plain, *(receipt.quote for receipt in span.receipts)])
            quotes_notes = (_runs_of_words(span.reason) & in_notes) - _runs_of_words(published)
            if quotes_notes or nearest != span.nearest:
                span.reason = ""
                if span.example:
                    span.example.reason = ""
            span.nearest = nearest

    def _public_errata(self) -> list[Erratum]:
        """Of an erratum that may tell of the author's notes, only the post's own words are shown."""
        private = _runs_of_words(" ".join(source.text for source in self.notes.values()))
        private -= _runs_of_words(self.article.post.join())
        errata = []
        for erratum in self.article.errata:
            rests_on_notes = any(item.source in self.notes for item in erratum.evidence)
            if rests_on_notes or private & _runs_of_words(" ".join([erratum.problem, *erratum.details])):
                erratum = erratum.without_reasons()
            errata.append(erratum)
        return errata

    def _title_of(self, source: Source) -> str:
        return work_of(source, self.article.lang).title

    def _entry(self, markdown: str) -> Markup:
        return Markup(self._with_sentences(inline_html_of(markdown)))

    def _passages(self, span: Span) -> list[Passage]:
        claim = span.example.code if span.example else span.plain
        return passages_for(claim, span.receipts or span.nearest, self.sources)

    def _example(self, code: str, language: str) -> str:
        picture = picture_of(code, self.article.lang, self.warnings) if language == "mermaid" else None
        if picture:
            shown = self.parts.diagram(picture.address, picture.alt)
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
                if slot["kind"] == BELOW:
                    notes = self.credits.footnotes.notes_below(self.spans[number])
                    pieces.append(self.parts.note_links([note.label for note in notes]))
                    number = None
                elif slot["kind"] == OPENS:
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
        labels = [note.label for note in self.credits.footnotes.notes_after(span)]
        return self.parts.marks(number, span, labels)

    def _offline(self, tag: str) -> str:
        """An image that would have to be fetched is shown as its caption."""
        if not tag.startswith("<img") or ' src="data:' in tag:
            return tag
        caption = ALT.search(tag)
        return self.parts.image(Markup(caption[1]).unescape() if caption else "")


def _runs_of_words(text: str) -> set[tuple[str, ...]]:
    words = words_of(text)
    return {words[at : at + QUOTED_RUN] for at in range(len(words) - QUOTED_RUN + 1)}


def _words_of(span: Span) -> str:
    if span.example:
        return span.example.code
    return row_as_text(span.text) if span.is_row else span.plain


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
