"""What is still to do in a run. Commands and stages change it through its methods, and the Supervisor reads it."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel


class Request(BaseModel):
    """A change that the Writer is to make."""

    section: int
    change: str
    by: Literal["author", "critic", "code"] = "critic"
    blocks: list[str] = []  # the digests of the blocks that are meant; empty for the whole section


class Agenda(BaseModel):
    """The work that waits, and the limits on the current round of revision."""

    unread: list[str] = []  # paths and URLs that are still to be read
    queries: list[str] = []  # searches that the author asked for
    unrouted: list[str] = []  # feedback on the draft that has not been given to a role yet
    requests: list[Request] = []  # the author's, waiting for the Writer
    redo: list[str] = []  # stages to run although they have a result
    takes: dict[str, int] = {}  # how often each stage was rerun; a new take is not answered from the journal
    scope: list[int] = []  # the sections that this round may touch; empty for all
    settled: list[str] = []  # the digests of the blocks in those sections that must stay as they are
    steered: bool = False  # the author has changed the draft, so its length is theirs

    @property
    def has_feedback_waiting(self) -> bool:
        return bool(self.unrouted or self.requests)

    def read(self, location: str) -> None:
        self.unread.append(location)

    def search(self, query: str) -> None:
        self.queries.append(query)

    def sources_are_read(self) -> None:
        self.unread = []
        self.queries = []

    def follow_blocks(self, renamed: dict[str, str]) -> None:
        """Keeps each request on its blocks after their words have changed. `renamed` has new digests by old ones."""
        for request in self.requests:
            request.blocks = [renamed.get(digest, digest) for digest in request.blocks]

    def route(self, feedback: str) -> None:
        """Queues feedback that has yet to be given to a role."""
        self.unrouted.append(feedback)

    def next_to_route(self) -> str:
        return self.unrouted.pop(0)

    def request(self, requests: Iterable[Request]) -> None:
        self.requests += requests

    def take_requests(self) -> list[Request]:
        requests, self.requests = self.requests, []
        return requests

    def run_again(self, stage: str) -> None:
        if stage not in self.redo:
            self.redo.append(stage)

    def has_run(self, stage: str) -> None:
        self.redo = [name for name in self.redo if name != stage]

    def ask_afresh(self, stage: str) -> None:
        """Makes the stage ask the model again, although the journal has its answers."""
        self.takes[stage] = self.takes.get(stage, 0) + 1

    def limit_round(self, sections: Iterable[int], settled: Iterable[str] = ()) -> None:
        self.scope = sorted(sections)
        self.settled = sorted(settled)

    def lift_limits(self) -> None:
        self.limit_round([])

    def leave_length_to_author(self) -> None:
        self.steered = True
