"""What one model accepts: known beforehand for the big providers, and otherwise learnt from its complaints."""

import re

from copydesk.configs.settings import Endpoint
from copydesk.llm.call import Call

MOST_ROOM = 64_000
THINKING_ROOM = {"none": 0, "minimal": 6000, "low": 6000, "medium": 16_000}  # by effort
DEEP_THINKING_ROOM = 32_000
NEVER_THINK = ("gpt-3", "gpt-4", "chatgpt")
TOO_MUCH_ROOM = (
    r"tokens'? is too large|range of max_tokens|maximum allowed number of output tokens|maxOutputTokens"
    r"|max_\w*tokens\W+ must be (less than|at most|<=)"
)
# A quirk, and the words of a 400 that show it. The first that applies wins.
COMPLAINTS = {
    "responses_for_tools": r"/responses|responses api",
    "no_stream": r"verified to stream|'stream' (is not|does not)",
    "max_completion_tokens": r"max_completion_tokens",
    "no_temperature": r"temperature",
    "no_thinking": r"enable_thinking",
    "no_effort": r"effort|thinking.level|does not support thinking",
    "no_cache_marks": r"prompt_cache|cache_control",
    "no_stream_options": r"stream_options|include_usage",
    "no_logprobs": r"logprobs",
    "no_tool_choice": r"tool.choice",
    "no_strict": r"\bstrict\b|invalid schema|additionalProperties",
    "no_json_schema": r"response_format|json_schema|json_object|json mode|structured output|output_config|schema",
    "no_json_object": r"response_format|json_object|json mode",
}
KNOWN_QUIRKS = {"deepseek": {"no_json_schema"}, "gemini": {"no_logprobs"}}


class Habits:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.quirks = set(KNOWN_QUIRKS.get(endpoint.provider, ()))
        self.most_room = MOST_ROOM
        self.window = endpoint.context if endpoint.context_is_set else None

        is_known_thinker = bool(endpoint.default_effort) and not endpoint.model.startswith(NEVER_THINK)
        self.thinks = is_known_thinker or bool(endpoint.reasoning_effort)
        self._effort = endpoint.reasoning_effort or (endpoint.default_effort if is_known_thinker else None)
        if is_known_thinker and endpoint.provider in ("openai", "azure"):
            self.quirks |= {"max_completion_tokens", "no_temperature", "no_logprobs", "responses_for_tools"}
        elif endpoint.provider != "anthropic":
            self.quirks.add("no_cache_marks")  # they cache by themselves, and some take only plain strings

    @property
    def effort(self) -> str | None:
        return None if "no_effort" in self.quirks else self._effort

    def room_for(self, call: Call) -> int:
        """The limit on output, which thinking spends too."""
        room = call.room
        if call.only_warms:
            return room
        if self.thinks:
            room += THINKING_ROOM.get(self.effort or "low", DEEP_THINKING_ROOM)
        if self.window:  # vLLM refuses a call whose prompt and limit together pass its window
            room = min(room, max(call.room, self.window - call.most_tokens_read))
        return min(room, self.most_room)

    def learn(self, complaint: str, quirks_sent: set[str], room_sent: int) -> str | None:
        """Mends what a 400 complains of, and names it. None if the call would be sent as before."""
        if re.search(TOO_MUCH_ROOM, complaint, re.I) and room_sent > 1024:
            figures = map(int, re.findall(r"\b\d{4,6}\b", complaint))
            allowed = max((figure for figure in figures if 1024 <= figure < room_sent), default=room_sent // 2)
            self.most_room = min(self.most_room, allowed)
            return "less_room"

        for quirk, words in COMPLAINTS.items():
            if quirk not in quirks_sent and re.search(words, complaint, re.I):
                self.quirks.add(quirk)
                self.thinks = self.thinks or quirk == "max_completion_tokens"
                return quirk
        return None
