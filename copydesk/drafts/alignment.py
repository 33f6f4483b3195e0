"""Aligns the sentences of two versions of a text, so that verdicts and the author's words survive a rewrite."""

import re
from collections.abc import Iterable

from copydesk.domain.post import Section, Span, SpanBlock, position_of, without_accept_mark
from copydesk.domain.text import one_line, similarity
from copydesk.markdown import find_inlines

ALIKE = 0.5  # the similarity above which one text is a rewording of another

LOST_IN_READING = re.compile(r"\s|\[\^[^\[\]\s]*\]|<!--[^<>]*-->")  # what `read_draft` takes out of an answer


def wording(span: Span) -> str:
    """A key that is equal for two spans with the same words, however they are wrapped. In code, every space counts."""
    return span.text if span.literal else one_line(span.text)


def wording_unvouched(span: Span) -> str:
    return wording(Span(text=without_accept_mark(span.text), literal=span.literal))


def closest(span: Span, others: Iterable[Span], least: float = ALIKE) -> Span | None:
    """The span in `others` that is most like `span`, if it is like enough to be a rewording."""
    best = max(others, key=lambda other: similarity(other.text, span.text), default=None)
    return best if best and similarity(best.text, span.text) > least else None


def align_rewrite(old: Section, new: Section) -> Section:
    """Returns `new` with the verdicts of the sentences that stayed, and with the author's own words as typed."""
    known = {wording(span): span for span in old.spans if not span.pinned}
    with_markup = {_bare_words(span.text): span for span in known.values() if "<" in span.text or "[^" in span.text}
    restorer = _Restorer(old, new)
    for span in list(new.spans):
        same = known.get(wording(span))
        if not same and not span.literal:
            same = with_markup.get(_bare_words(span.text))
        has_new_evidence = same and same.fails and set(span.keys) - set(same.keys)  # so it is checked again
        if same and not has_new_evidence:
            restorer.put(same, span)
    restorer.restore_pinned()
    restorer.restore_footnote_marks()
    if new.heading == old.heading:
        new.heading_pinned, new.layout = old.heading_pinned, old.layout
    return new


def _bare_words(text: str) -> str:
    """`text` without what reading a model's answer removes, so that it equals the model's copy of it."""
    return LOST_IN_READING.sub("", text.replace("&lt;", "<"))


