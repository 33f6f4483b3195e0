"""Anthropic's Messages API. Its OpenAI-compatible layer has neither a prompt cache nor schemas."""

import json
from collections.abc import AsyncGenerator

import json_repair

from copydesk.llm.call import Json
from copydesk.llm.providers.errors import ErrorReply, sdk_errors
from copydesk.llm.providers.request import TOOL_CALL, Request, closed_schema, in_received_order
from copydesk.store.journal import ToolCall

FINISHES = {
    None: "",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
    "schema_enforcement_failed": "malformed",
}
CHOICES = {"none": {"type": "none"}, "required": {"type": "any"}}
UNSUPPORTED_KEYWORDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
)


class AnthropicMessages(Request):
    _open_block = ""  # the type of the block that is arriving

    def body(self) -> Json:
        """There is no temperature, because the API has dropped it."""
        call = self.call
        body: Json = {"model": self.endpoint.model, "max_tokens": self.output_limit, "messages": self._messages()}
        if call.opening or call.system_prompt:
            body["system"] = self._system()
        if call.tools:
            body["tools"] = [_tool(tool["function"]) for tool in call.tools]
        if call.tools and self.tool_choice:
            body["tool_choice"] = CHOICES.get(self.tool_choice, {"type": "tool", "name": self.tool_choice})
        if self.effort:
            body["output_config"] = {"effort": self.effort}
        if call.response_schema and not self.quirks & {"no_strict", "no_json_schema"}:
            schema = closed_schema(call.response_schema, without=UNSUPPORTED_KEYWORDS)
            body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
        return body

    def _system(self) -> list[Json]:
        blocks = _text_blocks(self.call.opening)
        if blocks and self.marks_cache:
            lifetime = {"ttl": "1h"} if self.endpoint.caches_for_an_hour else {}
            blocks[0]["cache_control"] = {"type": "ephemeral", **lifetime}
        return blocks + _text_blocks(self.call.system_prompt)

    def _messages(self) -> list[Json]:
        """The results of tools are the user's, and those of one round share a message."""
        messages: list[Json] = []
        for turn in self.call.turns:
            role = "assistant" if turn["role"] == "assistant" else "user"
            blocks = _blocks(turn)
            if messages and messages[-1]["role"] == role:
                messages[-1]["content"] += blocks
            elif blocks:
                messages.append({"role": role, "content": blocks})
        for image in reversed(self.call.images):
            source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
            messages[0]["content"].insert(0, {"type": "image", "source": source})

        # In a loop, the last mark stores this round, and the one before finds the previous round however far back
        # it ended. Forbidding tools ends the loop, and empties Anthropic's cache of messages anyway.
        if self.marks_cache and self.call.tools and self.tool_choice != "none" and not self.call.is_warm_up:
            for message in [message for message in messages if message["role"] == "user"][-2:]:
                message["content"][-1]["cache_control"] = {"type": "ephemeral"}
        return messages

    @property
    def is_writing(self) -> bool:
        return self._open_block == "text"

    async def send(self) -> AsyncGenerator[None, None]:
        arguments = self.arguments()
        with sdk_errors("anthropic", self.endpoint):
            async with self.connection.anthropic.messages.stream(**arguments) as stream:
                if "json" in stream.response.headers.get("content-type", ""):  # a proxy that does not stream
                    self._read(json.loads(await stream.response.aread()))
                    yield
                    return
                async for event in stream:
                    if event.type == "content_block_start":
                        self._open_block = event.content_block.type
                    elif event.type == "text":
                        self.answer.text += event.text
                    yield
                self._read(stream.current_message_snapshot.to_dict(warnings=False))

    def _read(self, message: Json) -> None:
        ErrorReply.check(message)
        answer, parts = self.answer, []
        answer.text = ""
        for block in message["content"]:
            if block["type"] == "text":
                answer.text += block["text"]
                parts += _text_blocks(block["text"])
            elif block["type"] == "tool_use":
                arguments = json.dumps(block["input"], ensure_ascii=False)
                answer.tool_calls.append(ToolCall(id=block["id"], name=block["name"], arguments=arguments))
                parts.append(TOOL_CALL)
            elif block["type"] in ("thinking", "redacted_thinking"):
                parts.append(block)
        if self.call.tools:
            answer.thoughts["blocks"] = parts
        answer.finish = FINISHES.get(message.get("stop_reason"), "stop")
        if answer.finish == "content_filter":
            details = message.get("stop_details") or {}
            answer.refusal = details.get("explanation") or details.get("category") or ""

        usage = message.get("usage") or {}
        answer.cached_input_tokens = usage.get("cache_read_input_tokens") or 0
        answer.cache_write_tokens = usage.get("cache_creation_input_tokens") or 0
        answer.hour_cache_tokens = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
        answer.input_tokens = (usage.get("input_tokens") or 0) + answer.cached_input_tokens + answer.cache_write_tokens
        answer.output_tokens = usage.get("output_tokens") or 0


def _text_blocks(text: str) -> list[Json]:
    """The API refuses a blank block."""
    return [{"type": "text", "text": text}] if text.strip() else []


def _tool(function: Json) -> Json:
    schema = function.get("parameters", {"type": "object"})
    return {"name": function["name"], "description": function.get("description", ""), "input_schema": schema}


def _blocks(turn: Json) -> list[Json]:
    if turn["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": turn["tool_call_id"], "content": turn["content"]}]
    parts = turn.get("thoughts", {}).get("blocks", [])
    if "".join(part.get("text", "") for part in parts).strip() != turn["content"].strip():  # it has been changed
        parts = [part for part in parts if "text" not in part] + _text_blocks(turn["content"])
    tool_uses = []
    for tool_call in turn.get("tool_calls", []):
        function = tool_call["function"]
        arguments = json_repair.loads(function["arguments"]) or {}
        tool_uses.append({"type": "tool_use", "id": tool_call["id"], "name": function["name"], "input": arguments})
    return in_received_order(parts, tool_uses)
