"""The numbers behind the dossier's ids."""

from bisect import bisect_right
from weakref import WeakKeyDictionary

from copydesk.domain.evidence import Receipt
from copydesk.sources.library import Library


class Numbering:
    """Counts a library's passages from 1, so that an id means the same in every slice."""

    def __init__(self, library: Library) -> None:
        self.notes = [p for p in library.passages if library.sources[p.source].location == "notes"]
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
