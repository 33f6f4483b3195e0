"""Numbers a post's marks and gives each a footnote, in our words or in the author's."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from itertools import count

from copydesk.citations.marks import Mark, find_marks
from copydesk.citations.places import Place
from copydesk.citations.references import Wording, main_title
from copydesk.citations.works import work_of
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Span
from copydesk.domain.text import Lang

LABEL = re.compile(r"\[\^(\d+)\]")
LINES_IN_A_KEY = re.compile(r"(?<=\S) L\d+-\d+$")
TITLE_WORDS = 6  # as many of a title's first words as any entry for the work has


@dataclass
class Note:
    """One entry in the references."""

    label: str
    key: str  # under which the author's rewording is kept in `Post.references`
    marks: list[Mark]
    text: str = ""  # Markdown, in the author's words if they have reworded it
    our_text: str = ""

    @property
    def place(self) -> Place:
        """Its place, with the quotes of all its marks. A reworded note may serve several, and this is the first."""
        return reduce(Place.joined, [mark.place for mark in self.marks if mark.place == self.marks[0].place])

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(mark.place.source_id for mark in self.marks))

    @property
    def sentences(self) -> list[Span]:
        """All that it backs, with rows and quoted code."""
        return [span for mark in self.marks for span in mark.spans]


class Citations:
    """The footnotes of a post: those of all its marks, unless some `marks` are given."""

    def __init__(self, post: Post, sources: list[Source], lang: Lang, marks: list[Mark] | None = None) -> None:
        self._post = post
        self._sources = sources
        self._lang = lang
        marks = find_marks(post, sources) if marks is None else marks
        self._rewordings = Rewordings(post, marks)
        self.notes = self._numbered(marks)
        self._word_notes()

        note_of = {mark: note for note in self.notes for mark in note.marks}
        self._after: dict[int, dict[str, Note]] = defaultdict(dict)  # by the identity of a span, and then by label
        self._below: dict[int, dict[str, Note]] = defaultdict(dict)
        for mark in marks:
            notes = self._after[id(mark.after)] if mark.after else self._below[id(mark.block.spans[-1])]
            notes[note_of[mark].label] = note_of[mark]

    def note_in(self, markdown: str, label: str) -> Note | None:
        """The note that has this label in a text of the post, which may have been numbered in another way."""
        entry = re.search(rf"^\[\^{re.escape(label)}\]: (.*?)\r?$", markdown, re.M)
        key = self.key_of(entry[1]) if entry else ""
        lines = key.split("\n")
        notes = [note for note in self.notes if note.key == key or note.key in lines or note.sources[0] in lines]
        marks = [mark for note in notes for mark in note.marks]
        return Note(label, key, marks, entry[1]) if entry and marks else None

    def notes_in(self, markdown: str) -> list[Note]:
        """Our notes, as a text of the post numbers them."""
        notes = [self.note_in(markdown, label) for label in dict.fromkeys(LABEL.findall(markdown))]
        return [note for note in notes if note]

    def notes_after(self, span: Span) -> list[Note]:
        """The notes whose marks follow the sentence `span`."""
        return _in_order(self._after.get(id(span), {}))

    def notes_below(self, span: Span) -> list[Note]:
        """The notes whose marks stand in a caption, below the table or code that ends with `span`."""
        return _in_order(self._below.get(id(span), {}))

    def key_of(self, entry: str) -> str:
        """The key in `Post.references` for an entry that was written for this post, now or earlier."""
        for note in self.notes:
            if entry in (note.text, note.our_text):
                return note.key
        for key, rewording in self._post.references.items():
            if key != "heading" and entry.startswith(rewording):
                return key
        return self._key_of_earlier_entry(entry)

    def _key_of_earlier_entry(self, entry: str) -> str:
        """The places that the entry names in other words than today's. A work with none of its places is whole."""
        keys = []
        for source in self._sources:
            if self._is_named_in(entry, source):
                places = [note.place for note in self.notes if note.sources == [source.id]]
                keys += [key_of_place(place) for place in places if _is_spot_in(entry, place)] or [source.id]
        return "\n".join(sorted(keys))

    def _numbered(self, marks: list[Mark]) -> list[Note]:
        """Marks of one place share a note. The numbers skip those of the author's own footnotes."""
        taken = set(LABEL.findall(self._post.join()))
        labels = (label for label in map(str, count(1)) if label not in taken)
        notes: dict[str, Note] = {}
        for mark in marks:
            key = self._rewordings.key_for(mark.place)
            if key not in notes:
                notes[key] = Note(next(labels), key, [])
            notes[key].marks.append(mark)
        return list(notes.values())

    def _word_notes(self) -> None:
        wording = Wording([note.marks[0].place.source for note in self.notes], self._lang)
        named = set()
        for note in self.notes:
            place = note.place
            note.our_text = wording.briefly(place) if place.source_id in named else wording.in_full(place)
            note.text = self._post.references.get(note.key, note.our_text)
            named.add(place.source_id)

    def _is_named_in(self, entry: str, source: Source) -> bool:
        """A work may have been given another title since the entry was written."""
        titles = {source.title, work_of(source, self._lang).title}
        openings = [" ".join(main_title(title).split()[:TITLE_WORDS]).rstrip(",;") for title in titles]
        return any(opening in entry.replace("\\", "") for opening in openings)


class Rewordings:
    """The author's own words for our entries.

    Each is kept in `Post.references` under a key that has a line for each place that the entry named.
    A line with a source's id and no more stands for the whole work.
    """

    def __init__(self, post: Post, marks: list[Mark]) -> None:
        self._texts = post.references
        self._keys: dict[str, str] = {}  # by each of their lines
        cited = {key_of_place(mark.place) for mark in marks}
        for key in post.references:
            for line in key.split("\n"):
                # If the cited lines of a definition have changed, the rewording goes with the definition.
                self._keys[line if line in cited else LINES_IN_A_KEY.sub("", line)] = key

    def key_for(self, place: Place) -> str:
        """The key of the place's rewording or, if it has none, the key that one would get."""
        own = key_of_place(place)
        heading = place.source.heading_at(place.receipts[0].start)
        lines = [own, f"{place.source_id} {heading}" if heading else own, place.source_id]
        if not (place.link and (place.page or place.headings)):
            lines.append(f"{place.source_id} ")  # an entry that named no part, which must not cost a part its link
        return next((self._keys[line] for line in lines if line in self._keys), own)

    def of_place(self, place: Place) -> str:
        return self._texts.get(self.key_for(place), "")


def key_of_place(place: Place) -> str:
    spot = [str(place.page)] if place.page else list(place.headings)
    if place.lines:
        spot += ["L{}-{}".format(*place.lines)] if spot else ["lines {}-{}".format(*place.lines)]
    if not spot and place.source.headings:
        spot.append("(opening)")
    return f"{place.source_id} {' '.join(spot)}"


def _is_spot_in(entry: str, place: Place) -> bool:
    """Whether the entry names the place's section or page. Addresses are not its words."""
    words = re.sub(r"\]\([^)]*\)|[\[\\]", "", entry)
    if place.page:
        pages = re.search(r"(?:pp?\.|第) ([\d–,、 ]+)", words)
        ranges = re.findall(r"(\d+)(?:–(\d+))?", pages[1]) if pages else []
        return any(int(first) <= place.page <= int(last or first) for first, last in ranges)
    heading = place.source.heading_at(place.receipts[0].start)
    return bool(heading) and any(form in words for form in (f"“{heading}”", f"`{heading}`"))


def _in_order(notes: dict[str, Note]) -> list[Note]:
    return sorted(notes.values(), key=lambda note: int(note.label))
