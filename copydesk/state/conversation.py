"""What the author and the Host have said, and what of it holds for the rest of the run."""

from typing import Literal

from pydantic import BaseModel

from copydesk.domain.off_record import OffRecord, pattern_of
from copydesk.domain.text import one_line, sentence_ranges

GateName = Literal["research", "outline", "post"]
CORRECTED = "[corrected later]"
QUESTION_MARKS = ("?", "？")


class Turn(BaseModel):
    speaker: Literal["author", "host"]
    text: str
    actions: str = ""  # the Host's, as JSON
    done: list[str] = []  # what came of them, a line each

    @property
    def question(self) -> str:
        """The question that the Host puts in the last paragraph of this turn, if there is one."""
        paragraph = one_line(self.text.rpartition("\n\n")[2]) if self.speaker == "host" else ""
        sentences = [paragraph[start:end] for start, end in sentence_ranges(paragraph)]
        return " ".join(sentence for sentence in sentences if sentence.endswith(QUESTION_MARKS))


class Unanswered(BaseModel):
    """The author's last line still waits for the Host."""

    gate: GateName
    unpin: bool = False  # it came with `revise --unpin`


class Statement(BaseModel):
    """A fact or an opinion, in the author's own words."""

    words: str
    question: str = ""  # that it answers
    corrects: str = ""  # the earlier sentence that it mends, without the wrong words


class Conversation(BaseModel):
    turns: list[Turn] = []
    unanswered: Unanswered | None = None
    has_opened: bool = False  # the Host has had its chance to speak first
    statements: list[Statement] = []
    corrected: list[str] = []  # words of the notes that a later statement replaces
    preferences: list[str] = []  # they hold for the rest of the run
    off_record: OffRecord = OffRecord()
    chosen_title: str = ""  # picked before there was a draft
    numbered: list[str] = []  # the failing sentences, in the order in which they were last listed

    @property
    def open_question(self) -> str:
        return self.turns[-1].question if self.turns else ""

    @property
    def new_lines(self) -> list[str]:
        """What the author has typed since the Host last spoke."""
        lines: list[str] = []
        for turn in reversed(self.turns):
            if turn.speaker == "host":
                break
            lines.insert(0, turn.text)
        return lines

    def publishable(self, notes: str) -> str:
        """The notes without what is off the record, or has been corrected since."""
        return pattern_of(self.corrected).sub(CORRECTED, self.off_record.hidden(notes))

    def outlast_undo(self, restored: "Conversation") -> None:
        """An undo takes back no line that was said, and puts nothing back on the record."""
        restored.turns, restored.has_opened = self.turns, self.has_opened
        restored.off_record.add(self.off_record.words)
        restored.numbered, restored.unanswered = self.numbered, None
