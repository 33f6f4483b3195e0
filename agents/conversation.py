"""One exchange with an agent. Each has its own memory, so that calls can run at once and leave nothing behind."""

import time
from collections.abc import Callable
from copy import copy

from agentscope.agent import Agent
from agentscope.message import AssistantMsg, Msg, UserMsg
from agentscope.state import AgentState

from copydesk.domain.text import digest, printable, tokens_in
from copydesk.llm.chat import DoorModel
from copydesk.llm.door import Door
from copydesk.llm.wire import Call
from copydesk.store.journal import Answer

OnText = Callable[[str], None]  # hears all of an answer that has come so far


class Conversation:
    """With a role, whose model is the door."""

    def __init__(self, agent: Agent, door: Door, call: Call, on_text: OnText | None) -> None:
        self.agent = agent
        self.model = agent.model = DoorModel(door, call, on_text)

    async def say(self, inputs: list[Msg]) -> Answer:
        reply = await self.agent.reply(inputs)
        text = reply.get_text_content() or ""  # middleware may have changed it
        return self.model.answer.model_copy(update={"text": text.strip()})


class GuestConversation:
    """With a user's own agent. Its model is its own affair, but its replies are journaled like any other."""

    def __init__(self, guest: Agent, door: Door, call: Call) -> None:
        self.guest = guest
        self.journal = door.journal
        self.call = call
        self.messages: list[Msg] = []
        if call.opening:
            self.messages.append(UserMsg(name="supervisor", content=call.opening))

    async def say(self, inputs: list[Msg]) -> Answer:
        self.messages += inputs
        texts = [message.get_text_content() or "" for message in self.messages]
        key = digest(self.guest.name, self.call.role, self.call.take, texts)
        if key in self.journal.answers:
            self.journal.trace(self.journal.answers[key], cached=True)
        else:
            self.journal.add(await self._reply(key, tokens_in("".join(texts))))
        answer = self.journal.answers[key]
        self.messages.append(AssistantMsg(name=self.guest.name, content=answer.text))
        return answer

    async def _reply(self, key: str, read: int) -> Answer:
        agent = copy(self.guest)
        agent.state = AgentState(permission_context=self.guest.state.permission_context)
        started = time.time()
        reply = await agent.reply(list(self.messages))
        text = printable(reply.get_text_content() or "")
        return Answer(
            key=key,
            role=self.call.role,
            model=self.guest.name,
            text=text,
            finish="stop",
            input_tokens=read,
            output_tokens=tokens_in(text),
            seconds=round(time.time() - started, 3),
            ended=time.time(),
        )
