"""What is known about a code example in a post."""

from typing import Literal

from pydantic import BaseModel


class Example(BaseModel):
    language: str
    code: str
    status: Literal["quoted", "ran", "failed", "unchecked"] = "unchecked"
    output: str = ""
    runtime: str = ""
    reason: str = ""  # why it failed
