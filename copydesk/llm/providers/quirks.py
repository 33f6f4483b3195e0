"""What one model accepts. The big providers' quirks are known beforehand, and others are learnt from errors."""

import re

from copydesk.configs.endpoints import Endpoint
from copydesk.llm.call import Call

MOST_OUTPUT = 64_000
THINKING_ROOM = {"none": 0, "minimal": 6000, "low": 6000, "medium": 16_000}  # tokens, by effort
DEEP_THINKING_ROOM = 32_000
NEVER_THINK = ("gpt-3", "gpt-4", "chatgpt")
LIMIT_TOO_HIGH = (
    r"tokens'? is too large|range of max_tokens|maximum allowed number of output tokens|maxOutputTokens"
    r"|max_\w*tokens\W+ must be (less than|at most|<=)"
)
NO_TOOLS = (
    r"(support|unsupported|unrecognized|unknown|unexpected)[\w :'\"`\\]{0,30}\b(tools|(tool|function).(use|call))"
    r"|\b(tools|(tool|function).(use|call\w*))\b[\w :'\"`\\]{0,30}(not (supported|enabled|permitted)|unsupported)"
    r"|enable-auto-tool-choice|requires --jinja"
)
# Each quirk, and the words of an error that show it. The first that is new wins.
SIGNS = {
    "responses_for_tools": r"/responses|responses api",
    "needs_reasoning": r"reasoning_content",
    "no_stream": r"verified to stream|'stream' (is not|does not)",
    "max_completion_tokens": r"max_completion_tokens",
    "no_temperature": r"temperature",
    "no_thinking": r"enable_thinking",
    "no_effort": r"effort|thinking.level|does not support thinking",
    "no_prewarm": r"prewarm",
    "no_cache_marks": r"prompt_cache|cache_control",
    "no_stream_options": r"stream_options|include_usage",
    "no_logprobs": r"logprobs",
    "no_tool_choice": r"tool.choice",
    "no_tools": NO_TOOLS,
    "no_strict": r"\bstrict\b|invalid schema|additionalProperties",
    "no_json_schema": r"response_format|json_schema|json_object|json mode|structured output|output_config|schema",
    "no_json_object": r"response_format|json_object|json mode",
}
KNOWN = {"deepseek": {"no_json_schema", "needs_reasoning"}, "gemini": {"no_logprobs", "no_temperature"}}


class Quirks:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.names = set(KNOWN.get(endpoint.provider, ()))
        self.most_output = MOST_OUTPUT
        self.window = endpoint.context

        is_known_thinker = bool(endpoint.default_effort) and not endpoint.model.startswith(NEVER_THINK)
        self.thinks = is_known_thinker or bool(endpoint.reasoning_effort)
        self._effort = endpoint.reasoning_effort or (endpoint.default_effort if is_known_thinker else None)
        if endpoint.provider == "anthropic" and self._effort in ("none", "minimal"):
            self._effort = "low"  # it has nothing lower, so its models always need room to think
        if is_known_thinker and endpoint.provider in ("openai", "azure"):
            self.names |= {"max_completion_tokens", "no_temperature", "no_logprobs", "responses_for_tools"}
        elif endpoint.provider != "anthropic":
            self.names.add("no_cache_marks")  # they cache by themselves, and some take only plain strings

    @property
    def effort(self) -> str | None:
        return None if "no_effort" in self.names else self._effort

    def output_limit(self, call: Call) -> int:
        """The call's room, and more for a model that spends part of the limit on thinking."""
        limit = call.room
        if self.thinks and not call.is_warm_up:
            limit += THINKING_ROOM.get(self.effort or "low", DEEP_THINKING_ROOM)
        if "max_completion_tokens" in self.names:
            limit = max(limit, 16)  # OpenAI's reasoning models refuse less
        if self.window:  # vLLM refuses a call whose prompt and limit together pass its window
            limit = min(limit, max(call.room, self.window - call.most_tokens_at(self.endpoint)))
        return min(limit, self.most_output)

    def learn(self, error: str, quirks_sent: set[str], limit_sent: int, sent_tools: bool) -> str | None:
        """Notes the quirk that an error shows, and names it. Returns None if the call would be sent as before."""
        if re.search(LIMIT_TOO_HIGH, error, re.I) and limit_sent > 1024:
            figures = map(int, re.findall(r"\b\d{4,6}\b", error))
            allowed = max((figure for figure in figures if 1024 <= figure < limit_sent), default=limit_sent // 2)
            self.most_output = min(self.most_output, allowed)
            return "lower_limit"

        for quirk, words in SIGNS.items():
            if quirk not in quirks_sent and re.search(words, error, re.I) and (sent_tools or "tool" not in quirk):
                self.names.add(quirk)
                self.thinks = self.thinks or quirk == "max_completion_tokens"
                return quirk
        return None
