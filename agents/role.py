"""What all roles share: an AgentScope agent behind the gateway, that asks until its answer is valid."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from agentscope.agent import Agent, InjectionConfig, ReActConfig
from agentscope.message import UserMsg
from agentscope.middleware import MiddlewareBase
from agentscope.permission import PermissionContext, PermissionMode
from agentscope.state import AgentState
from agentscope.tool import AskUser, ToolChoice, Toolkit
from loguru import logger
from pydantic import BaseModel

from copydesk.agents.conversation import Conversation, GuestConversation
from copydesk.agents.handoff import Handoff
from copydesk.agents.json_answers import parse_form, reason_for
from copydesk.configs.prompting import load_prompt, render_task
from copydesk.domain.errors import Stopped, TooLong
from copydesk.domain.events import ask_author
from copydesk.domain.text import tokens_in, unescaped
from copydesk.llm.agent_model import GatewayModel
from copydesk.llm.call import Call, OnText
from copydesk.llm.gateway import Gateway
from copydesk.sources.dossier import Dossier
from copydesk.state.state import Brief
from copydesk.store.journal import Answer
from copydesk.tools.asking import AskAuthor
from copydesk.tools.assets import AssetTools
from copydesk.tools.context import ToolContext
from copydesk.tools.reading import ReadingTools
from copydesk.tools.running import RunningTools
from copydesk.tools.toolbox import Toolbox, Tools

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
TRIES = 3
MARGIN = 1.2  # for a tokenizer that does worse than our estimate
LEAST_DOSSIER = 300  # tokens
MOST_TOOL_TOKENS = 40_000  # for the calls and results of one loop
MOST_DOSSIER_WHEN_RUNNING = 120_000  # tokens; each turn of a loop reads the dossier again
SPARE_TURNS = 3  # for a model that goes on calling tools after its last one


class Loop(NamedTuple):
    """A role's leave to use tools before it answers."""

    name: str  # as the author sees it, such as "Researcher 2". Each name has a folder of its own
    calls: int
    tools: Sequence[Tools] = ()  # besides those that every reader of the dossier has


NO_LOOP = Loop("", 0)


class ToolLoop(MiddlewareBase):
    """Sends a role's tool calls through its toolbox, and has the role answer once the toolbox is used up."""

    async def on_acting(self, agent: Any, input_kwargs: dict, next_handler: Callable) -> AsyncGenerator:
        call = input_kwargs["tool_call"]
        yield await agent.toolbox.call(call, agent.model.answer.key, lambda: next_handler(**input_kwargs))

    async def on_model_call(self, agent: Any, input_kwargs: dict, next_handler: Callable) -> Any:
        has_only_ours = len(input_kwargs["tools"] or []) == len(agent.toolbox.tools) > 0
        if has_only_ours and agent.toolbox.is_used_up:
            input_kwargs = input_kwargs | {"tool_choice": ToolChoice(mode="none")}
        return await next_handler(**input_kwargs)


