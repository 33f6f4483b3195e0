"""What is known about a code example or a diagram in a post."""

from typing import Literal

from pydantic import BaseModel

Status = Literal["quoted", "ran", "failed", "unchecked"]
EXPERIMENT = "experiment"  # the `location` of the source that an experiment makes


class Example(BaseModel):
    language: str
    code: str
    status: Status = "unchecked"
    shown: str = ""  # its output, according to the post
    output: str = ""  # what it really printed
    runtime: str = ""  # what it ran on
    reason: str = ""  # why it failed, or was not run

    @property
    def is_diagram(self) -> bool:
        return self.language == "mermaid"

    @property
    def label(self) -> str:
        """A few words by which a person or the Writer can find it."""
        first_line = self.code.strip().partition("\n")[0]
        kind = "diagram" if self.is_diagram else "example"
        return f"the {kind} that begins “{first_line[:60]}”"
