"""What all roles share: an AgentScope agent behind the gateway, that asks until its answer is valid."""

import time
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

from agentscope.agent import Agent, InjectionConfig, ReActConfig
from agentscope.message import AssistantMsg, Msg, UserMsg
from agentscope.middleware import MiddlewareBase
from agentscope.permission import PermissionContext, PermissionMode
from agentscope.state import AgentState
from agentscope.tool import Toolkit
from loguru import logger
from pydantic import BaseModel

from copydesk.agents.handoff import Handoff
from copydesk.agents.json_answers import parse_form, reason_for
from copydesk.configs.prompting import load_prompt, render_task
from copydesk.domain.errors import Stopped, TooLong
from copydesk.domain.text import digest, printable, tokens_in, unescaped
from copydesk.llm.agent_model import GatewayModel
from copydesk.llm.call import Call
from copydesk.llm.gateway import Gateway
from copydesk.sources.dossier import Dossier
from copydesk.state.state import Brief
from copydesk.store.journal import Answer

OnText = Callable[[str], None]  # hears all of an answer that has come so far

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
TRIES = 3
MARGIN = 1.2  # for a tokenizer that does worse than our estimate
LEAST_DOSSIER = 300  # tokens


class Conversation:
    """With a role, whose model is the gateway."""

    def __init__(self, agent: Agent, gateway: Gateway, call: Call, on_text: OnText | None) -> None:
        self.agent = agent
        self.model = agent.model = GatewayModel(gateway, call, on_text)

    async def say(self, inputs: list[Msg]) -> Answer:
        reply = await self.agent.reply(inputs)
        text = reply.get_text_content() or ""  # middleware may have changed it
        return self.model.answer.model_copy(update={"text": text.strip()})


class GuestConversation:
    """With a user's own agent. Its model is its own affair, but its replies are journaled like any other."""

    def __init__(self, guest: Agent, gateway: Gateway, call: Call) -> None:
        self.guest = guest
        self.journal = gateway.journal
        self.call = call
        self.messages: list[Msg] = []
        if call.opening:
            self.messages.append(UserMsg(name="supervisor", content=call.opening))

    async def say(self, inputs: list[Msg]) -> Answer:
        self.messages += inputs
        texts = [message.get_text_content() or "" for message in self.messages]
        key = digest(self.guest.name, self.call.role, self.call.take, texts)
        if key in self.journal.answers:
            self.journal.trace(self.journal.answers[key], cached=True)
        else:
            self.journal.add(await self._reply(key, tokens_in("".join(texts))))
        answer = self.journal.answers[key]
        self.messages.append(AssistantMsg(name=self.guest.name, content=answer.text))
        return answer

    async def _reply(self, key: str, read: int) -> Answer:
        agent = copy(self.guest)
        agent.state = AgentState(permission_context=self.guest.state.permission_context)
        started = time.time()
        reply = await agent.reply(list(self.messages))
        text = printable(reply.get_text_content() or "")
        return Answer(
            key=key,
            role=self.call.role,
            model=self.guest.name,
            text=text,
            finish="stop",
            input_tokens=read,
            output_tokens=tokens_in(text),
            seconds=round(time.time() - started, 3),
            ended=time.time(),
        )


