"""A post's receipts as marks and notes. Code alone numbers them."""

import re
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby

from copydesk.citations.marks import MOST_PLACES, Stretch, is_doubtful, stretches_of
from copydesk.citations.references import Place, Wording, escape, public, reference
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.post import Post, Span
from copydesk.domain.text import Lang, tokens_in

SHORT_SOURCE = 20_000  # tokens: an article, in which a reader finds the spot unaided
FLAGS = {
    "en": {"unsupported": "unsupported", "contradicted": "contradicted", "failed": "example failed"},
    "zh": {"unsupported": "来源未证实", "contradicted": "与来源矛盾", "failed": "示例有误"},
}
FIGURE = re.compile(r"\d+(?:\.\d+)*")
LABEL_USED = re.compile(r"\[\^(\d+)\]")
LABEL_DEFINED = re.compile(r"^\[\^(\d+)\]:", re.M)


@dataclass
class Note:
    """One entry in the references."""

    label: str
    places: list[Place]
    text: str = ""  # Markdown
    sentences: list[Span] = field(default_factory=list)  # all that it serves, with quoted code
    rewordings: dict[str, str] = field(default_factory=dict)  # the author's words for it, by source

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(place.source for place in self.places))

    @property
    def link(self) -> str | None:
        return next((place.link for place in self.places if place.link), None)

    @property
    def key(self) -> str:
        """What the author's rewording is kept under, in `Post.references`."""
        return "\n".join(sorted(f"{place.source} {place.page or place.heading}" for place in self.places))


@dataclass
class Mark:
    """One use of a note."""

    note: Note
    bearer: Span  # the sentence that it follows
    spans: list[Span]  # those that it serves