class _Restorer:
    """Puts what the author wrote in `old` back into `new`, which is a model's rewrite of it."""

    def __init__(self, old: Section, new: Section) -> None:
        self.old, self.new = old, new
        self.copies: dict[int, Span] = {}  # for the identity of an old span, its copy in `new`
        self.pinned = {_bare_words(span.text) for span in old.spans if span.pinned}

    def restore_pinned(self) -> None:
        for block in self.old.blocks:
            if not block.pinned:
                continue
            if block.kind == "paragraph" and not any(span.literal for span in block.spans):
                self.restore_sentences(block)
            elif not self.restore_rows(block):
                self.restore_block(block)

    def restore_footnote_marks(self) -> None:
        """The author may let the team reword a sentence. Its footnote goes with the new words."""
        for span in self.old.sentences:
            marks = [mark.text for mark in find_inlines(span.text) if mark.kind == "footnote"]
            missing = [mark for mark in marks if mark not in self.new.text]
            rewording = self.counterpart(span, self.new.sentences) if missing else None
            if rewording:
                rewording.text = rewording.text_with("".join(missing))

    def restore_sentences(self, paragraph: SpanBlock) -> None:
        """Each of the author's sentences replaces its rewording. The rest go beside a neighbour, or in a paragraph."""
        prose = [span for block in self.new.blocks if block.kind != "table" for span in block.sentences]
        missing = []
        for span in paragraph.spans:
            counterpart = self.counterpart(span, prose) if span.pinned else None
            if counterpart:
                self.put(span, counterpart)
            elif span.pinned:
                missing.append(span)
        if not any(id(span) in self.copies and span.pinned for span in paragraph.spans):
            copies = self.copied(missing)
            if copies[0].lead.strip(" ") == "":
                copies[0].lead = ""
            return self.new.insert(self.place_for(paragraph), copies)
        for span in missing:
            self.put_beside_neighbour(span, paragraph.spans)

    def put_beside_neighbour(self, span: Span, spans: list[Span]) -> None:
        at = position_of(span, spans)
        before = [other for other in spans[:at] if id(other) in self.copies]
        if before:
            position = position_of(self.copies[id(before[-1])], self.new.spans) + 1
            self.new.spans[position:position] = self.copied([span])
            return
        following = next(other for other in spans[at:] if id(other) in self.copies)
        neighbour, copy = self.copies[id(following)], self.copied([span])[0]
        copy.lead, neighbour.lead = neighbour.lead, following.lead
        self.new.spans.insert(position_of(neighbour, self.new.spans), copy)

    def restore_rows(self, block: SpanBlock) -> bool:
        """The team may rewrite its own list or table around the author's rows, if it keeps them all."""
        pinned = [span for span in block.spans if span.pinned]
        if len(pinned) == len(block.sentences) or any(span.literal for span in pinned):
            return False
        rows = [span for other in self.new.blocks if other.kind == block.kind for span in other.sentences]
        counterparts = [self.counterpart(span, rows) for span in pinned]
        found = [row for row in counterparts if row]
        if len({id(row) for row in found}) < len(pinned):
            return False
        for span, row in zip(pinned, found, strict=True):
            self.put(span, row)
        return True

    def restore_block(self, block: SpanBlock) -> None:
        """The author's block replaces what the model made of it, which may be several blocks."""
        versions = self.versions_of(block)
        copies = self.copied(block.spans)
        if not versions:
            return self.new.insert(self.place_for(block), copies)
        self.new.patch(versions[0], copies)
        for version in versions[1:]:
            self.new.patch(version, [])
        self.copies = {key: copy for key, copy in self.copies.items() if any(copy is s for s in self.new.spans)}

    def versions_of(self, block: SpanBlock) -> list[SpanBlock]:
        """The blocks of `new` that are the model's copy or rewording of `block`."""
        restored = {id(copy) for copy in self.copies.values() if copy.pinned}
        free = [other for other in self.new.blocks if not any(id(span) in restored for span in other.spans)]
        whole = _bare_words(block.text)
        same = [other for other in free if _bare_words(other.text) == whole]
        if same:
            return same[:1]
        elsewhere = {_bare_words(other.text) for other in self.old.blocks} - {whole}
        free = [other for other in free if _bare_words(other.text) not in elsewhere]
        parts = [other for other in free if _bare_words(other.text) in whole]
        return parts or [other for other in free if similarity(other.text, block.text) > ALIKE][:1]

    def counterpart(self, span: Span, candidates: list[Span]) -> Span | None:
        """The model's copy of a sentence, or else its rewording."""
        present = {id(other) for other in self.new.spans} - {id(copy) for copy in self.copies.values()}
        free = [other for other in candidates if id(other) in present]
        same = [other for other in free if _bare_words(other.text) == _bare_words(span.text)]
        return same[0] if same else closest(span, [s for s in free if _bare_words(s.text) not in self.pinned])

    def place_for(self, block: SpanBlock) -> SpanBlock | None:
        """The block of `new` to put `block` below: the one that it followed before, or one as far down the section."""
        blocks, at = self.new.blocks, position_of(block.spans[0], self.old.spans)
        if at == 0 or not blocks:
            return None
        above = self.copies.get(id(self.old.spans[at - 1]))
        if all(span.pinned for span in self.old.spans[at:]) and not (above and above.pinned):
            return blocks[-1]
        above = above or self.new.spans[max(round(at / len(self.old.spans) * len(self.new.spans)) - 1, 0)]
        return next(other for other in blocks if any(span is above for span in other.spans))

    def put(self, span: Span, place: Span) -> None:
        copy = self.copied([span])[0]
        copy.lead = place.lead
        self.new.replace([place], [copy])

    def copied(self, spans: list[Span]) -> list[Span]:
        copies = [span.model_copy() for span in spans]
        self.copies.update(zip(map(id, spans), copies, strict=True))
        return copies
