"""What each provider's API has to do: word a call, and read the answer as it arrives."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from copydesk.llm.call import Call
from copydesk.llm.habits import Habits
from copydesk.store.journal import Answer

Json = dict[str, Any]


class Dialect(ABC):
    """One request and its answer."""

    path: ClassVar[str]  # under the base URL

    def __init__(self, call: Call, habits: Habits) -> None:
        self.call, self.habits, self.endpoint = call, habits, habits.endpoint
        self.quirks, self.room = set(habits.quirks), habits.room_for(call)  # other calls may change the habits
        self.answer = Answer(role=call.role, model=self.endpoint.model)

    @abstractmethod
    def body(self) -> Json:
        """The request."""

    @abstractmethod
    def read(self, event: Json) -> None:
        """Adds to the answer an event of the stream, or a whole reply from a server that does not stream.

        An answer's `finish` is in OpenAI's words: "stop", "length", "tool_calls" or "content_filter".
        """

    def error_in(self, event: Json) -> Any:
        """Errors can come with status 200."""
        return event.get("error")

    @property
    def tool_choice(self) -> str:
        return "" if "no_tool_choice" in self.quirks else self.call.tool_choice
