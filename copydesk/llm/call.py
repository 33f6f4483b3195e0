"""What a role asks of a model, in a form that is the same for every provider."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from copydesk.configs.endpoints import Endpoint
from copydesk.domain.text import digest, tokens_in

Json = dict[str, Any]
OnText = Callable[[str], None]  # is given the whole text so far, which starts afresh if the call is tried again
KEYED_WHEN_USED = ("opening", "tools", "tool_choice", "images")  # so that stored calls without them keep their keys
IMAGE_TOKENS = 3000  # about the most that a provider counts, since each scales a large image down


class Image(NamedTuple):
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class Call:
    """The names of the fields are part of the journal's keys: renaming one makes stored runs pay again."""

    role: str
    messages: list[Json]  # as OpenAI's chat API has them, with plain strings for content
    temperature: float
    room: int  # tokens for the answer, not counting any thinking
    schema: Json | None = None
    yes_or_no: bool = False  # ask for the odds of the first token
    may_be_cut: bool = False  # the caller wants no more than `room`, whole or not
    take: int = 0  # a new number gets a new answer to the same prompt
    opening: str = ""  # text that many calls share. It starts the system prompt, and is marked for the cache
    tools: list[Json] = field(default_factory=list)  # as OpenAI's chat API has them
    tool_choice: str = ""  # "none", "required" or a tool's name; "" leaves it to the model
    images: list[Image] = field(default_factory=list)  # these open the first turn, which is the user's

    @property
    def prompt(self) -> str:
        contents = [message["content"] for message in self.messages]
        return "\n".join([self.opening, *contents] if self.opening else contents)

    @property
    def system_prompt(self) -> str:
        """The role's own instructions, which follow the opening."""
        if self.messages and self.messages[0]["role"] == "system":
            return self.messages[0]["content"]
        return ""

    @property
    def turns(self) -> list[Json]:
        """The messages after the system prompt."""
        if self.messages and self.messages[0]["role"] == "system":
            return self.messages[1:]
        return self.messages

    @property
    def response_schema(self) -> Json | None:
        """Providers put a schema before the system prompt, where it would keep an opening out of the cache."""
        return None if self.opening else self.schema

    @property
    def is_warm_up(self) -> bool:
        """A warm-up only puts its opening in the provider's cache, and nobody reads its answer."""
        return self.room == 1 and bool(self.opening) and not self.yes_or_no

    @property
    def estimated_tokens(self) -> int:
        tokens = tokens_in(self.prompt) + IMAGE_TOKENS * len(self.images)
        if self.tools:
            extras = [(message.get("tool_calls"), message.get("thoughts")) for message in self.messages]
            tokens += tokens_in(json.dumps([self.tools, extras], ensure_ascii=False))
        return tokens

    def most_tokens_at(self, endpoint: Endpoint) -> int:
        """The most that the prompt should count, even if the model's tokenizer does badly on this text."""
        return round((endpoint.token_ratio + 0.5) * self.estimated_tokens) + 20

    def key_at(self, endpoint: Endpoint) -> str:
        """Names the answer in the journal. The address is no part of the key, since it may change."""
        asked = {name: value for name, value in vars(self).items() if value or name not in KEYED_WHEN_USED}
        if endpoint.reasoning_effort:
            asked["reasoning_effort"] = endpoint.reasoning_effort
        if endpoint.extra_body != "{}":
            asked["extra_body"] = endpoint.extra_body
        return digest(endpoint.model, asked)

    def without_tools(self) -> "Call":
        """The same call for a model that takes no tools. Earlier tool calls and their results become plain text."""
        messages: list[Json] = []
        for message in self.messages:
            role = "user" if message["role"] == "tool" else message["role"]
            functions = [tool_call["function"] for tool_call in message.get("tool_calls", [])]
            text = message["content"] + "".join(f"\nI used {used['name']}: {used['arguments']}" for used in functions)
            if messages and messages[-1]["role"] == role:
                messages[-1]["content"] += f"\n\n{text}"
            else:
                messages.append({"role": role, "content": text})
        return replace(self, messages=messages, tools=[], tool_choice="")
