"""The gateway as an AgentScope model: it turns an agent's messages into a call, and the answer into blocks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from agentscope.credential import CredentialBase
from agentscope.formatter import OpenAIChatFormatter
from agentscope.message import HintBlock, Msg, TextBlock, ThinkingBlock, ToolCallBlock, ToolResultBlock
from agentscope.model import ChatModelBase, ChatResponse, ChatUsage
from agentscope.tool import ToolChoice

from copydesk.llm.call import Call, Json, OnText
from copydesk.llm.gateway import Gateway
from copydesk.llm.windows import ASSUMED_WINDOW
from copydesk.store.journal import Answer


class GatewayModel(ChatModelBase):
    def __init__(self, gateway: Gateway, call: Call, on_text: OnText | None = None) -> None:
        """`call` holds all but the messages. If it has a `tool_choice`, that holds unless the agent makes its own."""
        window = gateway.windows.known(gateway.settings.endpoint(call.role)) or ASSUMED_WINDOW
        super().__init__(
            CredentialBase(), call.role, self.Parameters(), stream=False, max_retries=0, context_size=window
        )
        self.gateway, self.call, self.on_text, self.formatter = gateway, call, on_text, OpenAIChatFormatter()
        self.answer = Answer()  # the last one, with what a ChatResponse has no place for

    async def __call__(
        self, messages: list[Msg], tools: list[Json] | None = None, tool_choice: ToolChoice | None = None, **_: Any
    ) -> ChatResponse:
        """Replaces the base class's method, which retries, and turns a cancellation into a polite answer."""
        call = replace(self.call, messages=_turns(messages), tools=tools or self.call.tools)
        if call.tools and tool_choice:
            allowed = [tool for tool in call.tools if tool["function"]["name"] in (tool_choice.tools or [])]
            mode = "" if tool_choice.mode == "auto" else tool_choice.mode
            call = replace(call, tools=allowed or call.tools, tool_choice=mode)
        self.answer = answer = await self.gateway.ask(call, self.on_text)
        usage = ChatUsage(
            input_tokens=answer.input_tokens,
            output_tokens=answer.output_tokens,
            time=answer.seconds,
            cache_creation_input_tokens=answer.cache_write_tokens,
            cache_input_tokens=answer.cached_input_tokens,
        )
        return ChatResponse(content=_blocks(answer, call), is_last=True, usage=usage)

    async def _call_api(self, model_name: str, messages: list[Msg], *args: Any, **kwargs: Any) -> ChatResponse:
        return await self(messages, *args, **kwargs)


def _blocks(answer: Answer, call: Call) -> list[Any]:
    blocks: list[Any] = []
    if answer.thoughts:
        blocks.append(ThinkingBlock.model_validate({"thinking": "", "thoughts": answer.thoughts}))
    if answer.text or not answer.tool_calls:
        blocks.append(TextBlock(text=answer.text or " "))

    # Some servers give no id, or the same one twice, and AgentScope would take that call for done.
    taken = {"", *(turn.get("tool_call_id") for turn in call.messages)}
    for number, tool_call in enumerate(answer.tool_calls):
        call_id = f"call_{answer.key}_{number}" if tool_call.id in taken else tool_call.id
        taken.add(call_id)
        blocks.append(ToolCallBlock(id=call_id, name=tool_call.name, input=tool_call.arguments or "{}"))
    return blocks


def _turns(messages: list[Msg]) -> list[Json]:
    """Every server accepts turns that alternate and hold plain strings, so neighbours of one role are joined."""
    turns: list[Json] = []
    for message in messages:
        for turn in _split(message):
            if turns and turns[-1]["role"] == turn["role"] != "tool" and "tool_calls" not in turns[-1]:
                turns[-1] |= turn | {"content": f"{turns[-1]['content']}\n\n{turn['content']}"}
            else:
                turns.append(turn)
    return turns


def _split(message: Msg) -> Iterator[Json]:
    """One message of an agent holds all the rounds of a reply: its tool calls, their results, and any hints."""
    if not message.content:
        yield _turn(str(message.role), [])
    call_order = {block.id: n for n, block in enumerate(message.content) if isinstance(block, ToolCallBlock)}
    for is_input, group in groupby(message.content, lambda block: isinstance(block, ToolResultBlock | HintBlock)):
        blocks = list(group)
        if not is_input:
            yield _turn(str(message.role), blocks)
        # Tools that run at once finish in any order, and a replay has to build the same prompt.
        results = [block for block in blocks if isinstance(block, ToolResultBlock)]
        for result in sorted(results, key=lambda result: call_order.get(result.id, 0)):
            yield {"role": "tool", "tool_call_id": result.id, "content": _text_in(result.output)}
        for block in blocks:
            if isinstance(block, HintBlock):
                yield {"role": "user", "content": _text_in(block.hint)}


def _turn(role: str, blocks: list[Any]) -> Json:
    turn: Json = {"role": role, "content": _text_in(blocks)}
    for block in blocks:
        if isinstance(block, ToolCallBlock):
            function = {"name": block.name, "arguments": block.input}
            turn.setdefault("tool_calls", []).append({"id": block.id, "type": "function", "function": function})
        elif hasattr(block, "thoughts"):
            turn["thoughts"] = block.thoughts
    return turn


def _text_in(content: str | list[Any]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.text for block in content if isinstance(block, TextBlock))
