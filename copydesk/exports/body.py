"""A post's Markdown, with where each span lies in it and who typed it."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from copydesk.citations.marks import Mark, find_marks
from copydesk.citations.rendering import caption, notice_for
from copydesk.domain.post import Post, PostLayout, Span, is_accept_mark, ranges_of, without_accept_mark
from copydesk.exports.article import Article, Meta
from copydesk.exports.metadata import title_of
from copydesk.markdown import Splice, inlines_in, parse_blocks, splice, walk


@dataclass(frozen=True)
class Located:
    """A span, and where it lies in the text to export."""

    span: Span
    start: int
    end: int

    @property
    def words_start(self) -> int:
        """Where its words start, which in a table's row is inside the first cell."""
        return self.end - len(self.span.text.lstrip("\n| "))

    @property
    def words_end(self) -> int:
        """Where its words end, which in a table's row is inside the last cell."""
        _, _, after_mark = self.span.text_with("\0").rpartition("\0")
        return self.end - len(after_mark)


class Body:
    """The text to export. Every change to it is a splice, so what no change touches stays as it was typed."""

    def __init__(self, article: Article, meta: Meta | None = None) -> None:
        """With `meta`, the platform shows the title and front matter itself."""
        self.article = article
        self.post = article.post.model_copy(deep=True)
        self.post.layout = self.post.layout.model_copy(update={"line_end": "\n"})
        if meta:
            self.post.layout = PostLayout(title=self.post.layout.title)
            self.post.front_matter = ""
            if title_of(self.post) == meta["title"]:
                self.post.title = ""
        notice = notice_for(self.post, article.sources, article.lang)
        self.text = self.post.join(notice=notice)
        self.blocks = parse_blocks(self.text, front_matter=bool(self.post.front_matter))
        self.inlines = list(inlines_in(self.blocks))
        self.located = _locate(self.post, self.text, notice)
        self._by_identity = {id(located.span): located for located in self.located}
        self._by_author = self._authorship()

    def is_authors(self, offset: int) -> bool:
        return bool(self._by_author[min(offset, len(self.text) - 1)])

    def where(self, span: Span) -> Located:
        return self._by_identity[id(span)]

    def marks(self, on_own_words: bool = False) -> list[Mark]:
        """What is to be cited. An adopted post's own words are cited only if the author asks, or `on_own_words`."""
        own_words_stay = self.post.adopted and not (self.article.citations or on_own_words)
        for span in self.post.spans:
            if self.article.citations == "none" or (own_words_stay and span.pinned):
                span.receipts = []
        return find_marks(self.post, self.article.public_sources)

    def caption_below(self, located: Located, credits: str) -> Splice:
        """Adds a paragraph that credits the table or code which ends at `located`."""
        text_follows_closely = self.text[located.end : located.end + 2].strip()
        gap = "\n" if text_follows_closely else ""
        return Splice(located.end, located.end, caption(credits, self.article.lang) + gap)

    def without_accept_marks(self) -> list[Splice]:
        marks = [inline for inline in self.inlines if is_accept_mark(inline)]
        changes = [Splice(len(self.text[: mark.start].rstrip(" \t")), mark.end) for mark in marks]
        for block in walk(self.blocks):
            is_own_line = block.kind == "comment" and not without_accept_mark(block.text).strip("> \t")
            if is_own_line and block.start:  # as below an example
                changes.append(Splice(block.start - 1, block.end))
        return changes

    def below_the_title(self) -> list[Splice]:
        """Makes each top-level heading one of the second level."""
        changes = []
        for heading in walk(self.blocks):
            if heading.kind != "heading" or heading.level != 1:
                continue
            if heading.marker == "#":
                at = heading.start + heading.text.index("#")
                changes.append(Splice(at, at, "#"))
            else:
                changes.append(Splice(heading.start + len(heading.text.rstrip("=")), heading.end, "---"))
        return changes

    def changed(self, changes: list[Splice], escape: Callable[[str], str] = str) -> str:
        """The text with `changes` made, and then `escape` applied to all that the author did not type."""
        changes = sorted(changes, key=_owner_of)
        owners = [_owner_of(change) for change in changes]
        pieces = []
        start = 0
        for is_authors, run in groupby(self._by_author):
            end = start + len(list(run))
            own = changes[bisect_left(owners, start) : bisect_left(owners, end)]
            shifted = [Splice(change.start - start, change.end - start, change.text) for change in own]
            piece = splice(self.text[start:end], shifted)
            pieces.append(piece if is_authors else escape(piece))
            start = end
        return "".join(pieces)

    def _authorship(self) -> bytearray:
        """A 1 for each character that is the author's. Between spans lie the headings, theirs only if adopted."""
        by_author = bytearray([self.post.adopted]) * len(self.text)
        front_matter_end = len(self.post.layout.top + self.post.front_matter)
        by_author[:front_matter_end] = b"\1" * front_matter_end
        afterword_start = len(self.text) - len(self.post.afterword + self.post.layout.bottom)
        for located in self.located:
            start = located.start - len(located.span.lead)
            is_theirs = located.span.pinned or located.start >= afterword_start
            by_author[start : located.end] = bytes([is_theirs]) * (located.end - start)
        return by_author


def _owner_of(change: Splice) -> int:
    """The character that a change belongs to. An insertion goes with the one before it."""
    return max(change.start - 1, 0) if change.start == change.end else change.start


def _locate(post: Post, text: str, notice: str) -> list[Located]:
    """The parts of a post stand in its text in order, so each is found after the one before it."""
    located = []
    at = 0
    for part in (post.front_matter, post.title, notice):
        at = text.find(part, at) + len(part)
    for section in post.all_sections:
        at = text.find(section.heading, at) + len(section.heading)
        at = text.find(section.text, at)
        for span, (start, end) in zip(section.spans, ranges_of(section.spans), strict=True):
            located.append(Located(span, at + start, at + end))
        at += len(section.text)
    return located
