"""The author, as an agent: its reply is whatever they type."""

from collections.abc import Awaitable, Callable
from typing import Any

from agentscope.agent import Agent
from agentscope.message import Msg, UserMsg
from agentscope.state import AgentState


async def read_line(prompt: str) -> str | None:
    try:
        return input(prompt)
    except EOFError:
        return None


class UserAgent(Agent):
    def __init__(self, name: str = "author", ask: Callable[[str], Awaitable[str | None]] = read_line) -> None:
        # Agent's own set-up is all about a model and tools, and a person has neither.
        self.name, self.ask, self.state = name, ask, AgentState()
        self.prompt = f"{name}> "

    async def observe(self, msgs: Msg | list[Msg] | None = None) -> None:
        self.state.context += [msgs] if isinstance(msgs, Msg) else msgs or []

    async def reply(self, inputs: Any = None, structured_schema: Any = None) -> Msg:
        """The end of input reads as `exit`."""
        await self.observe(inputs)
        line = await self.ask(self.prompt)
        await self.observe(message := UserMsg(name=self.name, content="exit" if line is None else line.strip()))
        return message
