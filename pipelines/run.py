"""One run in progress: its state, its folder, and what its stages share."""

from typing import Any, TypeVar

from agentscope.message import Msg, UserMsg
from loguru import logger

from copydesk.agents.role import Role
from copydesk.agents.team import SMALL_TEAM
from copydesk.domain.events import Author, Emit, Event
from copydesk.domain.state import State
from copydesk.llm.door import Door, Models
from copydesk.pipelines.changes import STAGE_OF, take_up_edit
from copydesk.pipelines.supervisor import decide_next_agent, open_gate, status_of
from copydesk.sources.library import Library, library_of
from copydesk.sources.reader import Reader
from copydesk.store.folder import EDITABLE, Folder
from copydesk.store.journal import Journal

R = TypeVar("R", bound=Role)
IMPARTIAL = {"fact_checker", "translator", "stylist"}  # these hear only the feedback that is meant for them


class Run:
    def __init__(self, state: State, folder: Folder, models: Models, emit: Emit, author: Author | None) -> None:
        self.state, self.folder, self.author, self._emit = state, folder, author, emit
        self.settings = models.settings
        self.door = Door(models, Journal(folder.path, state.trace_id), self.emit)
        self.reader = Reader(self.settings, folder.path)
        self._library = Library([])
        self._agents: dict[tuple, Any] = {}

    @property
    def library(self) -> Library:
        if list(self._library.sources) != [source.id for source in self.state.sources or []]:
            self._library = library_of(self.state.sources or [])
        return self._library

    def emit(self, event: Event) -> None:
        if event.kind not in ("progress", "show", "diff"):
            # Below loguru's default level, so that a host program's own sinks stay quiet.
            logger.trace("{}: {}", event.kind, event.text)
        self._emit(event)

    async def hire(self, role: type[R], section: int | None = None) -> R:
        """An agent with the author's feedback in its memory; for a `section`, none that was meant for others."""
        if self.settings.endpoint(role.role).small:
            role = SMALL_TEAM.get(role.role, role)  # type: ignore[assignment]
        key = role, self.state.brief.model_dump_json(), self.state.takes.get(STAGE_OF.get(role.role, role.role), 0)
        if key not in self._agents:  # an Agent is slow to build, and quick to copy
            self._agents[key] = role(self.door, self.state.brief, key[2])
        agent = self._agents[key].afresh()
        for message in map(Msg.model_validate, self.state.feedback):
            if role.role in IMPARTIAL and message.metadata["stage"] != role.role:
                continue
            sections = message.metadata["sections"]
            if section is None or not sections or section in sections:
                about = f" about section {', '.join(map(str, sections))}" if sections else ""
                await agent.observe(
                    UserMsg(name="author", content=f"The author asked{about}: {message.get_text_content()}")
                )
        return agent

    def take_up_edits(self) -> bool:
        edits = {name: text for name in EDITABLE if (text := self.folder.edited(self.state, name))}
        if edits:
            self.folder.snapshot(self.state)
        for name in reversed(edits):  # the outline last, since a changed draft reshapes it
            take_up_edit(self.state, name, edits[name])
            self.state.written[name] = [edits[name]]
            self.emit(Event("note", f"Took up your edits to {name}."))
        return bool(edits)

    def save(self) -> None:
        """Edits made meanwhile are taken up first, so that none is overwritten."""
        self.take_up_edits()
        state = self.state
        state.status = status_of(state)
        self.folder.save(state, is_final=decide_next_agent(state) is None or open_gate(state) == "post")
