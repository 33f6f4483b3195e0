"""`copydesk check`: the FactChecker and the Reviewer, on drafts that anyone wrote.

Each draft has a folder under runs/checks/ for its verdicts. The sources' texts are stored once, beside those folders.
"""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from copydesk.checking.report import CheckedDraft, Report
from copydesk.citations.rendering import FLAG, NO_SOURCES
from copydesk.configs.prompting import PROMPTS
from copydesk.configs.settings import Settings
from copydesk.domain.concurrency import together
from copydesk.domain.errata import without_vouched
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Emit, Event
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.post import Post, Span, open_block
from copydesk.domain.text import digest, language_of, one_line, slugify
from copydesk.drafts.parsing import parse_post
from copydesk.drafts.sentences import reads_as_claim
from copydesk.exports.metadata import fields_of
from copydesk.pipelines.cited_sources import LinkReader, tie_to_sources
from copydesk.pipelines.run import Run
from copydesk.pipelines.verdicts import check_examples, check_sentences, find_errata, has_reviewer
from copydesk.sources.draft_links import Address, DraftLinks
from copydesk.sources.files import read_text
from copydesk.sources.library import Library, SearchableSource
from copydesk.sources.reader import Found, Reader
from copydesk.sources.web.pages import Page
from copydesk.state.state import State
from copydesk.store.folder import Folder, write_atomically

LONGEST_DRAFT = 500_000  # characters
DRAFTS_AT_ONCE = 8
SHOWN_TO_READERS = ("title", "subtitle", "description", "summary", "excerpt")  # fields of front matter
RESULT_FILE = "checked.json"

OpenRun = Callable[[Folder], AbstractAsyncContextManager[Run]]


async def check_drafts(
    files: list[Path],
    locations: list[str],
    settings: Settings,
    open_run: OpenRun,
    emit: Emit,
    reuse: bool,
    reads_links: bool,
) -> list[Report | Skipped]:
    """A report on each draft, or why it could not be checked. With `reuse`, an unchanged draft keeps its result."""
    turns = asyncio.Semaphore(DRAFTS_AT_ONCE)

    async def check_in_turn(file: Path) -> Report | Skipped:
        async with turns:
            try:
                return await checker.check(file, reads_links)
            except BadInput as error:
                return Skipped(location=str(file), reason=str(error))

    with TemporaryDirectory() as fetched:  # since the next check must see the pages as they are then
        reader = Reader(settings, Path(fetched))
        try:
            given = await _read_given(reader, locations, files, emit)
            checker = DraftChecker(settings, reader, locations, given, open_run, emit, reuse)
            return await together(check_in_turn(file) for file in files)
        finally:
            await reader.aclose()


async def _read_given(reader: Reader, locations: list[str], drafts: list[Path], emit: Emit) -> Found | None:
    """The sources given with -s, if any were. The drafts back neither themselves nor each other."""
    if not locations:
        return None
    read = await together(reader.given(location) for location in locations)
    sources = [source for found, _ in read for source in found]
    skipped = [item for _, unread in read for item in unread]
    for item in skipped:
        emit(Event("warning", f"Skipped {item.location}: {item.reason}"))
    if not sources:
        raise BadInput("None of the sources given with -s could be read. Fix or replace them.")
    under_check = {str(draft.resolve()) for draft in drafts}
    return _each_once([source for source in sources if source.location not in under_check]), skipped


