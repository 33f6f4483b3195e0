"""A code example, split into what a reader would type and what the post says that it prints."""

import doctest
import re
from dataclasses import dataclass, field
from textwrap import dedent

from copydesk.listings.languages import language_named
from copydesk.listings.trees import tree_of

FILE_IN_COMMENT = re.compile(r"(?:#|//)\s*(?:file(?:name)?:\s*)?(\w[\w-]*\.\w+)(?![\w.(])", re.I)

LONG_PROMPT = re.compile(r"^(?:\([\w.-]+\) )?(?:\[?[\w.-]+@[\w.-]+(?:[: ][^\s$#]*)?[$#]|\$) ")  # (venv) ann@box:~$
OPENS_MORE = re.compile(r"""<<|\b(?:for|while|until|if|case)\b|["'({]|[|&] *$""")
LONGEST_COMMAND = 100  # lines


@dataclass
class Listing:
    language: str
    code: str  # all that is in the fence
    steps: list[str] = field(default_factory=list)  # in a session, what is typed at each prompt
    shown: str = ""  # the output, according to the post
    title: str = ""  # the file's name, if the fence gives one

    @classmethod
    def of(cls, tag: str, code: str) -> "Listing":
        listing = cls(language_named(tag).name, code)
        lines = [LONG_PROMPT.sub("$ ", line) for line in dedent(code).strip("\n").split("\n")]
        if listing.language in ("python", "") and _has_prompt(lines, ">>> "):
            listing.language = "python"
            listing._read_doctest()
        elif listing.language == "shell" and _has_prompt(lines, "$ "):
            listing._read_console(lines)
        elif tag.lower() in ("console", "shell-session"):
            listing.language = "console"  # with no prompt that we know, nothing tells a command from its output
        return listing

    @property
    def program(self) -> str:
        """The code without prompts or output."""
        return "\n".join(self.steps) if self.steps else dedent(self.code)

    @property
    def file(self) -> str:
        """The name that its title or its first comment gives it, by which later examples can use it."""
        if self.steps:
            return ""
        lines = [line for line in self.program.split("\n") if line.strip() and not line.startswith("#!")]
        named = FILE_IN_COMMENT.match(lines[0]) if lines else None
        return named[1] if named else self.title

    def _read_doctest(self) -> None:
        try:
            examples = doctest.DocTestParser().get_examples(self.code)
        except ValueError:  # unevenly indented
            self.language = "console"
            return
        self.steps = [example.source.rstrip("\n") for example in examples]
        answers = [example.exc_msg or example.want for example in examples]
        self.shown = "".join(answers).replace(doctest.BLANKLINE_MARKER, "").strip()

    def _read_console(self, lines: list[str]) -> None:
        printed: list[str] = []
        last_typed = 0  # the line on which the latest command ends
        for at, line in enumerate(lines):
            if self.steps and (at <= last_typed or self.steps[-1].endswith("\\")):
                self.steps[-1] += "\n" + line.removeprefix("> ")
            elif line.startswith("$ "):
                self.steps.append(line.removeprefix("$ "))
                last_typed = at + _lines_to_finish(self.steps[-1], lines[at + 1 : at + LONGEST_COMMAND])
            elif self.steps and line.startswith("> ") and not printed:
                self.steps[-1] += "\n" + line.removeprefix("> ")
            elif line.strip() != "$" and not line.startswith("# "):
                printed.append(line)
        self.shown = "\n".join(printed).strip()


def _lines_to_finish(command: str, following: list[str]) -> int:
    """How many of the lines below belong to a command that is not whole without them, as a loop or a here-document."""
    if not OPENS_MORE.search(command):
        return 0
    for count, line in enumerate([*following, "$ "]):
        if not tree_of("shell", command + "\n").has_error:
            return count
        if line.startswith("$ "):
            break
        command += "\n" + line.removeprefix("> ")
    return 0


def _has_prompt(lines: list[str], prompt: str) -> bool:
    """Whether the first line that is no comment starts with it."""
    typed = [line for line in lines if line.strip() and not line.startswith("#")]
    return bool(typed) and typed[0].startswith(prompt)
