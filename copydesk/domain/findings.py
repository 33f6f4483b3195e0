"""What the Researchers bring back."""

from pydantic import BaseModel

from copydesk.domain.evidence import Fact


class Findings(BaseModel):
    facts: list[Fact]
    conflicts: list[str] = []  # what is outdated, or where sources disagree
    risks: list[str] = []
    open_questions: list[str] = []
    disputed: list[str] = []  # the sub-questions of a report on which sources disagree
    dropped: list[str] = []  # facts that the author struck out
    share_read: float | None = None  # of the sources' text, from 0 to 1
