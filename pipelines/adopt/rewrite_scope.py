"""Limits a rewrite of an adopted post to the blocks that the author asked about."""

from copydesk.domain.post import Post, Section, Span, SpanBlock
from copydesk.domain.text import one_line, similarity
from copydesk.drafts.alignment import closest, wording
from copydesk.drafts.parsing import parse_spans
from copydesk.drafts.patches import digest_of
from copydesk.drafts.placeholders import Placeholders, missing_placeholders, with_placeholders_back
from copydesk.markdown import parse_blocks
from copydesk.state.agenda import Request

VERBATIM = ("code", "maths")
RELATED = 0.3  # the similarity above which a block is a rewrite of another


class RewriteScope:
    """`post` is the copy that the Writer gets: the requested blocks are unpinned, and their markup is hidden."""

    def __init__(self, original: Post, requests: list[Request]) -> None:
        self.original = original
        self.post = original.model_copy(deep=True)
        self.placeholders = Placeholders()
        self.settled: set[str] = set()  # the digests of the other blocks
        self._offered: dict[int, list[str]] = {}  # by section, as the Writer sees them
        for number in sorted({request.section for request in requests}):
            self._offer(number, [request for request in requests if request.section == number])

    def restore(self, post: Post) -> None:
        """Puts the markup back into the Writer's `post`. What the Writer left as it was keeps the author's bytes."""
        for number, offered in self._offered.items():
            section = post.sections[number]
            blocks = [block for block in section.blocks if digest_of(block) not in self.settled]
            texts = _with_lost_placeholders(offered, [block.text for block in blocks])
            for block, text in zip(blocks, texts, strict=True):
                shown = text if block.kind in VERBATIM else self.placeholders.restore(text)
                spans = _spans_of(shown, block, self.original.sections[number])
                for span in spans:
                    span.pinned = span.pinned or self._has_live_markup(span)
                section.patch(block, spans)

    def _has_live_markup(self, span: Span) -> bool:
        """A sentence with HTML in it has to stay pinned, since an export escapes the HTML in the team's sentences."""
        return any(markup in span.text for markup in self.placeholders.hidden.values() if not markup.startswith("["))

    def _offer(self, number: int, requests: list[Request]) -> None:
        section = self.post.sections[number]
        self._offered[number] = []
        for block in section.blocks:
            if not any(_is_meant(block, request) for request in requests):
                self.settled.add(digest_of(block))
                continue
            text = self._as_offered(block)
            self._offered[number].append(text)
            section.patch(block, parse_spans(text))

    def _as_offered(self, block: SpanBlock) -> str:
        """The block in a form that survives `read_draft`, which strips a first indent and lowers a `#` heading."""
        if block.kind in VERBATIM:
            return _fenced(block)
        if block.kind == "heading" and block.text.startswith("# "):
            return self.placeholders.add("# ") + self.placeholders.hide(block.text.removeprefix("# "))
        return self.placeholders.hide(block.text)


def _fenced(block: SpanBlock) -> str:
    """The block's text, with indented code put in a fence."""
    parsed = parse_blocks(block.text, front_matter=False)[0]
    if parsed.kind != "code" or parsed.marker:
        return block.text
    return f"````\n{parsed.content.rstrip()}\n````"


def _is_meant(block: SpanBlock, request: Request) -> bool:
    """Whether `request` covers `block`. It never covers bare markup, and a footnote or image only if it names it."""
    has_content = bool(block.sentences) or block.kind in (*VERBATIM, "heading")
    if request.blocks:
        return digest_of(block) in request.blocks and (has_content or block.kind == "paragraph")
    return has_content and block.kind != "footnote"


def _with_lost_placeholders(offered: list[str], returned: list[str]) -> list[str]:
    """Markup that the Writer dropped goes at the end of its block. It is gone only with a block that was cut."""
    texts = list(returned)
    rewritten = [at for at, text in enumerate(returned) if text not in offered]
    is_any_cut = len(returned) < len(offered)
    for old in offered:
        lost = missing_placeholders(old, "".join(returned))
        likeness = {at: similarity(old, returned[at]) for at in rewritten}
        if not (lost and likeness):
            continue
        likeliest = max(likeness, key=likeness.__getitem__)
        if is_any_cut and likeness[likeliest] < RELATED:
            continue
        texts[likeliest] = with_placeholders_back(old, texts[likeliest], lost)
    return texts


def _spans_of(text: str, drafted: SpanBlock, old: Section) -> list[Span]:
    for block in old.blocks:
        is_rewrapped = block.sentences and one_line(block.text) == one_line(text)
        if is_rewrapped or _fenced(block) == text:
            return [span.model_copy() for span in block.spans]
    known = {wording(span): span for span in old.spans}
    spans = []
    for span in parse_spans(text):
        if wording(span) in known:
            spans.append(known[wording(span)].model_copy(update={"lead": span.lead}))
        else:
            spans.append(_with_hints(span, drafted, old))
    return spans


def _with_hints(span: Span, drafted: SpanBlock, old: Section) -> Span:
    """Gives a new sentence hints for the Fact-checker: what the Writer cited, and what its old wording rested on."""
    if span.is_vouched:  # the mark was on other words
        span.text = span.reworded(span.text).text
    parent = closest(span, old.sentences)
    if parent:
        span.keys, span.nearest = parent.keys, parent.receipts or parent.nearest
    draft = closest(span, drafted.spans)
    if draft:
        span.cited = draft.cited
    return span
