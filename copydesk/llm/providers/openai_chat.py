"""OpenAI's chat completions, which Gemini, DeepSeek, Azure and the local servers speak too."""

import math
from collections.abc import AsyncGenerator
from functools import cached_property

from copydesk.llm.call import Json
from copydesk.llm.providers.errors import ErrorReply
from copydesk.llm.providers.request import OpenAIRequest, closed_schema, strict_format
from copydesk.store.journal import ToolCall


class OpenAIChat(OpenAIRequest):
    def body(self) -> Json:
        call, quirks = self.call, self.quirks
        limit = "max_completion_tokens" if "max_completion_tokens" in quirks else "max_tokens"
        body: Json = {"model": self.endpoint.model, "messages": self._messages(), limit: self.output_limit}
        body["stream"] = "no_stream" not in quirks
        if body["stream"] and "no_stream_options" not in quirks:
            body["stream_options"] = {"include_usage": True}
        if "no_temperature" not in quirks:
            body["temperature"] = call.temperature
        if "no_thinking" in quirks:
            body["extra_body"] = {"enable_thinking": False}
        if self.effort:
            body["reasoning_effort"] = self.effort
        if call.yes_or_no and "no_logprobs" not in quirks:
            body |= {"logprobs": True, "top_logprobs": 10}
        if call.tools:
            return body | self._tools()  # with no format, which many servers enforce so that no tool can be called
        if self.marks_cache:
            body["prompt_cache_options"] = {"mode": "explicit"}  # or each prompt is stored whole, at a surcharge
        return body | self._format()

    def _messages(self) -> list[Json]:
        call = self.call
        turns = [self._with_thoughts(turn) for turn in call.turns]
        if call.images:
            images = [{"type": "image_url", "image_url": {"url": image.url}} for image in call.images]
            turns[0]["content"] = [*images, {"type": "text", "text": turns[0]["content"]}]
        if not call.opening:
            return call.messages[: len(call.messages) - len(turns)] + turns
        rest = f"\n\n{call.system_prompt}"
        content: str | list[Json] = call.opening + rest
        if self.marks_cache:  # OpenAI's newer models reuse a prompt only up to a mark
            opening = {"type": "text", "text": call.opening, "prompt_cache_breakpoint": {"mode": "explicit"}}
            content = [opening, {"type": "text", "text": rest}]
        return [{"role": "system", "content": content}, *turns]

    def _with_thoughts(self, message: Json) -> Json:
        """Puts the reasoning and the signatures that came with an answer back where the provider had them."""
        thoughts = message.get("thoughts", {})
        sent = {name: value for name, value in message.items() if name != "thoughts"}
        if message["role"] == "assistant" and self.call.tools and "needs_reasoning" in self.quirks:
            sent["reasoning_content"] = ""
        sent |= {name: thoughts[name] for name in ("reasoning_content", "reasoning_details") if name in thoughts}
        if "extra_content" in thoughts:
            sent["tool_calls"] = [dict(tool_call) for tool_call in message["tool_calls"]]
            for index, signature in thoughts["extra_content"].items():
                sent["tool_calls"][int(index)]["extra_content"] = signature
        return sent

    def _tools(self) -> Json:
        fields: Json = {"tools": self.call.tools}
        if self.tool_choice in ("none", "required"):
            fields["tool_choice"] = self.tool_choice
        elif self.tool_choice:
            fields["tool_choice"] = {"type": "function", "function": {"name": self.tool_choice}}
        return fields

    def _format(self) -> Json:
        if self.call.schema and not self.endpoint.base_url:
            from xllamacpp import json_schema_to_grammar

            # Left open, a small model spends most of its answer on fields of its own.
            return {"extra_body": {"grammar": json_schema_to_grammar(closed_schema(self.call.schema))}}

        name, schema = self.call.role, self.call.response_schema
        if schema and "no_json_schema" not in self.quirks:
            named = {"name": name, "schema": schema} if "no_strict" in self.quirks else strict_format(name, schema)
            return {"response_format": {"type": "json_schema", "json_schema": named}}
        if schema and "no_json_object" not in self.quirks:
            return {"response_format": {"type": "json_object"}}
        return {}

    def send(self) -> AsyncGenerator[None, None]:
        return self.send_with(self.connection.openai.chat.completions.with_streaming_response.create)

    def read(self, event: Json) -> None:
        """The SDK's own way of joining chunks fails on Gemini's tool calls, which have no index."""
        answer, choice = self.answer, (event.get("choices") or [{}])[0]
        ErrorReply.check(choice)
        delta = choice.get("delta") or choice.get("message") or {}
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        answer.text += content
        answer.finish = choice.get("finish_reason") or answer.finish

        if delta.get("reasoning_content") or delta.get("reasoning"):
            self.saw_thinking = True
        if self.call.tools:
            self._keep_reasoning(delta)
        for piece in delta.get("tool_calls") or []:
            self._read_tool_call(piece)

        tokens = (choice.get("logprobs") or {}).get("content")
        if tokens and answer.odds is None:
            answer.odds = _odds(tokens[0].get("top_logprobs") or [])
        if event.get("usage"):
            self._read_usage(event["usage"])

    def _keep_reasoning(self, delta: Json) -> None:
        """In a loop of tool calls, DeepSeek wants `reasoning_content` back, and OpenRouter `reasoning_details`."""
        thoughts = self.answer.thoughts
        if delta.get("reasoning_content"):
            thoughts["reasoning_content"] = thoughts.get("reasoning_content", "") + delta["reasoning_content"]
        for piece in delta.get("reasoning_details") or []:
            details = thoughts.setdefault("reasoning_details", [])
            last = details[-1] if details else {}
            if last.get("type") == piece.get("type") == "reasoning.text" and not last.get("signature"):
                last |= piece | {"text": (last.get("text") or "") + (piece.get("text") or "")}
            else:
                details.append(piece)

    @cached_property
    def _calls_by_index(self) -> dict[int | None, ToolCall]:
        return {}

    def _read_tool_call(self, piece: Json) -> None:
        """A name starts a call, unless it repeats that of an unfinished one. Servers repeat or omit the index."""
        calls, function = self.answer.tool_calls, piece.get("function") or {}
        index, call_id, name = piece.get("index"), piece.get("id") or "", function.get("name") or ""
        known = self._calls_by_index.get(index)
        is_repeated = known and call_id in ("", known.id) and not known.arguments.rstrip().endswith("}")
        if not calls or (name and not is_repeated):
            calls.append(ToolCall(id=call_id, name=name))
            self._calls_by_index[index] = calls[-1]
        self._calls_by_index.get(index, calls[-1]).arguments += function.get("arguments") or ""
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
            self.saw_thinking = True


def _odds(top: list[Json]) -> float | None:
    """The log-odds of "yes" over "no" among the likeliest first tokens."""

    def chance(word: str) -> float:
        return sum(math.exp(token["logprob"]) for token in top if token["token"].strip().lower() == word)

    yes, no = chance("yes"), chance("no")
    return math.log((yes + 1e-9) / (no + 1e-9)) if yes or no else None
