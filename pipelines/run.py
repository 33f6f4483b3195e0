"""One run in progress: its state, its folder, and what its stages share."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

from agentscope.message import Msg, UserMsg
from loguru import logger

from copydesk.agents.host import messages_of
from copydesk.agents.role import Role
from copydesk.agents.team import Team
from copydesk.agents.user import UserAgent
from copydesk.code.history import has_history, history
from copydesk.code.sandbox import Sandbox
from copydesk.code.workbench import Workbench
from copydesk.domain.encoding import warn_of_encoding
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Author, Emit, Event, ask_author
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.off_record import WITHHELD
from copydesk.llm.gateway import Gateway
from copydesk.llm.local.weights import cache_dir
from copydesk.llm.pool import ModelPool
from copydesk.pipelines.author_as_source import update_sources
from copydesk.pipelines.changes import STAGE_OF
from copydesk.pipelines.cut_off_record import cut_off_record
from copydesk.pipelines.outline_sync import import_edited_file
from copydesk.pipelines.supervisor import decide_next_agent, examples_digest, open_gate, status_of
from copydesk.sources.library import Library, library_of
from copydesk.sources.reader import Reader
from copydesk.state.state import State
from copydesk.store import house_style
from copydesk.store.folder import EDITABLE, Folder
from copydesk.store.journal import Journal
from copydesk.tools.context import ToolContext

R = TypeVar("R", bound=Role)
# These hear only the feedback that is meant for them.
IMPARTIAL = {"bibliographer", "fact_checker", "picture_reader", "reviewer", "translator", "stylist", "router", "host"}
SHAPE_THE_POST = {"outliner", "writer", "summarizer", "editor", "critic", "updater"}
WITHHELD_NOTICE = (
    f"{WITHHELD} stands for what the author keeps off the record. Write around it, and never guess or hint at it. "
    "A picture or a link that could give it away is a risk that the author must hear of."
)


class Run:
    def __init__(
        self,
        state: State,
        folder: Folder,
        models: ModelPool,
        emit: Emit,
        author: Author | None,
        team: Team | None = None,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.state = state
        self.folder = folder
        self.author = author
        self.team = team or Team()
        self.sandbox = sandbox  # with --run-code. The stages share it, and so ask each runtime its version once
        self.settings = models.settings
        self.gateway = Gateway(models, Journal(folder.path, state.trace_id), self.emit)
        self.gateway.off_record = lambda: self.state.conversation.off_record
        self.reader = Reader(self.settings, folder.path, author)
        self._emit = emit
        self._library = Library([])
        self._agents: dict[tuple, Any] = {}
        self._head_starts: list[asyncio.Task] = []
        self._workbenches: dict[tuple[str, ...], Workbench] = {}  # by the paths and URLs that each has
        self._opening_workbench = asyncio.Lock()
        self._asking = asyncio.Lock()

    @property
    def has_host(self) -> bool:
        """A small model cannot hold a conversation."""
        return "host" in self.team.roles or not self.settings.endpoint("host").small

    @cached_property
    def user(self) -> UserAgent:
        """The author as an agent, one for all the gates, with the conversation so far in its memory."""

        async def ask(prompt: str) -> str | None:
            return await self.author.ask(prompt) if self.author else None

        user = UserAgent("author", ask)
        user.state.context = [messages_of(turn)[0] for turn in self.state.conversation.turns]
        return user

    @property
    def library(self) -> Library:
        sources = self.state.sources or []
        if list(self._library.sources) != [source.id for source in sources]:
            self._library = library_of(sources)
        return self._library

    async def workbench(self) -> Workbench | None:
        """Where code runs, if it may. It is opened on first use, and again when the author has given more sources."""
        if not self.sandbox:
            return None
        given = tuple(dict.fromkeys(self.state.given + self.state.agenda.unread))
        async with self._opening_workbench:
            if given not in self._workbenches:
                added = [name for earlier in self._workbenches.values() for name in earlier.added]
                packages = self.settings.packages + added
                self._workbenches[given] = await Workbench.open(
                    self.sandbox, [*given], packages, cache_dir(), self.emit
                )
        return self._workbenches[given]

    def emit(self, event: Event) -> None:
        if event.kind not in ("progress", "show", "diff", "stream", "speaking"):
            # Below loguru's default level, so that a host program's own sinks stay quiet.
            logger.trace("{}: {}", event.kind, event.text)
        self._emit(event)

    async def hire(self, role: type[R]) -> R:
        """An agent with the author's feedback in its memory."""
        take = self.state.agenda.takes.get(STAGE_OF.get(role.role, role.role), 0)
        key = role, self.state.brief.model_dump_json(), take
        if key not in self._agents:  # an Agent is slow to build, and quick to copy
            self._agents[key] = self.team.hire(role, self.gateway, self.state.brief, take)
        agent = self._agents[key].afresh()
        agent.ask_author = self._ask_in_turn
        if agent.reads_dossier:
            agent.tool_context = await self._tool_context()
        for instruction in self._standing_instructions(role.role):
            await agent.observe(UserMsg(name="author", content=instruction))
        for message in map(Msg.model_validate, self.state.feedback):
            sections = message.metadata["sections"]
            if role.role in IMPARTIAL and message.metadata["stage"] != role.role:
                continue
            about = f" about section {', '.join(map(str, sections))}" if sections else ""
            said = f"The author asked{about}: {message.get_text_content()}"
            await agent.observe(UserMsg(name="author", content=said, metadata=message.metadata))
        return agent

    def _standing_instructions(self, role: str) -> list[str]:
        if role not in SHAPE_THE_POST:
            return []
        conversation, style = self.state.conversation, house_style.read(self.folder.path.parent)
        instructions = [f"The author's house style, for every post:\n{style}"] if style else []
        instructions += [f"The author's standing preference: {words}" for words in conversation.preferences]
        if conversation.off_record.words:
            instructions.append(WITHHELD_NOTICE)
        if role == "editor" and conversation.statements:  # it reads no dossier
            said = " ".join(statement.words for statement in conversation.statements)
            instructions.append(f"Where the post has the author's own phrases, keep them. They said: {said}")
        return instructions

    async def _ask_in_turn(self, question: str) -> str | None:
        """Roles work at once, and the author answers one question at a time."""
        async with self._asking:
            return await ask_author(self.author, question)

    async def _tool_context(self) -> ToolContext:
        given = self.state.given
        return ToolContext(
            run_folder=self.folder.path,
            workbench=await self.workbench(),
            history=partial(history, given, cache_dir()) if has_history(given) else None,
            emit=self.emit,
            ask_author=self._ask_in_turn,
            assets=lambda: self.state.assets,
            add_asset=self.state.add_asset,
            add_source=lambda source: self.add_sources([source], []),
            add_package=self._add_package,
        )

    async def _add_package(self, name: str) -> None:
        """The run keeps it among its flags, so that the post's examples have it after a resume too."""
        workbench = await self.workbench()
        if workbench and name not in workbench.added:
            await workbench.add_package(name)
        packages = self.state.options.get("packages", self.settings.packages)
        self.state.options["packages"] = list(dict.fromkeys([*packages, name]))

    def sort_runs(self) -> None:
        """After roles have run commands at once, puts their runs in an order that does not depend on their speed."""
        runs = [source for source in self.state.sources or [] if source.kind == "run"]
        self.state.sources = self.state.documents + sorted(runs, key=lambda run: run.location)

    def start_ahead(self, work: Coroutine[Any, Any, None]) -> None:
        """Makes a later stage's calls now. That stage finds them in the journal, or meets their error itself."""
        self._head_starts.append(asyncio.create_task(work))

    async def aclose(self, wait: bool = True) -> None:
        if not wait:
            for task in self._head_starts:
                task.cancel()
        await asyncio.gather(*self._head_starts, return_exceptions=True)
        await self.reader.aclose()

    def add_sources(self, found: list[Source], skipped: list[Skipped]) -> int:
        """Adds sources to the state, and warns of those that were skipped. Returns how many are new."""
        known = {source.id: source for source in self.state.sources or []}
        before = len(known)
        for source in found:
            if source.id not in known:
                warn_of_encoding(source.location, source.encoding, self.emit)
            first = known.setdefault(source.id, source)
            first.url = first.url or source.url
        for item in skipped:
            if item not in self.state.skipped:
                self.state.skipped.append(item)
                self.emit(Event("warning", f"Skipped {item.location}: {item.reason}"))
        self.state.sources = list(known.values())
        return len(known) - before

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """Wraps a change that the author makes, so that `/undo` can take it back. A refused one leaves no trace."""
        before = self.state.model_copy(deep=True)
        try:
            yield
        except BadInput:
            self.state.become(before)
            raise
        if self.state.conversation.unanswered == before.conversation.unanswered:  # a line that waits is no change yet
            self.folder.snapshot(before)

    def import_edits(self) -> bool:
        """Imports all of the author's edits or, if one cannot be imported, none. Returns whether there were any."""
        edits = {name: self.folder.edited(self.state, name) for name in EDITABLE}
        if not any(edits.values()):
            return False
        edited = self.state.model_copy(deep=True)
        for name, text in reversed(edits.items()):  # the outline last, since a changed draft reshapes it
            if text:
                import_edited_file(edited, name, text)
                edited.written[name] = [text]
        self.folder.snapshot(self.state)
        self.state.become(edited)
        for name in filter(edits.get, EDITABLE):
            self.emit(Event("note", f"Imported your edits to {name}. Your file is kept as {self.folder.keep(name)}."))
        return True

    def save(self) -> None:
        """Saves the run. Edits made meanwhile are imported first, so that none is overwritten."""
        state = self.state
        note_trusted_examples(state)  # an undo may have restored a state that has none noted
        self.import_edits()
        update_sources(state)
        for sentence in cut_off_record(state):
            self.emit(Event("warning", f"Cut, since it tells what is off the record: {sentence}"))
        for name in self.folder.changed_views(state):
            kept = self.folder.keep(name)
            self.emit(Event("warning", f"{name} is written afresh, and edits to it are not read. Yours is in {kept}."))
        state.status = status_of(state)
        self.folder.save(state, is_final=decide_next_agent(state) is None or open_gate(state) == "post")


def note_trusted_examples(state: State) -> None:
    """Takes the digest of examples whose statuses are trusted without one, so that a later change to them is seen."""
    if state.examined is None and state.draft:
        state.examined = examples_digest(state, state.draft)
