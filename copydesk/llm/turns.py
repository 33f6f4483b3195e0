"""Between AgentScope's messages and a call's turns."""

from collections.abc import Iterator
from typing import Any

from agentscope.message import HintBlock, Msg, TextBlock, ThinkingBlock, ToolCallBlock, ToolResultBlock

from copydesk.llm.call import Call
from copydesk.store.journal import Answer

Turn = dict[str, Any]


def turns_of(messages: list[Msg]) -> list[Turn]:
    """Plain strings and alternating turns are what every server accepts."""
    turns: list[Turn] = []
    for message in messages:
        for turn in _split(message):
            if turns and _can_join(turns[-1], turn):
                turns[-1] |= turn | {"content": f"{turns[-1]['content']}\n\n{turn['content']}"}
            else:
                turns.append(turn)
    return turns


def blocks_of(answer: Answer, call: Call) -> list[Any]:
    """The answer as the content of an AgentScope response."""
    blocks: list[Any] = []
    if answer.thoughts:
        blocks.append(ThinkingBlock.model_validate({"thinking": "", "thoughts": answer.thoughts}))
    if answer.text or not answer.tool_calls:
        blocks.append(TextBlock(text=answer.text or " "))

    # Some servers give no id, or the same one twice, and AgentScope would take that call for done.
    taken = {"", *(turn.get("tool_call_id") for turn in call.messages)}
    for number, tool_call in enumerate(answer.tool_calls):
        name = f"call_{answer.key}_{number}" if tool_call.id in taken else tool_call.id
        taken.add(name)
        blocks.append(ToolCallBlock(id=name, name=tool_call.name, input=tool_call.arguments or "{}"))
    return blocks


def _can_join(earlier: Turn, later: Turn) -> bool:
    return earlier["role"] == later["role"] != "tool" and "tool_calls" not in earlier


def _split(message: Msg) -> Iterator[Turn]:
    """One reply of an agent holds all its rounds of tool calls and their results."""
    own: list[Any] = []
    for block in message.content:
        if not isinstance(block, ToolResultBlock | HintBlock):
            own.append(block)
            continue
        if own:
            yield _turn(str(message.role), own)
            own = []
        if isinstance(block, ToolResultBlock):
            yield {"role": "tool", "tool_call_id": block.id, "content": _text_in(block.output)}
        else:
            yield {"role": "user", "content": _text_in(block.hint)}
    if own or not message.content:
        yield _turn(str(message.role), own)


def _turn(role: str, blocks: list[Any]) -> Turn:
    turn: Turn = {"role": role, "content": _text_in(blocks)}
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
