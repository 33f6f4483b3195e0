"""The message that one stage passes to the next."""

from agentscope.message import AssistantMsg, Msg
from pydantic import BaseModel


class Handoff(BaseModel):
    """What the next role reads in its prompt: what the last one found, and the risks raised so far."""

    role: str
    findings: list[str] = []
    risks: list[str] = []

    @classmethod
    def of(cls, message: Msg | None) -> "Handoff":
        if message is None or "role" not in message.metadata:
            return cls(role="author")
        return cls.model_validate(message.metadata)

    def as_message(self, text: str = "") -> Msg:
        return AssistantMsg(name=self.role, content=text, metadata=self.model_dump(mode="json"))
