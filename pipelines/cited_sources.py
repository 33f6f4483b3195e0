"""Reads what a draft cites, and ties each sentence to its own sources. `check` and `adopt` share this."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from copydesk.checking.draft_links import Address, Citing, file_meant, read_nearby
from copydesk.domain.concurrency import together
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Source
from copydesk.domain.post import Post, Span
from copydesk.pipelines.run import Run
from copydesk.sources.web.pages import Page
from copydesk.sources.web.urls import is_url

MOST_LINKS = 300


class DeadLink(NamedTuple):
    line: int
    url: str
    reason: str


@dataclass
class Cited:
    dead_links: list[DeadLink] = field(default_factory=list)
    unread: list[Span] = field(default_factory=list)  # sentences none of whose own sources could be read

    def excuse_unread(self) -> None:
        """After the check: such a sentence is unknown rather than false."""
        for span in self.unread:
            if span.verdict == "unsupported":
                span.verdict = "unchecked"
                span.nearest = []


async def read_cited(run: Run, post: Post, markdown: str, path: Path | None = None) -> Cited:
    """Adds what the draft cites to the run's sources, and puts their ids in each sentence's keys.

    `post` was parsed from `markdown`. Relative links are read only if the draft's `path` is given.
    """
    citing = Citing(markdown)
    links = [address for address in citing.lines if address.is_link]
    if len(links) > MOST_LINKS:
        raise BadInput(f"The draft has {len(links)} links, and the limit is {MOST_LINKS}. Check it in parts.")
    draft = path.resolve() if path else None
    found = await together(_read(run, address, draft) for address in citing.lines)
    pages = {address: page for address, page in zip(citing.lines, found, strict=True) if page}
    for page in pages.values():
        run.add_sources(*page.found)

    cited = Cited()
    lines: dict[Address, list[int]] = {address: [] for address in pages}
    for span, line in zip(post.sentences, post.sentence_lines(), strict=True):
        own = {address: pages[address] for address in citing.of(span) if address in pages}
        source_ids = [page.source.id for page in own.values() if page.source]
        span.keys = list(dict.fromkeys(source_ids + citing.numbered_marks(span)))
        if own and not source_ids:
            cited.unread.append(span)
        for address in own:
            lines[address].append(line)
    for address, page in pages.items():
        if page.dead:
            for line in dict.fromkeys(lines[address] or [citing.lines[address]]):
                cited.dead_links.append(DeadLink(line, page.url, page.skipped[0].reason))
    cited.dead_links.sort()
    return cited


async def _read(run: Run, address: Address, draft: Path | None) -> Page | None:
    if is_url(address.target):
        return _already_read(run, address.target) or await run.reader.page(address.target)
    file = file_meant(address, draft) if draft else None
    if not (draft and file):
        return None
    return _already_read(run, str(file)) or read_nearby(address, file, draft)


def _already_read(run: Run, location: str) -> Page | None:
    sources: list[Source] = run.state.sources or []
    for source in sources:
        if source.is_at(location):
            return Page(url=location, source=source)
    return None
