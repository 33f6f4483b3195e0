"""OpenAI's Responses API, which its newer models need for tools."""

from collections.abc import AsyncGenerator

from copydesk.llm.call import Json
from copydesk.llm.providers.errors import ErrorReply
from copydesk.llm.providers.request import TOOL_CALL, OpenAIRequest, in_received_order, strict_format
from copydesk.store.journal import ToolCall

ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class OpenAIResponses(OpenAIRequest):
    _in_commentary = False

    def body(self) -> Json:
        """Only the opening needs a cache mark: by default, OpenAI also marks the end of each round of a loop."""
        call = self.call
        body: Json = {
            "model": self.endpoint.model,
            "input": [self._system_message(), *self._turns()],
            "tools": [{"type": "function", "strict": False, **tool["function"]} for tool in call.tools],
            "max_output_tokens": max(self.output_limit, 16),
            "stream": "no_stream" not in self.quirks,
            "store": False,  # so its reasoning has to travel with the conversation
            "include": ["reasoning.encrypted_content"],
        }
        if call.is_warm_up and self.marks_cache and "no_prewarm" not in self.quirks:
            body |= {"prompt_cache_options": {"mode": "explicit", "prewarm": True}, "stream": False}
        if "no_temperature" not in self.quirks:
            body["temperature"] = call.temperature
        if self.effort:
            body["reasoning"] = {"effort": self.effort}
        if self.tool_choice in ("none", "required"):
            body["tool_choice"] = self.tool_choice
        elif self.tool_choice:
            body["tool_choice"] = {"type": "function", "name": self.tool_choice}
        if call.response_schema and "no_strict" not in self.quirks:
            body["text"] = {"format": {"type": "json_schema", **strict_format(call.role, call.response_schema)}}
        return body

    def _turns(self) -> list[Json]:
        items = [item for turn in self.call.turns for item in _items(turn)]
        if self.call.images:
            images = [{"type": "input_image", "image_url": image.url, "detail": "auto"} for image in self.call.images]
            items[0] = {"role": "user", "content": [*images, {"type": "input_text", "text": items[0]["content"]}]}
        return items

    def _system_message(self) -> Json:
        call = self.call
        if not call.opening:
            return {"role": "system", "content": call.system_prompt}
        opening: Json = {"type": "input_text", "text": call.opening}
        if self.marks_cache:
            opening["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return {"role": "system", "content": [opening, {"type": "input_text", "text": f"\n\n{call.system_prompt}"}]}

    def send(self) -> AsyncGenerator[None, None]:
        return self.send_with(self.connection.openai_root.responses.with_streaming_response.create)

    def read(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "error":
            ErrorReply.check({"error": event})
        elif kind == "response.output_item.added":
            self._in_commentary = event["item"].get("phase") == "commentary"
        elif kind == "response.output_text.delta" and not self._in_commentary:
            self.answer.text += event["delta"]
        elif kind in ENDINGS:
            self._read_response(event["response"])
        elif event.get("object") == "response":
            self._read_response(event)

    def _read_response(self, response: Json) -> None:
        ErrorReply.check(response)
        answer, parts = self.answer, []
        for item in response["output"]:
            if item["type"] == "message":
                text = "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
                phase = {"phase": item["phase"]} if item.get("phase") else {}
                parts.append({"role": "assistant", "content": text, **phase})
            elif item["type"] == "function_call":
                answer.tool_calls.append(ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"]))
                parts.append(TOOL_CALL)
            elif item["type"] == "reasoning" and item.get("encrypted_content"):
                parts.append({name: item[name] for name in ("type", "id", "summary", "encrypted_content")})
        answer.thoughts["items"] = parts
        answer.text = _final_text(parts)

        answer.finish = "tool_calls" if answer.tool_calls else "stop"
        if response.get("status") == "incomplete":
            reason = (response.get("incomplete_details") or {}).get("reason")
            answer.finish = "content_filter" if reason == "content_filter" else "length"

        usage = response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        answer.input_tokens = usage.get("input_tokens") or 0
        answer.output_tokens = usage.get("output_tokens") or 0
        answer.cached_input_tokens = details.get("cached_tokens") or 0
        answer.cache_write_tokens = details.get("cache_write_tokens") or 0


def _final_text(parts: list[Json]) -> str:
    """Commentary is what the model says on the way, and is no part of its answer."""
    return "".join(part.get("content", "") for part in parts if part.get("phase") != "commentary")


def _items(turn: Json) -> list[Json]:
    if turn["role"] == "tool":
        return [{"type": "function_call_output", "call_id": turn["tool_call_id"], "output": turn["content"]}]
    parts = turn.get("thoughts", {}).get("items", [])
    if _final_text(parts).strip() != turn["content"].strip():  # it is the user's text, or has been changed
        parts = [part for part in parts if "content" not in part] + [{"role": turn["role"], "content": turn["content"]}]
    used = turn.get("tool_calls", [])
    calls = [{"type": "function_call", "call_id": use["id"], **use["function"]} for use in used]
    return in_received_order(parts, calls)
