"""What all roles share: an AgentScope agent behind the door, that asks until its answer is valid."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

from agentscope.agent import Agent, InjectionConfig, ReActConfig
from agentscope.message import Msg, UserMsg
from agentscope.middleware import MiddlewareBase
from agentscope.state import AgentState
from agentscope.tool import Toolkit
from loguru import logger
from pydantic import BaseModel

from copydesk.agents.forms import bounded, parse_form, reason_for
from copydesk.configs.prompting import load_prompt, render_task
from copydesk.domain.errors import Stopped, TooLong
from copydesk.domain.state import Brief
from copydesk.domain.text import tokens_in
from copydesk.llm.chat import DoorModel
from copydesk.llm.door import Door
from copydesk.llm.wire import Call
from copydesk.store.journal import Answer

__all__ = ["Role", "bounded"]

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
TRIES = 3


class Role(Agent):
    role: ClassVar[str]  # names its settings and its prompt file
    failure: ClassVar[str] = "invalid_schema"  # names the error when no answer is valid
    prompt_folder: ClassVar[str] = ""

    def __init__(
        self,
        door: Door,
        brief: Brief,
        take: int = 0,
        toolkit: Toolkit | None = None,
        middlewares: Sequence[MiddlewareBase] = (),
    ) -> None:
        self.door = door
        self.brief = brief
        self.endpoint = door.settings.endpoint(self.role)
        self.settings = door.settings.roles[self.role]
        self.small = self.endpoint.small
        self.call = Call(self.role, [], self.settings.temperature, room=2048, take=take)
        self.system_prompt = self.settings.prompt or load_prompt(self.role, self.small)[0]
        super().__init__(
            self.role,
            self.system_prompt,
            DoorModel(door, self.call),
            toolkit,
            list(middlewares),
            injection_config=InjectionConfig(inject_runtime_state=False),  # a clock in the prompt defeats replay
            react_config=ReActConfig(interruption_raise_cancelled_error=True),
        )

    def afresh(self) -> Self:
        """The same agent with an empty memory."""
        agent = copy(self)
        agent.state = AgentState()
        return agent

    async def compress_context(self, *_: Any, **__: Any) -> None:
        """A summary would cost a call and blur the feedback. `ask` fits the prompt instead."""

    async def ask_json(self, schema: type[M], read: Callable[[M], T], size: int, **options: Any) -> T:
        def parse(answer: Answer) -> T:
            return read(parse_form(schema, answer.text))

        return await self.ask(parse, size, how={"schema": schema.model_json_schema()}, **options)

    async def ask(
        self,
        read: Callable[[Answer], T],
        size: int,
        how: dict | None = None,
        trim: str = "",
        **data: Any,
    ) -> T:
        """Renders the task from `data`, and returns what `read` makes of the answer.

        `size` is the tokens that an answer should need. `read` raises ValueError to send the answer back.
        `trim` names a list in `data` whose tail may go if the prompt does not fit.
        """
        room = size if self.small else min(max(1024, 3 * size), self.endpoint.context // 2)
        call = replace(self.call, room=room, **how or {})
        while True:
            task = render_task(self.role, self.small, brief=self.brief, **data)
            if not self.small:
                task = f'<task for="{self.role}">\n{task}\n</task>'
            try:
                if (needed := round(1.2 * tokens_in(self.system_prompt + task)) + room) > self.endpoint.context:
                    raise TooLong(f"The {self.role} needs about {needed} tokens, and has {self.endpoint.context}.")
                return await self._converse(task, call, read)
            except TooLong as fault:
                if len(data.get(trim, [])) < 2:
                    self.door.journal.forget([fault.key])  # a larger window may read it whole
                    raise
                data[trim] = data[trim][: len(data[trim]) * 2 // 3]

    async def _converse(self, task: str, call: Call, read: Callable[[Answer], T]) -> T:
        agent = self.afresh()  # its own conversation, so that calls can run at once and leave nothing behind
        agent.model = model = DoorModel(self.door, call)
        inputs: list[Msg] = [UserMsg(name="supervisor", content=task), *self.state.context]
        keys, reason = [], ""
        for _ in range(TRIES):
            await agent.reply(inputs)
            keys.append(model.answer.key)
            try:
                return read(model.answer)
            except ValueError as error:
                reason = reason_for(error)
            logger.trace("The {}'s answer was sent back: {}", self.role, reason)
            inputs = [
                UserMsg(name="supervisor", content=f"That cannot be used: {reason}. Give the whole answer again.")
            ]
        self.door.journal.forget(keys)
        raise Stopped(
            self.failure, f"The {self.role} gave no usable answer ({reason}). Resume, or use another --model."
        )
