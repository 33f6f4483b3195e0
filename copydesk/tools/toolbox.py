"""The tools of one loop of a role, with the loop's limit, and the journal that replays their results."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Any

from agentscope.message import TextBlock, ToolCallBlock, ToolResultState
from agentscope.permission import PermissionBehavior, PermissionDecision
from agentscope.tool import FunctionTool, ToolChunk, ToolResponse

from copydesk.domain.text import counted, digest, escaped, tokens_in
from copydesk.store.journal import Journal

LONGEST_RESULT = 6000  # characters
ALLOWED = PermissionDecision(behavior=PermissionBehavior.ALLOW, message="It is one of copydesk's own tools.")
USED_UP = "No tool calls are left. Give your answer now."


class Tools:
    """A family of tools. Each is a method, whose docstring is what the model reads of it."""

    def offered(self) -> list[Callable[..., Any]]:
        raise NotImplementedError

    async def keep(self, record: dict[str, Any]) -> None:
        """Gives the run what a call brought. A call that is replayed from the journal comes here too."""


def result(text: str, **record: Any) -> ToolChunk:
    """What the model reads, and the `record` that `Tools.keep` gets."""
    return ToolChunk(content=[TextBlock(text=escaped(text))], metadata=record)


def clipped(text: str, longest: int = LONGEST_RESULT) -> str:
    """Long output keeps its start and its end, where the errors are."""
    left_out = len(text) - longest
    if left_out <= 0:
        return text
    start = longest * 2 // 3
    return f"{text[:start]}\n[… {left_out:,} characters left out …]\n{text[start + left_out :]}"


class Toolbox:
    """Allows `calls` calls of `families`, whose arguments and results may fill `room` tokens of the window.

    The tools that a user gave the role are journaled too, but they count against neither limit.
    """

    def __init__(self, families: Sequence[Tools], journal: Journal, calls: int = 0, room: int = 0) -> None:
        self.journal = journal
        self.calls_left = calls
        self.room = room
        self.tools: list[FunctionTool] = []
        self._families: dict[str, Tools] = {}  # by the name of a tool
        self._in_turn = asyncio.Lock()  # results must come in the same order when they are replayed
        for family in families:
            for method in family.offered():
                self.tools.append(FunctionTool(method, is_concurrency_safe=False, permission=ALLOWED))
                self._families[method.__name__] = family

    @property
    def is_used_up(self) -> bool:
        return self.calls_left <= 0 or self.room <= 0

    async def call(self, call: ToolCallBlock, answer_key: str, execute: Callable[[], AsyncGenerator]) -> ToolResponse:
        """The result of a call that the model made in the answer `answer_key`: the stored one, or else a new one."""
        async with self._in_turn:
            family = self._families.get(call.name)
            if family and self.is_used_up:
                return ToolResponse(id=call.id, content=[TextBlock(text=USED_UP)], state=ToolResultState.DENIED)
            response = await self._stored_or_new(digest(answer_key, call.id, call.name, call.input), execute)
            if family:
                await family.keep(response.metadata)
                self._count(call, response)
            return response

    async def _stored_or_new(self, key: str, execute: Callable[[], AsyncGenerator]) -> ToolResponse:
        if key not in self.journal.executions:
            *_, response = [chunk async for chunk in execute()]
            if response.state == ToolResultState.INTERRUPTED:  # AgentScope swallows a Ctrl-C inside a tool
                raise asyncio.CancelledError
            self.journal.add_execution(key, response.model_dump(mode="json", fallback=str))
        return ToolResponse.model_validate(self.journal.executions[key])

    def _count(self, call: ToolCallBlock, response: ToolResponse) -> None:
        self.calls_left -= 1
        self.room -= tokens_in(call.input + "".join(getattr(block, "text", "") for block in response.content))
        remark = USED_UP if self.is_used_up else f"{counted(self.calls_left, 'tool call')} left."
        response.content.append(TextBlock(text=f"({remark})"))
