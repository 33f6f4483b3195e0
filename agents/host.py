"""The Host talks with the author at the gates. It asks for actions, and code decides whether they are carried out.

Providers cache a role's tools ahead of the dossier. So the Host lists the same tools as the rest of the team, and
names its actions in its answer: a turn is then one call, on the opening that is already cached.
"""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from agentscope.message import AssistantMsg, Msg, UserMsg
from pydantic import BaseModel, Field, TypeAdapter

from copydesk.agents.role import Loop, Role
from copydesk.domain.text import unescaped
from copydesk.sources.dossier import Dossier
from copydesk.state.conversation import Turn
from copydesk.store.journal import Answer

TOOL_CALLS = 4
TURNS_REMEMBERED = 60
ACTIONS = re.compile(r"<actions>(.*)</actions>", re.S)
SILENCE = re.compile(r"<nothing ?/?>")


class Action(BaseModel):
    words: str = Field(min_length=1)  # the author's, which call for it. Code looks them up in the transcript


class Change(Action):
    do: Literal["change"]
    role: Literal["researcher", "outliner", "writer"]
    brief: str = ""
    places: list[str | int | float] = []
    unpin: bool = False


class Replace(Action):
    do: Literal["replace"]
    old: str = Field(min_length=1)
    new: str
    everywhere: bool = False


class Record(Action):
    do: Literal["record"]
    replaces: str = ""


class Withhold(Action):
    do: Literal["withhold"]
    giveaways: list[str] = []


class Vouch(Action):
    do: Literal["vouch"]
    points: list[int] = Field(min_length=1)


class Prefer(Action):
    do: Literal["prefer"]
    every_post: bool = False


class Withdraw(Action):
    do: Literal["withdraw"]
    entry: str = Field(min_length=1)


class Set(Action):
    do: Literal["set"]
    title: str = ""
    length: int | None = None
    citations: Literal["footnotes", "links", "none"] | None = None


class Read(Action):
    do: Literal["add_source", "search"]


class Copy(Action):
    do: Literal["copy"]
    kind: Literal["summary", "social", "newsletter"]
    text: str = Field(min_length=1)


class Undo(Action):
    do: Literal["undo", "redo"]


AnyAction = Change | Replace | Record | Withhold | Vouch | Prefer | Withdraw | Set | Read | Copy | Undo
ACTION_LIST = TypeAdapter(list[Annotated[AnyAction, Field(discriminator="do")]])


class Reply(NamedTuple):
    text: str
    actions: list[AnyAction]

    @property
    def turn(self) -> Turn:
        actions = [action.model_dump(exclude_defaults=True) for action in self.actions]
        return Turn(speaker="host", text=self.text, actions=json.dumps(actions, ensure_ascii=False) if actions else "")


class Secret(BaseModel):
    words: str = ""
    giveaways: list[str] = []


class Secrets(BaseModel):
    off_record: list[Secret]


class Vouched(BaseModel):
    points: list[int]


class Host(Role):
    role = "host"
    failure = "reply_invalid_schema"
    reads_dossier = True

    async def remember(self, turns: list[Turn]) -> None:
        for turn in turns[-TURNS_REMEMBERED:]:
            await self.observe(messages_of(turn))

    async def hear(self, remark: str) -> None:
        """Takes a remark from the program, which the author does not see."""
        await self.observe(UserMsg(name="supervisor", content=f"(From copydesk, not the author: {remark})"))

    async def answer(self, dossier: Dossier, on_words: Callable[[str], None], may_pass: bool, **view: Any) -> Reply:
        """Its next turn. `on_words` hears an answer as it grows, unless actions come with it, which may be refused."""

        def read(answer: Answer) -> Reply:
            reply = _reply_in(answer.text)
            if not (reply.text or reply.actions or may_pass):
                raise ValueError("the author is waiting for an answer")
            return reply

        def listen(text: str) -> None:
            words = text.lstrip().partition("<")[0]
            if words and "<actions" not in text:
                on_words(words)

        return await self.ask(read, 700, dossier=dossier, on_text=listen, loop=Loop("Host", TOOL_CALLS), **view)

    async def secrets_in(self, notes: str, check: Callable[[Secret], list[str]]) -> list[str]:
        """What the notes keep off the record. `check` gives the words of one secret, or raises ValueError."""

        def read(answer: Secrets) -> list[str]:
            return [words for secret in answer.off_record for words in check(secret)]

        return await self.afresh().ask_json(Secrets, read, 400, task="host_notes", notes=notes)

    async def vouched_for(self, question: str, said: list[str], points: dict[int, str]) -> set[int]:
        """A second opinion on which points the author vouches for. It sees no source, so none can sway it."""
        task: dict[str, Any] = {"task": "host_vouching", "question": question, "said": said, "points": points}
        return await self.afresh().ask_json(Vouched, lambda answer: set(answer.points), 100, **task)


def messages_of(turn: Turn) -> list[Msg]:
    if turn.speaker == "author":
        return [UserMsg(name="author", content=turn.text)]
    actions = f"<actions>{turn.actions}</actions>\n" if turn.actions else ""
    messages = [AssistantMsg(name="host", content=actions + turn.text or "<nothing/>")]
    if turn.done:
        messages.append(UserMsg(name="supervisor", content=f"(From copydesk, not the author: {' '.join(turn.done)})"))
    return messages


def _reply_in(answer: str) -> Reply:
    """A source's own `<actions>` reaches the Host escaped, so quoting it orders nothing."""
    found = ACTIONS.search(answer)
    if not found and "<actions" in answer:
        raise ValueError("<actions> is not closed")
    actions = ACTION_LIST.validate_json(unescaped(found[1])) if found else []
    return Reply(unescaped(SILENCE.sub("", ACTIONS.sub("", answer))).strip(), actions)
