"""All that the Writer is handed for one round."""

from collections.abc import Callable
from dataclasses import dataclass, field

from copydesk.domain.agenda import Request
from copydesk.domain.evidence import Fact
from copydesk.domain.findings import Findings
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post
from copydesk.domain.section import Section
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library
from copydesk.sources.passages import is_prose


@dataclass
class Assignment:
    outline: Outline
    post: Post  # as it stands, with a section for each in the outline
    dossier: Dossier
    research: Findings
    facts: dict[int, list[Fact]]  # by section
    stale: list[int] = field(default_factory=list)  # sections to write from their plan
    requests: list[Request] = field(default_factory=list)
    scope: list[int] = field(default_factory=list)  # sections that may change
    settled: list[str] = field(default_factory=list)  # the digests of blocks that may not
    target: int | None = None  # the length to land on, if that is ours to hold
    facts_only: bool = False  # it is to write from `facts`, and the dossier holds no more than their passages
    on_draft: Callable[[list[Section]], None] = lambda sections: None  # hears a first draft as it grows

    @property
    def numbers(self) -> list[int]:
        """The sections that there is work on."""
        return sorted({*self.stale, *(request.section for request in self.requests)})

    @property
    def is_first_draft(self) -> bool:
        """Whether there is something to write, and no section that stays has any prose."""
        staying = [number for number in range(1, len(self.post.sections)) if number not in self.stale]
        return bool(self.stale) and not any(self.post.sections[number].sentences for number in staying)

    def requests_for(self, numbers: list[int]) -> list[Request]:
        return [request for request in self.requests if request.section in numbers]

    def facts_for(self, numbers: list[int]) -> list[Fact]:
        facts = {fact.text: fact for number in numbers for fact in self.facts.get(number, [])}
        return list(facts.values())

    def more_facts(self, query: str, limit: int) -> list[Fact]:
        if self.facts_only:
            return []
        return unused_passages(self.dossier.library, query, self.research.facts, self.post)[:limit]


def unused_passages(library: Library, query: str, facts: list[Fact], post: Post | None) -> list[Fact]:
    """Prose on `query` that neither the facts nor the post rest on, as facts with no key of their own."""
    used = [receipt for fact in facts for receipt in fact.receipts]
    if post:
        used += [receipt for span in post.sentences for receipt in span.receipts]
    unused = []
    for passage in filter(is_prose, library.search(query, 40)):
        if not any(r.source == passage.source and passage.start <= r.start < passage.end for r in used):
            unused.append(Fact(id="F0", text=passage.prose, receipts=[passage]))
    return unused
