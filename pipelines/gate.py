"""A gate: the author approves, steers or leaves. Each line they type is one turn of the stage's loop."""

import re

from agentscope.message import Msg

from copydesk.agents.user import UserAgent
from copydesk.domain.errors import BadInput, Paused
from copydesk.domain.events import Event
from copydesk.edits.diff import diff_of
from copydesk.pipelines import changes
from copydesk.pipelines.actions import Commands
from copydesk.pipelines.run import Run
from copydesk.pipelines.supervisor import open_gate
from copydesk.state.state import GateName

YES = (
    r"ok(ay)?|y(es|ep|eah)?|lgtm|looks (good|great|fine)( to me)?|(very )?good|great|fine|perfect|approved?|sure|thanks"
    r"|go( on| ahead)?|continue|next|ship it|👍|好的?|很好|可以了?|行|没问题|同意|通过|继续|是的?|不错|确认"
)
APPROVAL = re.compile(rf"(?:(?:{YES})[\s,.!，。！]*)*", re.I)
LEAVING = re.compile(r"/?(exit|quit|退出)[.!。！]?", re.I)


class Gate(Commands):
    name = "user"

    def __init__(self, run: Run, gate: GateName) -> None:
        super().__init__(run, gate)
        self._last_shown: tuple[int, str] | None = None
        # A post that they have read already is not shown whole again.
        self._post_read = run.state.markdown if run.state.agenda.has_feedback_waiting else ""

    @property
    def is_due(self) -> bool:
        return open_gate(self.state) == self.gate

    async def __call__(self, x: Msg | None) -> Msg | None:
        """The hand-off passes through, to the stage that works next."""
        if not self.is_due:
            return x
        if not self.run.author:
            self.state.approvals[self.gate] = "auto"
        else:
            self.show()
            reply = await UserAgent(self.gate, self.run.author.ask).reply(x)
            try:
                self.obey(reply.get_text_content() or "")
            except BadInput as error:
                self.run.emit(Event("warning", str(error)))
                return x
        self.run.save()
        return x

    def show(self) -> None:
        view = self.view(self.state)
        if self._last_shown == (len(self.state.history), view):
            return
        self._last_shown = len(self.state.history), view
        if self.gate == "post":
            self.show_post(view)
        else:
            self.say(view)
        self.run.emit(Event("note", f"Enter approves the {self.gate}. Or type feedback, /help, or exit."))

    def show_post(self, markdown: str) -> None:
        if self._post_read:
            self.run.emit(Event("diff", diff_of(self._post_read, markdown)))
            self.run.emit(Event("note", "/show shows the whole post."))
        else:
            self.say(markdown)
        self._post_read = markdown
        points = "".join(f"\n{number}. {point}" for number, point in enumerate(self.state.open_points, 1))
        if points:
            self.say(f"## Open points\n{points}\n")

    def obey(self, line: str) -> None:
        if LEAVING.fullmatch(line):
            raise Paused
        was_edited = self.run.import_edits()
        if APPROVAL.fullmatch(line):
            if not (was_edited and self.gate == "post"):  # first they see the verdicts on their new words
                self.state.approvals[self.gate] = "author"
        elif line.startswith(("/", "／")):
            self.obey_command(line[1:], was_edited)
        else:
            with self.run.undoable():
                changes.add_feedback(self.state, self.stage, line)
