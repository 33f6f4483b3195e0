"""The sources' text with an id on each passage. It opens the prompts of every role that reads the sources."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import groupby
from weakref import WeakKeyDictionary

from copydesk.configs.prompting import render_task
from copydesk.domain.evidence import TOLD, Receipt, Source
from copydesk.domain.post import Section
from copydesk.domain.text import digest, tokens_in
from copydesk.sources.library import Library

SURROUNDINGS = 2  # passages on either side of one that is wanted
ID_TOKENS = 3
HEADER_TOKENS = 40
KEY = re.compile(r"\[(p\d{1,9})\][ \n]")


class Numbering:
    """Counts a library's passages from 1, so that an id means the same in every slice."""

    def __init__(self, library: Library) -> None:
        self.notes = [p for p in library.passages if library.sources[p.source].kind == "author"]
        self.documents = {id for id, source in library.sources.items() if source.kind != "run"}
        self.passages = [passage for passage in library.passages if passage.source in self.documents]
        self._order = {id: place for place, id in enumerate(library.sources)}
        self._places = [self.place_of(passage) for passage in library.passages]

    def place_of(self, receipt: Receipt) -> tuple[int, int]:
        return self._order[receipt.source], receipt.start

    def number_of(self, receipt: Receipt) -> int:
        """Of the passage in which `receipt` starts."""
        return max(1, bisect_right(self._places, self.place_of(receipt)))


_NUMBERINGS: WeakKeyDictionary[Library, Numbering] = WeakKeyDictionary()


def numbering_of(library: Library) -> Numbering:
    if library not in _NUMBERINGS:
        _NUMBERINGS[library] = Numbering(library)
    return _NUMBERINGS[library]