class DraftChecker:
    """Checks drafts against the sources that they share, and the pages that each links to."""

    def __init__(
        self,
        settings: Settings,
        reader: Reader,
        locations: list[str],
        given: Found | None,
        open_run: OpenRun,
        emit: Emit,
        reuse: bool,
    ) -> None:
        self.settings = settings
        self.reader = reader
        self.locations = locations  # as they were given with -s
        self.open_run = open_run
        self.emit = emit
        self.reuse = reuse and not settings.run_code  # a program may print something else today
        self.is_any_given = given is not None
        self.given, self.skipped = given or ([], [])
        self.home = settings.runs_dir / "checks"
        self._link_reader = LinkReader(reader, self.given)
        self._store_text = cache(self._write_text)
        self._shared_fingerprint = digest(_readers_of(settings), _program_digest(), self._described(self.given))
        # An index and its parts are shared for as long as something holds them.
        self._last_library: Library | None = None
        self._searchable: set[SearchableSource] = set()

    async def check(self, file: Path, reads_links: bool) -> Report:
        markdown = self._read(file)
        path = file.resolve()
        folder = Folder(self.home / f"{slugify(path.stem)}-{digest(str(path))[:8]}")
        if self.settings.fresh and folder.path.exists():
            folder.remove()

        its_run = _run_of(path)
        stored = self._stored_sources(its_run)
        links = DraftLinks(markdown)
        link_reader = LinkReader(self.reader, self.given + stored) if stored else self._link_reader
        pages = await link_reader.pages_of(links, path) if reads_links else {}
        state = self._state_for(path, markdown, stored, list(pages.values()))
        state.run_dir = str(folder.path)

        own_sources = (state.sources or [])[len(self.given) :]
        leads_to = [(page.source and page.source.id, page.dead, page.skipped) for page in pages.values()]
        fingerprint = digest(self._shared_fingerprint, markdown, self._described(own_sources), list(pages), leads_to)
        draft = _stored_result(folder, fingerprint) if self.reuse and not its_run else None
        if draft is None:
            draft = await self._check_anew(markdown, links, pages, state, folder, its_run)
            draft.fingerprint = fingerprint if self.reuse else ""
            write_atomically(folder.path / RESULT_FILE, draft.model_dump_json())

        state.draft, state.errata = draft.post, draft.errata
        text_files = {source.id: self._store_text(source.text) for source in state.sources or []}
        return Report(file, folder.path, draft, state, text_files)

    def _read(self, file: Path) -> str:
        markdown = read_text(file, self.emit)
        if len(markdown) > LONGEST_DRAFT:
            raise BadInput(f"{file} is over {LONGEST_DRAFT} characters. Check it in parts.")
        for notice in NO_SOURCES.values():  # copydesk wrote it, and it is no claim of the draft
            markdown = markdown.replace(notice, "")
        return markdown

    def _stored_sources(self, its_run: State | None) -> list[Source]:
        """Documents that are given now take the place of the run's own, since they may be newer."""
        sources = (its_run.sources or []) if its_run else []
        return [source for source in sources if source.kind != "document" or not self.is_any_given]

    def _state_for(self, path: Path, markdown: str, stored: list[Source], pages: list[Page]) -> State:
        state = State(topic=path.name, kind="check", lang=language_of(markdown), skipped=list(self.skipped))
        state.original_file = str(path.resolve())
        state.sources = _each_once(self.given + stored + [page.source for page in pages if page.source])
        for page in pages:
            for item in page.skipped:
                if item not in state.skipped:
                    state.skipped.append(item)
                    self.emit(Event("warning", f"Skipped {item.location}: {item.reason}"))
        return state

    async def _check_anew(
        self,
        markdown: str,
        links: DraftLinks,
        pages: dict[Address, Page],
        state: State,
        folder: Folder,
        its_run: State | None,
    ) -> CheckedDraft:
        """Sentences that have not changed still keep their verdicts, which are in the folder's state.json."""
        post = parse_post(markdown, marks=FLAG, headings=True)
        unchanged = post.model_copy(deep=True)  # with no claims of the front matter, which would shift its lines
        faults = tie_to_sources(post, links, pages)
        if not (folder.path / "state.json").exists():
            folder.save_state(State(topic=state.topic, kind="check"))
        async with self.open_run(folder) as run:
            run.gateway.journal.paid = []  # the limits are for this check, not for all before it
            run.state.lang, run.state.sources = state.lang, state.sources
            run.state.given = self.locations  # so that the sandbox has them
            self._last_library = run.library
            self._searchable.update(run.library.searchable.values())
            await check_examples(run, post, by_author=True)
            sentence_lines, example_lines = post.sentence_lines(), post.example_lines()
            sentence_lines[:0] = _add_claims_of_front_matter(post)
            both: list[Awaitable[Any]] = [
                check_sentences(run, post, earlier=run.state.draft),
                find_errata(run, markdown, unchanged),
            ]
            _, errata = await together(both)
            folder.save_state(run.state.model_copy(update={"draft": post, "sources": []}))

        if its_run and its_run.draft and not self.settings.run_code:
            _recall_what_ran(its_run.draft, post)
        faults.explain_verdicts()
        return CheckedDraft(
            post=post,
            sentence_lines=sentence_lines,
            example_lines=example_lines,
            dead_links=faults.dead_links,
            errata=without_vouched(errata, unchanged),
            is_reviewed=has_reviewer(self.settings),
        )

    def _described(self, sources: list[Source]) -> list[tuple[str, str]]:
        return [(source.model_dump_json(), self._store_text(source.text)) for source in sources]

    def _write_text(self, text: str) -> str:
        """The file is named after the exact text. A source's id outlives a change of white space, but offsets don't."""
        name = f"sources/{digest(text)}.txt"
        path = self.home / name
        if not path.exists() or path.read_bytes() != text.encode():
            write_atomically(path, text, flush=False)  # the next check would mend a damaged copy
        return name


