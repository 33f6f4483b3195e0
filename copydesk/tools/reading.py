"""The tools for sources that are too long to be shown whole."""

from collections.abc import Callable, Iterable
from typing import Any

from agentscope.tool import ToolChunk

from copydesk.domain.events import Emit, Event
from copydesk.domain.evidence import Receipt
from copydesk.sources.dossier import Dossier
from copydesk.tools.toolbox import LONGEST_RESULT, Tools, result

HITS = 10


class ReadingTools(Tools):
    def __init__(self, dossier: Dossier, name: str, emit: Emit) -> None:
        self.dossier = dossier
        self.library = dossier.library
        self.name = name
        self.emit = emit

    def offered(self) -> list[Callable[..., Any]]:
        return [self.search, self.read]

    def search(self, query: str) -> ToolChunk:
        """Finds passages in all the sources, including those that the dossier leaves out.

        Args:
            query: A few keywords, in the language of the sources.
        """
        self.emit(Event("note", f"{self.name} searches the sources: {query}"))
        return self._shown(self.library.search(query, HITS, among=self.dossier.numbering.documents))

    def read(self, passage: str) -> ToolChunk:
        """Reads a source on from one of its passages.

        Args:
            passage: The id of the passage, such as p12.
        """
        starts = self.dossier.named([passage.strip("[] ")])[:1]
        following = [p for start in starts for p in self.library.passages_in(start.source) if p.start >= start.start]
        return self._shown(following)

    async def keep(self, record: dict[str, Any]) -> None:
        self.dossier.looked_up.update(self.dossier.named(record.get("keys", [])))

    def _shown(self, passages: Iterable[Receipt]) -> ToolChunk:
        fitting = passages_that_fit(passages)
        keys = [self.dossier.key_of(passage) for passage in fitting]
        entries = []
        for key, passage in zip(keys, fitting, strict=True):
            source = self.library.sources[passage.source]
            place = ", ".join(filter(None, [source.title, source.heading_at(passage.start)]))
            entries.append(f"[{key}] ({place})\n{passage.quote}")
        return result("\n\n".join(entries) or "Nothing was found.", keys=keys)


def passages_that_fit(passages: Iterable[Receipt], characters: int = LONGEST_RESULT) -> list[Receipt]:
    fitting: list[Receipt] = []
    for passage in passages:
        characters -= len(passage.quote)
        if characters < 0 and fitting:
            break
        fitting.append(passage)
    return fitting
