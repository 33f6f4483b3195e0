"""The message that one stage passes to the next."""

from typing import Literal

from agentscope.message import AssistantMsg, Msg
from pydantic import BaseModel


class Handoff(BaseModel, extra="allow"):
    """The role's own fields go beside these."""

    role: str
    status: Literal["ok", "needs_revision"] = "ok"
    findings: list[str] = []
    risks: list[str] = []
    next_suggestion: str = ""  # the Supervisor may overrule it

    @classmethod
    def of(cls, message: Msg | None) -> "Handoff":
        if message is None or "role" not in message.metadata:
            return cls(role="author")
        return cls.model_validate(message.metadata)

    def as_message(self, text: str = "") -> Msg:
        return AssistantMsg(name=self.role, content=text, metadata=self.model_dump(mode="json"))