class Dossier:
    """`passages` are those that it holds: by default all. The author's notes are always among them.

    Runs stay out of its text, so that the provider's cache keeps it. They and whatever else a tool finds get ids
    such as r1234, which come from their words, and so hold in whatever order the roles add them.
    """

    def __init__(self, library: Library, passages: Iterable[Receipt] | None = None) -> None:
        self.library = library
        self.numbering = numbering_of(library)
        self.wanted: list[Receipt] = []
        self.passages = self.numbering.passages
        if passages is not None:
            own = {passage for passage in passages if passage.source in self.numbering.documents}
            self.passages = sorted({*self.numbering.notes, *own}, key=self.numbering.place_of)
        self.looked_up: set[Receipt] = set()  # the passages that a role has had from its tools
        self.runs: dict[str, Source] = {}  # by the source's id
        self._found: dict[str, list[Receipt]] = {}  # by key, which two may share by chance
        for source in library.sources.values():
            if source.kind == "run":
                self.add_run(source)

    @property
    def is_whole(self) -> bool:
        return len(self.passages) == len(self.numbering.passages)

    def add_run(self, run: Source) -> None:
        self.runs[run.id] = run
        self.add_found(run.receipt(0, len(run.text)))

    def add_found(self, passage: Receipt) -> None:
        self._found.setdefault(key_of_found(passage), []).append(passage)

    def runs_behind(self, receipts: Iterable[Receipt]) -> dict[str, str]:
        """The text of each run that `receipts` quote, by its key."""
        runs = [self.runs[receipt.source] for receipt in receipts if receipt.source in self.runs]
        return {self.key_of(run.receipt(0, 0)): run.text for run in runs}

    @cached_property
    def text(self) -> str:
        documents = [(source, body) for source, body in self._documents if source.location != TOLD]
        return render_task("parts/dossier", documents=documents) if documents else ""

    @property
    def told(self) -> str:
        """What the author has told the Host. It grows with every answer, so it stays out of the cached `text`."""
        told = [(source, body) for source, body in self._documents if source.location == TOLD]
        return "".join(render_task("parts/told", source=source, body=body) + "\n\n" for source, body in told)

    @cached_property
    def _documents(self) -> list[tuple[Source, str]]:
        documents = []
        for id, passages in groupby(self.passages, lambda passage: passage.source):
            source = self.library.sources[id]
            documents.append((source, self._body(source, list(passages))))
        return documents

    @cached_property
    def tokens(self) -> int:
        sources = {passage.source for passage in self.passages}
        return sum(map(_size, self.passages)) + HEADER_TOKENS * len(sources)

    def key_of(self, receipt: Receipt) -> str:
        if receipt.source in self.runs:
            return key_of_found(self.runs[receipt.source].receipt(0, 0))
        return f"p{self.numbering.number_of(receipt)}"

    def keys_of(self, receipts: Iterable[Receipt]) -> str:
        """The keys of those receipts that are from its library."""
        keys = [self.key_of(receipt) for receipt in receipts if receipt.source in self.library.sources]
        return " ".join(dict.fromkeys(keys))

    def named(self, keys: Iterable[str]) -> list[Receipt]:
        """The passages that a model's keys name. A key that it invented names none."""
        every = self.library.passages
        named = []
        for key in keys:
            named += self._found.get(key, [])
            if key[:1] == "p" and key[1:].isdecimal() and 1 <= int(key[1:]) <= len(every):
                named.append(every[int(key[1:]) - 1])
        return list(dict.fromkeys(named))

    def resolve_keys(self, sections: list[Section]) -> None:
        """Turns each span's `keys` into `cited` at once, since ids shift when sources come and go.

        They are only a hint. `SectionChecker` (checking/checker.py) starts from them, and gives the span `receipts`.
        """
        for section in sections:
            for span in section.spans:
                span.cited = span.cited or self.named(span.keys)
                for link in span.links:
                    link.cited = link.cited or self.named(link.keys)
                if span.literal and not span.pinned:
                    span.text = self._without_keys(span.text)

    def _without_keys(self, code: str) -> str:
        """A file of code has ids inside it, which a model may copy along with the lines."""

        def unless_ours(key: re.Match[str]) -> str:
            first_lines = tuple(passage.quote.partition("\n")[0] for passage in self.named([key[1]]))
            return "" if code.startswith(first_lines, key.end()) else key[0]

        return KEY.sub(unless_ours, code)

    def favouring(self, receipts: Iterable[Receipt]) -> "Dossier":
        """The same dossier, with the places to keep, best first, should it not fit."""
        dossier = copy(self)
        dossier.wanted = [receipt for receipt in receipts if receipt.source in self.numbering.documents]
        return dossier

    def within(self, tokens: int) -> "Dossier":
        """All of it if that fits. Or else what is wanted, and then its surroundings."""
        if self.tokens <= tokens:
            return self
        candidates = [*self.numbering.notes, *(self._around_wanted() or self.passages)]
        return Dossier(self.library, _taken(dict.fromkeys(candidates), tokens))

    def slices(self, tokens: int) -> list["Dossier"]:
        """Dossiers that fit, and that hold all of it between them."""
        if self.tokens <= tokens:
            return [self]
        notes = self.numbering.notes
        room = max(tokens - sum(map(_size, notes)), tokens // 4)
        left = [passage for passage in self.passages if passage not in notes]
        slices = []
        while left:
            taken = _taken(left, room) or left[:1]
            slices.append(Dossier(self.library, taken))
            left = left[len(taken) :]
        return slices

    def _around_wanted(self) -> list[Receipt]:
        every, held = self.library.passages, set(self.passages)
        places = [self.numbering.number_of(receipt) - 1 for receipt in self.wanted]
        found = []
        for distance in range(SURROUNDINGS + 1):
            for place in places:
                found += [every[at] for at in (place - distance, place + distance) if 0 <= at < len(every)]
        return [passage for passage in found if passage in held]

    def _body(self, source: Source, passages: list[Receipt]) -> str:
        """As the source has it, but for the ids. None stands inside a fence, which must be quoted exactly."""
        body, end, in_code = "", 0, False
        for passage in passages:
            gap = source.text[end : passage.start]
            if gap.strip():
                gap, in_code = f"\n\n[…] {source.heading_at(passage.start)}\n\n", False
            if in_code:
                body += gap + passage.quote
            elif passage.quote.startswith(("```", "~~~", "|", "#")):
                body += f"{gap}[{self.key_of(passage)}]\n{passage.quote}"
            else:
                body += f"{gap}[{self.key_of(passage)}] {passage.quote}"
            in_code ^= passage.quote.count("```") % 2 == 1
            end = passage.end
        return body.strip()


def key_of_found(passage: Receipt) -> str:
    return f"r{int(digest(passage.source, passage.start), 16) % 9000 + 1000}"


def _size(passage: Receipt) -> int:
    return tokens_in(passage.quote) + ID_TOKENS


def _taken(passages: Iterable[Receipt], tokens: int) -> list[Receipt]:
    """The first passages, as many as fit."""
    taken: list[Receipt] = []
    for passage in passages:
        follows_on = taken and taken[-1].source == passage.source and 0 <= passage.start - taken[-1].end < 20
        tokens -= _size(passage) + (0 if follows_on else HEADER_TOKENS)
        if tokens < 0:
            break
        taken.append(passage)
    return taken


def share_of(passages: Sequence[Receipt], library: Library) -> float:
    """How much of the library's text the passages are, from 0 to 1."""
    whole = sum(len(passage.quote) for passage in numbering_of(library).passages)
    return min(1, sum(len(passage.quote) for passage in set(passages)) / (whole or 1))
