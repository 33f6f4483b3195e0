"""Parses Markdown into a post. Joined again, the post gives the same bytes, but for the citation marks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from copydesk.domain.post import HeadingLayout, LinkedWords, Post, PostLayout, Section, Span, without_accept_mark
from copydesk.drafts.citation_keys import KeyedText, without_marks
from copydesk.drafts.sentences import Piece, find_pieces, reads_as_claim
from copydesk.markdown import Block, parse_blocks

NO_MARKS = "(?!)"
FENCE_ENDS = ("```", "~~~", "highlight >}}", "highlight %}")


def parse_post(markdown: str, marks: str = NO_MARKS, pinned: bool = False, headings: bool = False) -> Post:
    """An H1 that comes first is the title, and each H2 starts a section.

    `marks` is a pattern for citation marks, which leave the text and become keys. With `pinned`, all is the
    author's own. With `headings`, a heading that makes a claim is a sentence, and starts no section.
    """
    is_windows = "\r\n" in markdown and markdown.count("\r\n") == markdown.count("\n")
    if is_windows:
        markdown = markdown.replace("\r\n", "\n")
    post = post_of(without_marks(markdown, marks, front_matter=True), headings)
    if is_windows:
        post.layout = post.layout.model_copy(update={"line_end": "\r\n"})
    if pinned:
        post.adopted = post.title_pinned = True
        for section in post.sections:
            for span in section.spans:
                span.pinned = True
    return post


def parse_spans(markdown: str, marks: str = NO_MARKS) -> list[Span]:
    """Cuts a part of a post into spans. White space at its end is dropped."""
    return spans_of(without_marks(markdown, marks))


def spans_of(source: KeyedText) -> list[Span]:
    blocks = parse_blocks(source.text, front_matter=False)
    return _Cutter(source, blocks, headings=False).spans(0, len(source.text))


def post_of(source: KeyedText, headings: bool = False) -> Post:
    text = source.text
    blocks = parse_blocks(text)
    if not blocks:
        return Post(title="", sections=[Section()], layout=PostLayout(bottom=text))
    cutter = _Cutter(source, blocks, headings)
    top, bottom = text[: blocks[0].start], text[blocks[-1].end :]
    post = Post(title="", sections=[])
    done = blocks[0].start
    if blocks[0].kind == "front_matter":
        post.front_matter, done = blocks[0].text, blocks.pop(0).end
    title_layout = post.layout.title
    if blocks and _is_heading(blocks[0], 1, headings):
        post.title, title_layout = blocks[0].content, _layout_of(blocks[0], text[done : blocks[0].start])
        done = blocks.pop(0).end
    post.layout = PostLayout(top=top, title=title_layout, bottom=bottom)

    for heading, body in _split_at_headings(blocks, headings):
        section = Section()
        if heading:
            section = Section(heading=heading.content, layout=_layout_of(heading, text[done : heading.start]))
            done = heading.end
        if body:
            section.layout = section.layout.model_copy(update={"below": text[done : body[0].start] or "\n\n"})
            section.spans, done = cutter.spans(body[0].start, body[-1].end), body[-1].end
        post.sections.append(section)
    return post


def _is_heading(block: Block, level: int, headings: bool) -> bool:
    is_sentence = headings and reads_as_claim(block.content)
    return block.kind == "heading" and block.level == level and bool(block.content) and not is_sentence


def _split_at_headings(blocks: list[Block], headings: bool) -> list[tuple[Block | None, list[Block]]]:
    parts: list[tuple[Block | None, list[Block]]] = [(None, [])]
    for block in blocks:
        if _is_heading(block, 2, headings):
            parts.append((block, []))
        else:
            parts[-1][1].append(block)
    return parts


def _layout_of(heading: Block, above: str) -> HeadingLayout:
    start = (heading.content_start or 0) - heading.start
    closer = heading.text[start + len(heading.content) :]
    return HeadingLayout(above=above or "\n\n", opener=heading.text[:start], closer=closer)


def _vouches_for_code(above: Span, lead: str, text: str) -> bool:
    is_below_fence = above.literal and above.text.endswith(FENCE_ENDS) and lead == "\n"
    return is_below_fence and "<!--" in text and not without_accept_mark(text).strip("> ")


class _Cutter:
    """Makes a span of each piece of a text, and of the markup between them."""

    def __init__(self, source: KeyedText, blocks: list[Block], headings: bool) -> None:
        self.text = source.text
        self.pieces = list(self.with_markup(blocks, list(find_pieces(blocks, headings))))
        self.starts = [piece.start for piece in self.pieces]
        self.keys: list[list[str]] = [[] for _ in self.pieces]
        self.links: list[list[LinkedWords]] = [[] for _ in self.pieces]
        ends = [piece.end for piece in self.pieces]
        for anchor in source.anchors if self.pieces else []:
            if anchor.forward:
                at = min(bisect_right(ends, anchor.offset), len(ends) - 1)
            else:
                at = max(bisect_left(self.starts, anchor.offset) - 1, 0)
            self.keys[at] += anchor.keys
            if anchor.words:
                self.links[at].append(LinkedWords(words=anchor.words, keys=anchor.keys))

    def with_markup(self, blocks: list[Block], pieces: list[Piece]) -> Iterator[Piece]:
        """Yields the pieces, and the markup between them. None reaches from one top-level block into the next."""
        starts = [piece.start for piece in pieces]
        for block in blocks:
            done = block.start
            for piece in pieces[bisect_left(starts, block.start) : bisect_left(starts, block.end)]:
                markup_end = piece.start if piece.lead_from is None else piece.lead_from
                if self.text[done:markup_end].strip("> \t\r\n\\"):  # less than this is the piece's lead
                    yield self.markup(done, markup_end)
                yield piece
                done = piece.end
            if done < block.end:
                yield self.markup(done, block.end)

    def markup(self, start: int, end: int) -> Piece:
        gap = self.text[start:end].rstrip()
        space = gap.removesuffix(gap.lstrip())
        return Piece(start + space.rfind("\n") + 1, start + len(gap), literal=True)

    def spans(self, start: int, end: int) -> list[Span]:
        spans: list[Span] = []
        done = start
        for at in range(bisect_left(self.starts, start), bisect_left(self.starts, end)):
            piece = self.pieces[at]
            lead, text = self.text[done : piece.start], self.text[piece.start : piece.end]
            if spans and _vouches_for_code(spans[-1], lead, text):
                spans[-1].text += lead + text
            else:
                keys = list(dict.fromkeys(self.keys[at]))
                spans.append(Span(lead=lead, text=text, literal=piece.literal, keys=keys, links=self.links[at]))
            done = piece.end
        return spans