class Citations:
    """The notes of a post, and the sentences that bear their marks."""

    def __init__(self, post: Post, sources: list[Source], lang: Lang) -> None:
        self.notes: list[Note] = []
        self.all_marks: list[Mark] = []
        self._post = post
        self._lang = lang
        self._sources = {source.id: source for source in sources}
        self._borne: dict[int, list[Note]] = {}  # by the identity of a span
        self._taken = _authors_labels(post)
        if post.citation_style == "sources":
            self._cite_sources()
        else:
            self._cite_places()

    def note(self, label: str) -> Note | None:
        return next((note for note in self.notes if note.label == label), None)

    def notes_after(self, span: Span) -> list[Note]:
        """The notes whose marks follow `span`."""
        return self._borne.get(id(span), [])

    def marks(self, span: Span) -> str:
        """What follows `span` in final.md."""
        if span.example and span.fails:
            last_line = span.text.rsplit("\n", 1)[-1]
            indent = last_line.removesuffix(last_line.lstrip(" >"))
            return f"\n{indent}⚠[{FLAGS[self._lang]['failed']}]"
        if span.fails:
            return f" ⚠[{FLAGS[self._lang][str(span.verdict)]}]"
        return "".join(f"[^{note.label}]" for note in self.notes_after(span))

    def key_of(self, entry: str) -> str:
        """The key in `Post.references` for an entry that was written for this post, now or earlier."""
        if self._post.citation_style == "sources":
            entries = {self._whole_entry(source): source.id for source in self._sources.values()}
            return entries.get(entry, "")
        for note in self.notes:
            if note.text == entry:
                return note.key
        for key, rewording in self._post.references.items():
            if key != "heading" and entry.startswith(rewording):
                return key
        titles = Wording(list(self._sources.values()), self._lang, {}).short_titles
        named = [source_id for source_id, title in titles.items() if escape(title.rstrip("…")) in entry]
        return "\n".join(f"{source_id} " for source_id in named)

    def _cite_sources(self) -> None:
        """A note for each source, and a mark on each sentence."""
        for source_id in self._post.numbers:
            source = self._sources[source_id]
            note = self._note_for([Place(source_id, link=public(source.url))])
            note.text = self._whole_entry(source)
            for span in self._post.sentences:
                if any(receipt.source == source_id for receipt in span.receipts):
                    self._add(Mark(note, span, [span]))

    def _add(self, mark: Mark) -> None:
        self.all_marks.append(mark)
        mark.note.sentences += mark.spans
        self._borne.setdefault(id(mark.bearer), []).append(mark.note)

    def _whole_entry(self, source: Source) -> str:
        return self._post.references.get(source.id) or reference(source)

    def _cite_places(self) -> None:
        for mark in self._marks_of_places():
            self._add(mark)
        wording = Wording(list(self._sources.values()), self._lang, self._post.references)
        reworded = self._rewordings()
        for note in self.notes:
            key = reworded.get(note.label, "")
            others = [place for place in note.places if place.source not in _sources_in(key)]
            parts = [self._post.references[key]] if key else []
            note.rewordings = {source: parts[0] for source in note.sources if source in _sources_in(key)}
            if others:
                parts.append(wording.of(others))
            wording.named.update(note.sources)
            note.text = " ".join(parts)

    def _marks_of_places(self) -> list[Mark]:
        stretches = stretches_of(self._post, self._places_of, self._lang)

        def note_and_part(stretch: Stretch) -> tuple[Note, int]:
            places = self._pooled(stretch.only_source, stretches) or stretch.places
            return self._note_for(places), stretch.region.part

        marks = []
        for (note, _), alike in groupby(stretches, note_and_part):  # one mark is not given twice running
            run = reduce(Stretch.joined, alike)
            marks.append(Mark(note, run.bearer, run.spans))
        if len(self.notes) == 1 and not any(map(is_doubtful, self._post.spans)):  # once says it all
            return [Mark(marks[0].note, marks[0].bearer, [span for mark in marks for span in mark.spans])]
        return marks

    def _pooled(self, source_id: str | None, stretches: list[Stretch]) -> list[Place]:
        """One note serves a short source that has no link and no pages: a note for each section would lead nowhere."""
        source = self._sources.get(source_id or "")
        if not source or public(source.url) or len(source.pages) > 1 or tokens_in(source.text) > SHORT_SOURCE:
            return []
        places: dict[Place, int] = {}
        for stretch in stretches:
            if stretch.only_source == source.id:
                places |= stretch.uses
        return list(places) if len(places) <= MOST_PLACES else [Place(source.id)]

    def _places_of(self, span: Span) -> list[Place]:
        """That of its closest receipt, and of any other that gives one of its figures. evidence.json has them all."""
        if span.fails:
            return []
        places: list[Place] = []
        figures = set(FIGURE.findall(span.plain))
        for receipt in _worth_citing(span):
            source = self._sources.get(receipt.source)
            given = figures.intersection(FIGURE.findall(receipt.quote))
            figures -= given
            if source and source.kind != "author" and (given or not places):
                places.append(Place.of(receipt, source))
        return list(dict.fromkeys(places))

    def _note_for(self, places: list[Place]) -> Note:
        """Equal notes share a number."""
        for note in self.notes:
            if set(note.places) == set(places):
                return note
        number = int(self.notes[-1].label) + 1 if self.notes else 1
        while str(number) in self._taken:
            number += 1
        self.notes.append(Note(str(number), places))
        return self.notes[-1]

    def _rewordings(self) -> dict[str, str]:
        """The key of each note's rewording, by label. One whose note has gone moves to the most like it.

        It may name a page or a section, so it never moves to a note on other parts of the source alone.
        """
        keys = [key for key in self._post.references if " " in key]
        found = {note.label: note.key for note in self.notes if note.key in keys}
        for key in reversed(keys):  # the newest first
            heirs = [note for note in self.notes if note.label not in found and _overlaps(key, note.key)]
            if heirs and key not in found.values():
                places = set(key.split("\n"))
                heir = max(heirs, key=lambda note: len(places.intersection(note.key.split("\n"))))
                found[heir.label] = key
        return found


def _sources_in(key: str) -> set[str]:
    return {place.partition(" ")[0] for place in key.split("\n")}


def _overlaps(key: str, other: str) -> bool:
    """Whether they have a place in common. A place with no page or heading is all of its source."""
    places, other_places = set(key.split("\n")), set(other.split("\n"))
    wholes = {f"{source} " for source in _sources_in(key) & _sources_in(other)}
    return bool(places & other_places or wholes & (places | other_places))


def _authors_labels(post: Post) -> set[str]:
    texts = [post.title, post.afterword]
    for section in post.sections:
        texts += [section.heading, section.text]
    pattern = LABEL_DEFINED if post.citation_style == "sources" else LABEL_USED
    return set(pattern.findall("\n".join(texts)))


def _worth_citing(span: Span) -> list[Receipt]:
    """Its receipts, those that the Writer pointed at too coming first.

    An inference is not in its premises, so a note would send the reader to a place that does not say it. It gets
    one only for a figure that the Writer took from there, and a sum only where the Writer took its inputs.
    """
    agreed = [receipt for receipt in span.receipts if any(_holds(passage, receipt) for passage in span.cited)]
    if span.basis == "computed":
        return agreed
    if span.basis != "inferred":
        return list(dict.fromkeys([*agreed, *span.receipts]))
    figures = set(FIGURE.findall(span.plain))
    return [receipt for receipt in agreed if figures.intersection(FIGURE.findall(receipt.quote))]


def _holds(passage: Receipt, receipt: Receipt) -> bool:
    return passage.source == receipt.source and passage.start <= receipt.start < passage.end