class Role(Agent):
    role: ClassVar[str]  # names its prompt in configs/prompts/, and its row of [roles] in defaults.toml
    failure: ClassVar[str] = "invalid_schema"  # names the error when no answer is valid
    prompt_folder: ClassVar[str] = ""
    reads_dossier: ClassVar[bool] = False  # such roles all get the same tools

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
        self.tool_context: ToolContext | None = None  # the run lends it to the roles that read the dossier
        self.ask_author: Callable[[str], Awaitable[str | None]] = partial(ask_author, None)
        self.toolbox = Toolbox([], gateway.journal)
        super().__init__(
            self.role,
            self.system_prompt,
            GatewayModel(gateway, self.call),
            toolkit,
            [*middlewares, ToolLoop()],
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

    @property
    def can_run_code(self) -> bool:
        return bool(self.tool_context and self.tool_context.workbench and not self.guest)

    @property
    def reading_limit(self) -> int:
        """The most tokens of sources that are shown whole."""
        limit = self.gateway.settings.reading_limit
        return min(limit, MOST_DOSSIER_WHEN_RUNNING) if self.can_run_code else limit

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
        loop: Loop = NO_LOOP,
        **data: Any,
    ) -> T:
        """Renders the role's task, or the file `task`, from `data`, and returns what `read` makes of the answer.

        `size` is the tokens that an answer should need, and `how` sets fields of the `Call`.
        `read` raises ValueError to send the answer back. With a `loop`, the role may use tools before it answers.
        If the prompt does not fit, `dossier` is cut down, and then the tail of the list `data[trim]`.
        """
        most_dossier = self.reading_limit
        while True:
            window = await self.gateway.window(self.role)
            call = replace(self.call, room=self.room_for(size, window), **(how or {}))
            text = self.task_text(task or self.role, data)
            spoken = tokens_in(" ".join([self.system_prompt, text, *self.feedback]))
            free = int((window - call.room) / MARGIN) - spoken
            needed = min(LEAST_DOSSIER, dossier.tokens) if dossier else 0
            for_tools = room_for_tools(free) if loop.calls else 0
            shown = dossier.within(min(free - for_tools, most_dossier)) if dossier else None
            try:
                if free < needed:
                    raise TooLong(f"The {self.role} needs about {window - free:,} tokens, and has {window:,}.")
                tools = self._tools(dossier, shown, loop) if dossier and shown else []
                agent = self._equipped(Toolbox(tools, self.gateway.journal, loop.calls, for_tools))
                if tools and loop.calls:
                    text += "\n\n" + render_task("parts/tools", calls=loop.calls, context=self.tool_context)
                call = replace(call, opening=shown.text if shown else "")
                return await self._converse(agent, (shown.told if shown else "") + text, call, read, on_text)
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
        task = render_task(name, brief=self.brief, handoff=self.handoff, can_run_code=self.can_run_code, **data)
        return f'<task for="{self.role}">\n{task}\n</task>'

    def _tools(self, dossier: Dossier, shown: Dossier, loop: Loop) -> list[Tools]:
        """Tools are cached along with the dossier, so a role that makes no calls lists them all the same."""
        if not self.tool_context or self.guest or not (loop.calls or shown.is_whole):
            return []
        running = RunningTools(self.tool_context, dossier, loop.name)
        reading = [] if shown.is_whole else [ReadingTools(dossier, loop.name, self.tool_context.emit)]
        return [tools for tools in [*reading, running, AssetTools(running), *loop.tools] if tools.offered()]

    def _equipped(self, toolbox: Toolbox) -> Self:
        """The same agent with an empty memory, and with the toolbox beside any tools that a user gave it."""
        agent = self.afresh()
        agent.toolbox = toolbox
        agent.toolkit = copy(self.toolkit)
        basic, *groups = agent.toolkit.tool_groups = [copy(group) for group in self.toolkit.tool_groups]
        for group in agent.toolkit.tool_groups:
            group.tools = [AskAuthor(self.ask_author) if type(tool) is AskUser else tool for tool in group.tools]
        if toolbox.tools and not (basic.tools or groups):
            agent.react_config = self.react_config.model_copy(update={"max_iters": toolbox.calls_left + SPARE_TURNS})
        basic.tools = [*toolbox.tools, *basic.tools]
        return agent

    async def warm_cache(self, dossier: Dossier) -> None:
        """Calls that start together share no cache, so one short call fills it first."""
        agent = self._equipped(Toolbox(self._tools(dossier, dossier, NO_LOOP), self.gateway.journal))
        await self.gateway.warm(self.role, dossier.text, await agent.toolkit.get_tool_schemas())

    async def _converse(
        self, agent: Self, task: str, call: Call, read: Callable[[Answer], T], on_text: OnText | None
    ) -> T:
        conversation: Conversation | GuestConversation = Conversation(agent, self.gateway, call, on_text)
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


def room_for_tools(free: int) -> int:
    """How many of a prompt's `free` tokens are kept for the calls and results of a loop."""
    return min(free // 4, MOST_TOOL_TOKENS)
