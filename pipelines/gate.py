"""A gate: the author approves, talks or leaves. Each line they type is one turn of the stage's loop."""

import re

from agentscope.message import Msg

from copydesk.domain.errors import BadInput, Paused
from copydesk.domain.events import Event, is_person
from copydesk.edits.diff import diff_of
from copydesk.pipelines import changes
from copydesk.pipelines.commands import Commands
from copydesk.pipelines.hosting import Converse
from copydesk.pipelines.run import Run
from copydesk.pipelines.supervisor import decide_next_agent, open_gate
from copydesk.state.conversation import GateName
from copydesk.state.stage_files import short_view

YES = r"ok(ay)?|y(es|ep|eah)?|sure|go( on| ahead)?|好的?|可以了?|行|没问题|同意|是的?|确认"  # may answer a question
PRAISE = r"lgtm|looks (good|great|fine)( to me)?|(very )?good|great|fine|perfect|approved?|thanks|👍|很好|通过|不错"
ONWARD = r"continue|next|ship it|继续"
ANSWER = re.compile(rf"(?:(?:{YES})[\s,.!，。！]*)+", re.I)
APPROVAL = re.compile(rf"(?:(?:{YES}|{PRAISE}|{ONWARD})[\s,.!，。！]*)*", re.I)
LEAVING = re.compile(r"/?(exit|quit|退出)[.!。！]?", re.I)


class Gate(Commands):
    name = "user"

    def __init__(self, run: Run, gate: GateName) -> None:
        super().__init__(run, gate)
        self.host = Converse(run)
        self._has_greeted = False
        self._findings_seen = ""  # in short, and so without what the author adds to them in the interview
        self._turns_at_start = len(run.state.conversation.turns)
        if gate == "post" and (run.state.agenda.has_feedback_waiting or run.state.conversation.unanswered):
            self.seen = run.state.markdown  # a post that they have read already is not shown whole again

    @property
    def is_due(self) -> bool:
        return open_gate(self.state) == self.gate

    async def __call__(self, x: Msg | None) -> Msg | None:
        """The hand-off passes through, to the stage that works next."""
        if not self.is_due:
            return x
        if not self.run.author:
            self.state.approvals[self.gate] = "auto"
            self.run.save()
            return x
        self.show()
        await self.greet()
        line = await self.read_line(self.gate)
        if self.is_approval(line):
            self.approve()
        else:
            await self.obey(line)
        return x

    async def hold(self) -> None:
        """The prompt after Ctrl-C. The work waits until the author lets it go on, or none of it is left."""
        state, conversation = self.state, self.state.conversation
        self.run.emit(Event("said", ""))
        if conversation.unanswered:
            self.run.emit(Event("note", "Stopped. Your message was not acted on."))
            changes.leave_unanswered(state)
        conversation.has_opened = True
        self.run.save()
        while decide_next_agent(state) not in ("user", None) and self.run.author:
            self.run.emit(Event("note", "The work is on hold. Enter goes on. Or type a message, /undo, or exit."))
            line = await self.read_line("paused")
            if self.is_approval(line):
                return
            await self.obey(line)

    def show(self) -> None:
        """Shows the result once, and after that only what has changed."""
        state, has_host = self.state, self.run.has_host
        result = self.result
        is_told_only = self.gate == "research" and short_view(state, self.stage) == self._findings_seen and has_host
        if self.steps_seen == len(state.history) and (result == self.seen or is_told_only):
            return
        if self.seen and (self.gate == "post" or self.gate == "outline" and has_host):
            self.run.emit(Event("diff", diff_of(self.seen, result)))
        else:
            self._findings_seen = short_view(state, self.stage)
            self.say(self._findings_seen if has_host else result)
        self.mark_as_seen()
        self.list_points()
        more = "talk to the Host" if self.run.has_host else "type feedback"
        self.run.emit(Event("note", f"Enter approves the {self.gate}. Or {more}, /show for all of it, /help, or exit."))

    async def greet(self) -> None:
        if self._has_greeted:
            return
        self._has_greeted = True
        conversation = self.state.conversation
        if conversation.open_question and len(conversation.turns) == self._turns_at_start:
            self.run.emit(Event("said", conversation.open_question))  # it was left open at `exit`
        await self.host.open(self.gate)

    async def read_line(self, prompt: str) -> str:
        self.run.user.prompt = f"{prompt}> "
        line = (await self.run.user.reply()).get_text_content() or ""
        if LEAVING.fullmatch(line):
            raise Paused
        return line

    def is_approval(self, line: str) -> bool:
        """A person's "yes" to the Host's question is an answer. A script cannot have read the question."""
        is_asked = self.state.conversation.open_question and is_person(self.run.author)
        return bool(APPROVAL.fullmatch(line)) and not (is_asked and ANSWER.fullmatch(line))

    def approve(self) -> None:
        try:
            was_edited = self.run.import_edits()
        except BadInput as error:
            return self.run.emit(Event("warning", str(error)))
        if not (was_edited and self.gate == "post"):  # first they see the verdicts on their new words
            self.state.approvals[self.gate] = "author"
            changes.close_question(self.state)
        self.run.save()

    async def obey(self, line: str) -> None:
        try:
            was_edited = self.run.import_edits()
            if line.startswith(("/", "／")):
                self.obey_command(line[1:], was_edited)
            else:
                changes.hear(self.state, self.gate, line)
        except BadInput as error:
            return self.run.emit(Event("warning", str(error)))
        self.run.save()
        await self.host(None)
