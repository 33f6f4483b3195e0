"""The door, in the shape of an AgentScope model."""

from dataclasses import replace
from typing import Any

from agentscope.credential import CredentialBase
from agentscope.formatter import OpenAIChatFormatter
from agentscope.message import Msg
from agentscope.model import ChatModelBase, ChatResponse, ChatUsage
from agentscope.tool import ToolChoice

from copydesk.llm.call import Call, OnText
from copydesk.llm.door import Door
from copydesk.llm.turns import blocks_of, turns_of
from copydesk.llm.windows import ASSUMED_WINDOW
from copydesk.store.journal import Answer

Tools = list[dict[str, Any]]


class DoorModel(ChatModelBase):
    def __init__(self, door: Door, call: Call, on_text: OnText | None = None) -> None:
        """`call` holds all but the messages and the tools."""
        window = door.windows.known(door.settings.endpoint(call.role)) or ASSUMED_WINDOW
        super().__init__(
            CredentialBase(), call.role, self.Parameters(), stream=False, max_retries=0, context_size=window
        )
        self.door, self.call, self.on_text, self.formatter = door, call, on_text, OpenAIChatFormatter()
        self.answer = Answer()  # the last one, with what a ChatResponse has no place for

    async def __call__(
        self, messages: list[Msg], tools: Tools | None = None, tool_choice: ToolChoice | None = None, **_: Any
    ) -> ChatResponse:
        """Skips the base class's retries, and its habit of answering a cancellation politely."""
        return await self._call_api(self.model, messages, tools, tool_choice)

    async def _call_api(
        self,
        model_name: str,
        messages: list[Msg],
        tools: Tools | None = None,
        tool_choice: ToolChoice | None = None,
        **_: Any,
    ) -> ChatResponse:
        call = replace(self.call, messages=turns_of(messages))
        if tools:
            call = _with_tools(call, tools, tool_choice)
        self.answer = answer = await self.door.ask(call, self.on_text)
        usage = ChatUsage(
            input_tokens=answer.input_tokens,
            output_tokens=answer.output_tokens,
            time=answer.seconds,
            cache_creation_input_tokens=answer.cache_write_tokens,
            cache_input_tokens=answer.cached_input_tokens,
        )
        return ChatResponse(content=blocks_of(answer, call), is_last=True, usage=usage)


def _with_tools(call: Call, tools: Tools, choice: ToolChoice | None) -> Call:
    if choice and choice.tools:
        tools = [tool for tool in tools if tool["function"]["name"] in choice.tools]
    mode = choice.mode if choice and choice.mode != "auto" else ""
    return replace(call, tools=tools, tool_choice=mode)