def _each_once(sources: list[Source]) -> list[Source]:
    """The same document may be both given and linked. Then the first one stands, with any address that it lacked."""
    known: dict[str, Source] = {}
    for source in sources:
        first = known.setdefault(source.id, source)
        if source.url and not first.url:
            known[source.id] = first.model_copy(update={"url": source.url})
    return list(known.values())


def _stored_result(folder: Folder, fingerprint: str) -> CheckedDraft | None:
    try:
        draft = CheckedDraft.model_validate_json((folder.path / RESULT_FILE).read_bytes())
    except (OSError, ValueError):  # it is made again from the stored verdicts
        return None
    may_be_checked_now = any(  # if the extra for diagrams has been installed since
        span.example and span.example.is_diagram and span.example.status == "unchecked" for span in draft.post.spans
    )
    return draft if draft.fingerprint == fingerprint and not may_be_checked_now else None


def _readers_of(settings: Settings) -> list[object]:
    """The models and the prompts that a result depends on."""
    readers: list[object] = [file.read_bytes() for file in sorted(PROMPTS.rglob("*.md"))]
    for role in ("fact_checker", "reviewer"):
        endpoint = settings.endpoint(role)
        readers += [endpoint.model, endpoint.small, settings.roles[role].prompt]
    return readers


def _program_digest() -> str:
    """Another release of copydesk may find other sentences and other faults in the same draft."""
    files = sorted(Path(inspect.getfile(Report)).parents[1].rglob("*.py"))
    return digest([file.read_text(encoding="utf-8") for file in files])


def _add_claims_of_front_matter(post: Post) -> list[int]:
    """Puts a title or description that makes a claim before the post's opening, and returns the line of each."""
    fields = {str(name).lower(): value for name, value in (fields_of(post.front_matter) or {}).items()}
    claims = []
    for name in SHOWN_TO_READERS:
        value = fields.get(name)
        if isinstance(value, str) and reads_as_claim(value):
            key = re.search(rf"""^["']?{name}["']? *[:=]""", post.front_matter, re.I | re.M)
            above = post.layout.top + post.front_matter[: key.start() if key else 0]
            claims.append((above.count("\n") + 1, one_line(value)))
    if not claims:
        return []
    claims.sort()
    spans = post.sections[0].spans
    spans[:0] = [Span(text=text) for _, text in claims]
    for at in range(len(claims) + 1):
        open_block(spans, at)
    return [line for line, _ in claims]


def _run_of(draft: Path) -> State | None:
    """A run's final.md names its sources by title alone, but their text lies beside it."""
    if draft.name not in ("final.md", "writer.md") or not draft.with_name("state.json").is_file():
        return None
    return Folder(draft.parent).load()


def _recall_what_ran(stored: Post, post: Post) -> None:
    """The run's results hold up to the first example that has changed, since later ones may build on it."""
    results = [span.example for span in stored.spans if span.example]
    spans = [span for span in post.spans if span.example]
    for span, result in zip(spans, results, strict=False):
        assert span.example
        if (span.example.code, span.example.shown) != (result.code, result.shown):
            return
        if result.runtime and span.verdict != "vouched":
            span.example, span.reason = result, result.reason
