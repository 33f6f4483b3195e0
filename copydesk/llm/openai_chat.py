"""OpenAI's chat completions, which Gemini, DeepSeek, Azure and the local servers speak too."""

import math

from copydesk.llm.dialect import Dialect, Json
from copydesk.llm.schemas import closed, strict
from copydesk.store.journal import ToolCall


class OpenAIChat(Dialect):
    path = "chat/completions"

    def body(self) -> Json:
        call, quirks = self.call, self.quirks
        limit = "max_completion_tokens" if "max_completion_tokens" in quirks else "max_tokens"
        body: Json = {"model": self.endpoint.model, "messages": self._messages(), limit: self.room}
        body["stream"] = "no_stream" not in quirks
        if body["stream"] and "no_stream_options" not in quirks:
            body["stream_options"] = {"include_usage": True}
        if "no_temperature" not in quirks:
            body["temperature"] = call.temperature
        if "no_thinking" in quirks:
            body["enable_thinking"] = False
        if self.habits.effort:
            body["reasoning_effort"] = self.habits.effort
        if call.yes_or_no and "no_logprobs" not in quirks:
            body |= {"logprobs": True, "top_logprobs": 10}
        if "no_cache_marks" not in quirks and not call.tools:
            body["prompt_cache_options"] = {"mode": "explicit"}  # or each prompt is stored whole, at a surcharge
        return body | self._tools() | self._format()

    def _messages(self) -> list[Json]:
        call = self.call
        if not call.opening:
            return [_with_thoughts(message) for message in call.messages]
        rest = f"\n\n{call.system_prompt}"
        content: str | list[Json] = call.opening + rest
        if "no_cache_marks" not in self.quirks:  # OpenAI's newer models reuse a prompt only up to a mark
            opening = {"type": "text", "text": call.opening, "prompt_cache_breakpoint": {"mode": "explicit"}}
            content = [opening, {"type": "text", "text": rest}]
        return [{"role": "system", "content": content}, *map(_with_thoughts, call.turns)]

    def _tools(self) -> Json:
        if not self.call.tools:
            return {}
        fields: Json = {"tools": self.call.tools}
        if self.tool_choice in ("none", "required"):
            fields["tool_choice"] = self.tool_choice
        elif self.tool_choice:
            fields["tool_choice"] = {"type": "function", "function": {"name": self.tool_choice}}
        return fields

    def _format(self) -> Json:
        if self.call.schema and not self.endpoint.base_url and not self.call.tools:
            from xllamacpp import json_schema_to_grammar

            # Left open, a small model spends most of its answer on fields of its own.
            return {"grammar": json_schema_to_grammar(closed(self.call.schema))}

        schema = self.call.response_schema
        if not schema or self.call.tools:  # many servers enforce a format so that no tool can be called
            return {}
        if "no_json_schema" not in self.quirks:
            named: Json = {"name": self.call.role, "schema": schema}
            if "no_strict" not in self.quirks:
                named |= {"schema": strict(schema), "strict": True}
            return {"response_format": {"type": "json_schema", "json_schema": named}}
        if "no_json_object" not in self.quirks:
            return {"response_format": {"type": "json_object"}}
        return {}

    def error_in(self, event: Json) -> object:
        return event.get("error") or _choice(event).get("error")

    def read(self, event: Json) -> None:
        answer, choice = self.answer, _choice(event)
        delta = choice.get("delta") or choice.get("message") or {}
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        answer.text += content
        answer.finish = choice.get("finish_reason") or answer.finish

        reasoning = delta.get("reasoning_content")
        if reasoning or delta.get("reasoning"):
            self.habits.thinks = True
        if reasoning and self.call.tools:  # DeepSeek wants it back
            answer.thoughts["reasoning_content"] = answer.thoughts.get("reasoning_content", "") + reasoning
        for piece in delta.get("tool_calls") or []:
            self._read_tool_call(piece)

        tokens = (choice.get("logprobs") or {}).get("content")
        if tokens and answer.odds is None:
            answer.odds = _odds(tokens[0].get("top_logprobs") or [])
        if event.get("usage"):
            self._read_usage(event["usage"])

    def _read_tool_call(self, piece: Json) -> None:
        """A name starts a call. Gemini gives no index, so only the pieces that follow are placed by it."""
        calls, function = self.answer.tool_calls, piece.get("function") or {}
        index = piece.get("index")
        known = calls[index] if index is not None and index < len(calls) else None
        if known and piece.get("id") and piece["id"] != known.id and function.get("name"):
            known = None
        if not known and (function.get("name") or not calls):
            calls.append(ToolCall(id=piece.get("id") or "", name=function.get("name") or ""))
        (known or calls[-1]).arguments += function.get("arguments") or ""
        if piece.get("extra_content"):  # Gemini's signature, which it wants back
            self.answer.thoughts.setdefault("extra_content", {})[str(len(calls) - 1)] = piece["extra_content"]

    def _read_usage(self, usage: Json) -> None:
        answer, details = self.answer, usage.get("prompt_tokens_details") or {}
        answer.input_tokens = usage.get("prompt_tokens") or 0
        answer.cached_input_tokens = usage.get("prompt_cache_hit_tokens") or details.get("cached_tokens") or 0
        answer.cache_write_tokens = details.get("cache_write_tokens") or 0

        written = usage.get("completion_tokens") or 0
        unlisted = (usage.get("total_tokens") or 0) - answer.input_tokens - written  # Gemini's thinking
        answer.output_tokens = written + max(0, unlisted)
        if unlisted > 0 or (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"):
            self.habits.thinks = True


def _choice(event: Json) -> Json:
    return (event.get("choices") or [{}])[0]


def _with_thoughts(message: Json) -> Json:
    """Puts what the provider gave with its tool calls back where it was."""
    thoughts = message.get("thoughts", {})
    sent = {name: value for name, value in message.items() if name != "thoughts"}
    if "reasoning_content" in thoughts:
        sent["reasoning_content"] = thoughts["reasoning_content"]
    if "extra_content" in thoughts:
        sent["tool_calls"] = [dict(tool_call) for tool_call in message["tool_calls"]]
        for index, signature in thoughts["extra_content"].items():
            sent["tool_calls"][int(index)]["extra_content"] = signature
    return sent


def _odds(top: list[Json]) -> float | None:
    def chance(word: str) -> float:
        return sum(math.exp(token["logprob"]) for token in top if token["token"].strip().lower() == word)

    yes, no = chance("yes"), chance("no")
    return math.log((yes + 1e-9) / (no + 1e-9)) if yes or no else None