class Role(Agent):
    role: ClassVar[str]  # names its prompt in configs/prompts/, and its row of [roles] in defaults.toml
    failure: ClassVar[str] = "invalid_schema"  # names the error when no answer is valid
    prompt_folder: ClassVar[str] = ""

    def __init__(
        self,
        gateway: Gateway,
        brief: Brief,
        take: int = 0,
        toolkit: Toolkit | None = None,
        middlewares: Sequence[MiddlewareBase] = (),
    ) -> None:
        self.gateway = gateway
        self.brief = brief
        self.endpoint = gateway.settings.endpoint(self.role)
        self.settings = gateway.settings.roles[self.role]
        self.call = Call(self.role, [], self.settings.temperature, room=2048, take=take)
        self.system_prompt = self.settings.prompt or load_prompt(self.prompt_folder + self.role)[0]
        self.handoff = Handoff(role="author")  # what the stage before passed on
        self.guest: Agent | None = None  # a user's own agent, which answers in its place
        super().__init__(
            self.role,
            self.system_prompt,
            GatewayModel(gateway, self.call),
            toolkit,
            list(middlewares),
            AgentState(permission_context=PermissionContext(mode=PermissionMode.DONT_ASK)),  # nobody is there to ask
            injection_config=InjectionConfig(inject_runtime_state=False),  # a clock in the prompt defeats replay
            react_config=ReActConfig(interruption_raise_cancelled_error=True),
        )

    def afresh(self) -> Self:
        """The same agent with an empty memory."""
        agent = copy(self)
        agent.state = AgentState(permission_context=self.state.permission_context)
        return agent

    @property
    def feedback(self) -> list[str]:
        """What the author has said, as it stands in the agent's memory."""
        return [message.get_text_content() or "" for message in self.state.context]

    async def compress_context(self, *_: Any, **__: Any) -> None:
        """A summary would cost a call and blur the feedback. `ask` fits the prompt instead."""

    async def ask_json(self, schema: type[M], read: Callable[[M], T], size: int, **options: Any) -> T:
        def parse(answer: Answer) -> T:
            return read(parse_form(schema, unescaped(answer.text)))

        return await self.ask(parse, size, how={"schema": schema.model_json_schema()}, **options)

    async def ask(
        self,
        read: Callable[[Answer], T],
        size: int,
        how: dict | None = None,
        trim: str = "",
        task: str = "",
        dossier: Dossier | None = None,
        on_text: OnText | None = None,
        **data: Any,
    ) -> T:
        """Renders the role's task, or the file `task`, from `data`, and returns what `read` makes of the answer.

        `size` is the tokens that an answer should need, and `how` sets fields of the `Call`.
        `read` raises ValueError to send the answer back.
        If the prompt does not fit, `dossier` is cut down, and then the tail of the list `data[trim]`.
        """
        most_dossier = self.gateway.settings.reading_limit
        while True:
            window = await self.gateway.window(self.role)
            call = replace(self.call, room=self.room_for(size, window), **(how or {}))
            text = self.task_text(task or self.role, data)
            spoken = tokens_in(" ".join([self.system_prompt, text, *self.feedback]))
            free = int((window - call.room) / MARGIN) - spoken
            needed = min(LEAST_DOSSIER, dossier.tokens) if dossier else 0
            shown = dossier.within(min(free, most_dossier)) if dossier else None
            try:
                if free < needed:
                    raise TooLong(f"The {self.role} needs about {window - free:,} tokens, and has {window:,}.")
                return await self._converse(text, replace(call, opening=shown.text if shown else ""), read, on_text)
            except TooLong as fault:
                if shown and shown.tokens > 2 * LEAST_DOSSIER and free > 0:
                    most_dossier = shown.tokens * 2 // 3
                elif len(data.get(trim, [])) > 1:
                    data[trim] = data[trim][: len(data[trim]) * 2 // 3]
                else:
                    self.gateway.journal.forget([fault.key])  # a larger window may read it whole
                    raise

    def room_for(self, size: int, window: int) -> int:
        """Three times what the answer should need, as far as the window can spare it."""
        generous = max(1024, 3 * size)
        affordable = min(max(size, window // 4), window // 2)
        return min(generous, affordable)

    def task_text(self, name: str, data: dict[str, Any]) -> str:
        """The tag sets the task apart from the sources and the feedback around it."""
        return f'<task for="{self.role}">\n{render_task(name, brief=self.brief, handoff=self.handoff, **data)}\n</task>'

    async def _converse(self, task: str, call: Call, read: Callable[[Answer], T], on_text: OnText | None) -> T:
        conversation: Conversation | GuestConversation = Conversation(self.afresh(), self.gateway, call, on_text)
        if self.guest:
            conversation = GuestConversation(self.guest, self.gateway, call)
        inputs = [UserMsg(name="supervisor", content=task), *self.state.context]
        keys, reason = [], ""
        for _ in range(TRIES):
            answer = await conversation.say(inputs)
            keys.append(answer.key)
            try:
                return read(answer)
            except ValueError as error:
                reason = reason_for(error)
            logger.trace("The {}'s answer was sent back: {}", self.role, reason)
            complaint = f"That cannot be used: {reason}. Give the whole answer again."
            inputs = [UserMsg(name="supervisor", content=complaint)]
        self.gateway.journal.forget(keys)
        fix = "Resume, or use another --model."
        raise Stopped(self.failure, f"The {self.role} gave no usable answer ({reason}). {fix}")
