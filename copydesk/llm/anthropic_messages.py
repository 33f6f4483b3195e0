"""Anthropic's Messages API. Its OpenAI-compatible layer has neither a prompt cache nor schemas."""

import json

import json_repair

from copydesk.llm.call import Call
from copydesk.llm.dialect import Dialect, Json
from copydesk.llm.habits import Habits
from copydesk.llm.schemas import ANTHROPIC_LACKS, closed
from copydesk.store.journal import ToolCall

FINISHES = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
}
EFFORTS = {"none": "low", "minimal": "low"}  # it has nothing lower
CHOICES = {"none": {"type": "none"}, "required": {"type": "any"}}


class AnthropicMessages(Dialect):
    path = "messages"

    def __init__(self, call: Call, habits: Habits) -> None:
        super().__init__(call, habits)
        self._block: Json = {}  # the one that is arriving
        self._usage: Json = {}

    def body(self) -> Json:
        """There is no temperature: the API has dropped it."""
        call = self.call
        body: Json = {"model": self.endpoint.model, "max_tokens": self.room, "stream": True}
        body["messages"] = _messages(call.turns)
        if call.opening or call.system_prompt:
            body["system"] = self._system()
        if call.tools:
            body["tools"] = [_tool(tool["function"]) for tool in call.tools]
        if call.tools and self.tool_choice:
            body["tool_choice"] = CHOICES.get(self.tool_choice, {"type": "tool", "name": self.tool_choice})

        output: Json = {}
        if self.habits.effort:
            output["effort"] = EFFORTS.get(self.habits.effort, self.habits.effort)
        if call.response_schema and not self.quirks & {"no_strict", "no_json_schema"}:
            output["format"] = {"type": "json_schema", "schema": closed(call.response_schema, without=ANTHROPIC_LACKS)}
        if output:
            body["output_config"] = output
        return body

    def _system(self) -> list[Json]:
        blocks = _text_blocks(self.call.opening)
        if blocks and "no_cache_marks" not in self.quirks:
            blocks[0]["cache_control"] = {"type": "ephemeral"}
        return blocks + _text_blocks(self.call.system_prompt)

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._read_usage(event["message"].get("usage"))
            case "content_block_start":
                self._start(event["content_block"])
            case "content_block_delta":
                self._extend(event["delta"])
            case "message_delta":
                self._end(event["delta"].get("stop_reason"), event.get("usage"))
            case "message":
                for block in event["content"]:
                    self._start(block)
                self._end(event.get("stop_reason"), event.get("usage"))

    def _start(self, block: Json) -> None:
        self._block = block
        if block["type"] == "text":
            self.answer.text += block["text"]
        elif block["type"] == "tool_use":
            arguments = json.dumps(block["input"], ensure_ascii=False) if block.get("input") else ""
            self.answer.tool_calls.append(ToolCall(id=block["id"], name=block["name"], arguments=arguments))
        elif block["type"] in ("thinking", "redacted_thinking") and self.call.tools:
            self.answer.thoughts.setdefault("blocks", []).append(block)

    def _extend(self, delta: Json) -> None:
        match delta["type"]:
            case "text_delta":
                self.answer.text += delta["text"]
            case "input_json_delta" if self._block.get("type") == "tool_use":
                self.answer.tool_calls[-1].arguments += delta["partial_json"]
            case "thinking_delta":
                self._block["thinking"] = self._block.get("thinking", "") + delta["thinking"]
            case "signature_delta":
                self._block["signature"] = delta["signature"]

    def _end(self, stop_reason: str | None, usage: Json | None) -> None:
        if stop_reason:
            self.answer.finish = FINISHES.get(stop_reason, "stop")
        self._read_usage(usage)

    def _read_usage(self, usage: Json | None) -> None:
        """Its counts run on through the stream, and its `input_tokens` leave out those of the cache."""
        self._usage |= {name: count for name, count in (usage or {}).items() if count}
        answer = self.answer
        answer.cached_input_tokens = self._usage.get("cache_read_input_tokens", 0)
        answer.cache_write_tokens = self._usage.get("cache_creation_input_tokens", 0)
        answer.input_tokens = (
            self._usage.get("input_tokens", 0) + answer.cached_input_tokens + answer.cache_write_tokens
        )
        answer.output_tokens = self._usage.get("output_tokens", 0)


def _text_blocks(text: str) -> list[Json]:
    """A blank block is refused."""
    return [{"type": "text", "text": text}] if text.strip() else []


def _tool(function: Json) -> Json:
    schema = function.get("parameters", {"type": "object"})
    return {"name": function["name"], "description": function.get("description", ""), "input_schema": schema}


def _messages(turns: list[Json]) -> list[Json]:
    """The results of tools are the user's, and those of one round share a message."""
    messages: list[Json] = []
    for turn in turns:
        role = "assistant" if turn["role"] == "assistant" else "user"
        blocks = _blocks(turn)
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        elif blocks:
            messages.append({"role": role, "content": blocks})
    return messages


def _blocks(turn: Json) -> list[Json]:
    if turn["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": turn["tool_call_id"], "content": turn["content"]}]
    blocks = turn.get("thoughts", {}).get("blocks", []) + _text_blocks(turn["content"])
    for tool_call in turn.get("tool_calls", []):
        function = tool_call["function"]
        arguments = json_repair.loads(function["arguments"]) or {}
        blocks.append({"type": "tool_use", "id": tool_call["id"], "name": function["name"], "input": arguments})
    return blocks
