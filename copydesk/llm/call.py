"""What a role asks of a model, in no provider's words."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from copydesk.configs.settings import Endpoint
from copydesk.domain.text import digest, tokens_in

OnText = Callable[[str], None]  # given the whole text so far, which starts afresh if the call is tried again
KEYED_WHEN_USED = ("opening", "tools", "tool_choice")  # so that stored calls without them keep their keys


@dataclass(frozen=True)
class Call:
    role: str
    messages: list[dict[str, Any]]  # as OpenAI's chat API has them, with plain strings for content
    temperature: float
    room: int  # tokens for the answer
    schema: dict[str, Any] | None = None
    yes_or_no: bool = False  # ask for the odds of the first token
    may_be_cut: bool = False  # the caller wants no more than `room`, whole or not
    take: int = 0
    opening: str = ""  # text that many calls share. It starts the system prompt, and is marked for the cache
    tools: list[dict[str, Any]] = field(default_factory=list)  # as OpenAI's chat API has them
    tool_choice: str = ""  # "none", "required" or a tool's name; "" leaves it to the model

    @property
    def prompt(self) -> str:
        contents = [message["content"] for message in self.messages]
        return "\n".join([self.opening, *contents] if self.opening else contents)

    @property
    def tokens_read(self) -> int:
        """An estimate."""
        tokens = tokens_in(self.prompt)
        if self.tools:
            tool_calls = [message.get("tool_calls") for message in self.messages]
            tokens += tokens_in(json.dumps([self.tools, tool_calls], ensure_ascii=False))
        return tokens

    @property
    def most_tokens_read(self) -> int:
        """The estimate, with room for a tokenizer that does badly on this text."""
        return round(1.5 * self.tokens_read) + 20

    @property
    def only_warms(self) -> bool:
        """It is sent to put its opening in the provider's cache, and nobody reads the answer."""
        return self.room == 1 and bool(self.opening) and not self.yes_or_no

    @property
    def response_schema(self) -> dict[str, Any] | None:
        """Providers put a schema before the system prompt, where it would keep an opening out of the cache."""
        return None if self.opening else self.schema

    @property
    def system_prompt(self) -> str:
        """Without the opening."""
        if self.messages and self.messages[0]["role"] == "system":
            return self.messages[0]["content"]
        return ""

    @property
    def turns(self) -> list[dict[str, Any]]:
        """The messages after the system prompt."""
        if self.messages and self.messages[0]["role"] == "system":
            return self.messages[1:]
        return self.messages

    def key_at(self, endpoint: Endpoint) -> str:
        """Names the answer in the journal. The address is no part of it, since that may change."""
        asked = {name: value for name, value in vars(self).items() if value or name not in KEYED_WHEN_USED}
        if endpoint.reasoning_effort:
            asked["reasoning_effort"] = endpoint.reasoning_effort
        if endpoint.extra_body != "{}":
            asked["extra_body"] = endpoint.extra_body
        return digest(endpoint.model, asked)
