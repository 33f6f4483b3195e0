"""A post as data."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from copydesk.domain.section import HeadingLayout, Marks, Section
from copydesk.domain.span import Span, Verdict, text_of

__all__ = ["Post", "Section", "Span", "Verdict"]

BLANK_LINE = "\n\n"
SENTINEL = "\ud800"  # half a character, which no text holds


class PostLayout(BaseModel, frozen=True):
    """What was typed around a post's parts, so that it can be given back byte for byte."""

    top: str = ""  # a byte order mark, or blank lines
    title: HeadingLayout = HeadingLayout(opener="# ")
    bottom: str = "\n"
    line_end: Literal["\n", "\r\n"] = "\n"


class Post(BaseModel):
    title: str
    sections: list[Section]  # [0] is the text before the first heading, so section N is sections[N]
    front_matter: str = ""
    title_pinned: bool = False
    references: dict[str, str] = {}  # the author's rewordings, by the key of each note, and "heading"
    afterword: str = ""  # what the author added below the references
    citation_style: Literal["places", "sources"] = "places"  # "sources": a mark on each sentence, as in format 1
    afterword_spans: list[Span] = []  # they count only while they join to `afterword`
    adopted: bool = False  # it began as the author's own post
    layout: PostLayout = PostLayout()

    @property
    def afterword_section(self) -> Section:
        """The afterword's own spans, for whatever goes through a post section by section."""
        if text_of(self.afterword_spans) == self.afterword:
            return Section(spans=self.afterword_spans)
        return Section(spans=[Span(text=self.afterword, literal=True, pinned=True)] if self.afterword else [])

    @property
    def all_sections(self) -> list[Section]:
        """The sections, and then the afterword if there is one."""
        return [*self.sections, self.afterword_section] if self.afterword else list(self.sections)

    @property
    def sentences(self) -> list[Span]:
        return [span for span in self.spans if not span.literal]

    @property
    def spans(self) -> list[Span]:
        return [span for section in self.all_sections for span in section.spans]

    @property
    def examples(self) -> list[Span]:
        return [span for span in self.spans if span.example]

    @property
    def failing(self) -> list[Span]:
        """Sentences and examples."""
        return [span for span in self.spans if span.fails]

    @property
    def length(self) -> int:
        return sum(section.length for section in self.sections)

    @property
    def tally(self) -> Counter[str]:
        return Counter(span.verdict or "unchecked" for span in self.sentences)

    @property
    def numbers(self) -> dict[str, int]:
        """The citation number of each cited source, in order of first use."""
        cited = dict.fromkeys(receipt.source for span in self.sentences for receipt in span.receipts)
        return {source: number for number, source in enumerate(cited, 1)}

    def vouch(self, span: Span) -> None:
        """`Span.vouch`, for a sentence that may be in the afterword."""
        is_in_afterword = any(span is other for other in self.afterword_section.spans)
        span.vouch()
        if is_in_afterword:
            self.afterword = text_of(self.afterword_spans)

    def join(self, marks: Marks = lambda span: "", notice: str = "", references: str = "") -> str:
        """Its Markdown, with `marks(span)` after each sentence and example.

        `notice` goes below the title, and `references` above the afterword.
        """
        pieces: list[str] = []
        for gap, text in self._parts(marks, notice, references):
            if text:
                pieces += [gap, text]
        markdown = self.layout.top + "".join(pieces[1:]) + self.layout.bottom
        return markdown.replace("\n", self.layout.line_end)

    def sentence_lines(self) -> list[int]:
        """The line on which each of `sentences` starts: for a post that was parsed, its line in that text."""
        return self._lines(self.sentences)

    def example_lines(self) -> list[int]:
        return self._lines(self.examples)

    def _lines(self, spans: list[Span]) -> list[int]:
        wanted = {id(span) for span in spans}
        pieces = self.join(lambda span: SENTINEL if id(span) in wanted else "").split(SENTINEL)
        lines = []
        last_line = 1
        for span, piece in zip(spans, pieces, strict=False):
            last_line += piece.count("\n")
            lines.append(last_line - span.text.count("\n"))
        return lines

    def _parts(self, marks: Marks, notice: str, references: str) -> Iterator[tuple[str, str]]:
        """Each part's text, after the gap above it."""
        yield "", self.front_matter
        yield _heading(self.title, self.layout.title)
        yield BLANK_LINE, notice
        for section in self.sections:
            yield _heading(section.heading, section.layout)
            follows_notice = notice and not section.heading
            yield BLANK_LINE if follows_notice else section.layout.below, section.join(marks)
        yield BLANK_LINE, references
        yield BLANK_LINE, self.afterword_section.join(marks)


def _heading(words: str, layout: HeadingLayout) -> tuple[str, str]:
    return layout.above, layout.opener + words + layout.closer if words else ""
