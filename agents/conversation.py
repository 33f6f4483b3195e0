"""One exchange with an agent. Each has its own memory, so that calls can run at once and leave nothing behind."""

import time
from copy import copy

from agentscope.agent import Agent
from agentscope.message import AssistantMsg, Msg, TextBlock, UserMsg
from agentscope.state import AgentState

from copydesk.domain.text import digest, printable, tokens_in
from copydesk.llm.agent_model import GatewayModel
from copydesk.llm.call import Call, OnText
from copydesk.llm.gateway import Gateway
from copydesk.store.journal import Answer


class Conversation:
    """An exchange with one of our roles, whose model is the gateway."""

    def __init__(self, agent: Agent, gateway: Gateway, call: Call, on_text: OnText | None) -> None:
        self.agent = agent
        self.model = agent.model = GatewayModel(gateway, call, on_text)

    async def say(self, inputs: list[Msg]) -> Answer:
        reply = await self.agent.reply(inputs)
        text = reply.get_text_content() or ""  # middleware may have changed it
        return self.model.answer.model_copy(update={"text": text.strip()})


class GuestConversation:
    """An exchange with a user's own agent. It calls its own model, and its replies are journaled like any other."""

    def __init__(self, guest: Agent, gateway: Gateway, call: Call) -> None:
        self.guest = guest
        self.journal = gateway.journal
        self.call = call
        self.hidden = gateway.off_record().hidden if call.role != "host" else str
        self.messages: list[Msg] = []
        if call.opening:
            self.messages.append(UserMsg(name="supervisor", content=self.hidden(call.opening)))

    async def say(self, inputs: list[Msg]) -> Answer:
        for message in inputs:
            text = TextBlock(text=self.hidden(message.get_text_content() or ""))
            self.messages.append(message.model_copy(update={"content": [text]}))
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
