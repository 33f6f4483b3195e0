"""Reads what a draft links to, and ties each sentence to its own sources. `check` and `adopt` share this."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from copydesk.checking.report import DeadLink
from copydesk.domain.concurrency import together
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Span
from copydesk.pipelines.run import Run
from copydesk.sources.draft_links import Address, DraftLinks, file_meant, read_linked_file
from copydesk.sources.files import read_path
from copydesk.sources.reader import Reader
from copydesk.sources.web.pages import Page
from copydesk.sources.web.urls import is_url

MOST_LINKS = 300


class LinkReader:
    """Reads each page or file once, however many drafts link to it. `known` are the sources that were given."""

    def __init__(self, reader: Reader, known: list[Source]) -> None:
        self._reader = reader
        self._known = known
        self._known_page = cache(self._find_known_page)
        self._read_file = cache(read_path)

    async def pages_of(self, links: DraftLinks, draft: Path) -> dict[Address, Page]:
        """What each link leads to. Relative links start from the path of the `draft`."""
        count = sum(address.is_link for address in links.lines)
        if count > MOST_LINKS:
            raise BadInput(f"The draft has {count} links, and the limit is {MOST_LINKS}. Check it in parts.")
        draft = draft.resolve()
        pages = await together(self._read(address, draft) for address in links.lines)
        return {address: page for address, page in zip(links.lines, pages, strict=True) if page}

    async def _read(self, address: Address, draft: Path) -> Page | None:
        if is_url(address.target):
            return self._known_page(address.target) or await self._reader.page(address.target)
        file = file_meant(address, draft)
        if not file:
            return None
        return self._known_page(str(file)) or read_linked_file(address, file, draft, self._read_file)

    def _find_known_page(self, location: str) -> Page | None:
        return next((Page(url=location, source=source) for source in self._known if source.is_at(location)), None)


@dataclass
class LinkFaults:
    dead_links: list[DeadLink] = field(default_factory=list)
    with_dead_links: list[Span] = field(default_factory=list)  # sentences all of whose links are dead
    with_unread_link: list[tuple[Span, Page]] = field(default_factory=list)  # its page may well exist

    def explain_verdicts(self) -> None:
        """After the check, tells a sentence that no source backs from one whose own source could not be read."""
        excuse_dead_links(self.with_dead_links)
        for span, page in self.with_unread_link:
            if span.verdict == "unsupported":
                why = "; ".join(item.reason for item in page.skipped[:1])
                span.reason = f"{span.reason.rstrip('.')}. Its link to {page.url} could not be read ({why})."


def excuse_dead_links(sentences: Iterable[Span]) -> None:
    """The dead link is what is reported. Whether the sentence is true is unknown."""
    for span in sentences:
        if span.verdict == "unsupported":
            span.verdict = "unchecked"
            span.nearest = []


def tie_to_sources(post: Post, links: DraftLinks, pages: dict[Address, Page]) -> LinkFaults:
    """Puts the ids of the sources that each sentence links to in its keys."""
    faults = LinkFaults()
    lines: dict[Address, list[int]] = {address: [] for address in pages}
    for span, line in zip(post.sentences, post.sentence_lines(), strict=True):
        own = {address: pages[address] for address in links.of(span) if address in pages}
        source_ids = [page.source.id for page in own.values() if page.source]
        span.keys = list(dict.fromkeys(source_ids + links.numbered_marks(span)))
        if own and all(page.dead for page in own.values()):
            faults.with_dead_links.append(span)
        for address, page in own.items():
            lines[address].append(line)
            if not page.source and not page.dead:
                faults.with_unread_link.append((span, page))

    for address, page in pages.items():
        if page.dead:
            for line in dict.fromkeys(lines[address] or [links.lines[address]]):
                faults.dead_links.append(DeadLink(line, page.url, page.skipped[0].reason))
    faults.dead_links.sort()
    return faults


async def read_cited(run: Run, post: Post, path: Path) -> LinkFaults:
    """Adds what the post links to to the run's sources, and ties its sentences to them. `path` is the post's file."""
    links = DraftLinks(post.join())
    pages = await LinkReader(run.reader, run.state.sources or []).pages_of(links, path)
    for page in pages.values():
        run.add_sources(*page.found)
    return tie_to_sources(post, links, pages)
