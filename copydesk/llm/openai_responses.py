"""OpenAI's Responses API, which its newer models need for tools."""

from copydesk.llm.dialect import Dialect, Json
from copydesk.llm.schemas import strict
from copydesk.store.journal import ToolCall

LEAST_ROOM = 16
ENDINGS = ("response.completed", "response.incomplete")


class OpenAIResponses(Dialect):
    path = "responses"

    def body(self) -> Json:
        call, quirks = self.call, self.quirks
        items = [self._system_message()]
        for message in call.turns:
            items += _items(message)
        body: Json = {
            "model": self.endpoint.model,
            "input": items,
            "tools": [{"type": "function", "strict": False, **tool["function"]} for tool in call.tools],
            "max_output_tokens": max(self.room, LEAST_ROOM),
            "stream": "no_stream" not in quirks,
            "store": False,  # so its reasoning has to travel with the conversation
            "include": ["reasoning.encrypted_content"],
        }
        if "no_temperature" not in quirks:
            body["temperature"] = call.temperature
        if self.habits.effort:
            body["reasoning"] = {"effort": self.habits.effort}
        if self.tool_choice in ("none", "required"):
            body["tool_choice"] = self.tool_choice
        elif self.tool_choice:
            body["tool_choice"] = {"type": "function", "name": self.tool_choice}
        if call.response_schema and "no_strict" not in quirks:
            schema = strict(call.response_schema)
            body["text"] = {"format": {"type": "json_schema", "name": call.role, "schema": schema, "strict": True}}
        return body

    def _system_message(self) -> Json:
        call = self.call
        if not call.opening:
            return {"role": "system", "content": call.system_prompt}
        opening: Json = {"type": "input_text", "text": call.opening}
        if "no_cache_marks" not in self.quirks:
            opening["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return {"role": "system", "content": [opening, {"type": "input_text", "text": f"\n\n{call.system_prompt}"}]}

    def error_in(self, event: Json) -> object:
        if event.get("type") == "error":
            return event
        return event.get("error") or event.get("response", {}).get("error")

    def read(self, event: Json) -> None:
        if event.get("type") == "response.output_text.delta":
            self.answer.text += event["delta"]
        elif event.get("type") in ENDINGS:
            self._read_response(event["response"])
        elif event.get("object") == "response":
            self._read_response(event)

    def _read_response(self, response: Json) -> None:
        answer = self.answer
        answer.text = ""
        for item in response["output"]:
            if item["type"] == "message":
                answer.text += "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
            elif item["type"] == "function_call":
                answer.tool_calls.append(ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"]))
            elif item["type"] == "reasoning" and item.get("encrypted_content"):
                reasoning = {name: item[name] for name in ("type", "id", "summary", "encrypted_content")}
                answer.thoughts.setdefault("items", []).append(reasoning)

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


def _items(message: Json) -> list[Json]:
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    items = list(message.get("thoughts", {}).get("items", []))
    if message["content"]:
        items.append({"role": message["role"], "content": message["content"]})
    for tool_call in message.get("tool_calls", []):
        items.append({"type": "function_call", "call_id": tool_call["id"], **tool_call["function"]})
    return items
