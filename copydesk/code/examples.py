"""Finds a post's code examples, and splits each into what a reader types and what the post says that it prints."""

import doctest
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from textwrap import dedent

from copydesk.code.comments import Comments, read_comments
from copydesk.code.languages import NAMES, language_named, tree_of
from copydesk.domain.post import Post, Section, Span, ranges_of, without_accept_mark
from copydesk.markdown import Block, parse_blocks, plain_text, walk

GAP = re.compile(r"^\s*(?:#|//)?\s*(?:\.\.\.|…)\s*$", re.M)  # a line that stands for lines left out
FILE_NAME = r"(?:\w[\w-]*/)*(?:\w[\w-]*(?:\.\w+)+|\.\w[\w.-]*\w|Makefile)"
FILE_IN_COMMENT = re.compile(rf"(?:#|//)\s*(?:file(?:name)?:\s*)?({FILE_NAME})(?![\w.(/])", re.I)
FILE_IN_TITLE = re.compile(rf"""\b(?:title|file(?:name)?)=["']?({FILE_NAME})(?![\w./-])""")
# "Save this as `app.py`:", "Given this `.env` file:", or the name alone.
FILE_IN_TEXT = re.compile(
    rf"(?:^\W*|(?:\b(?:save|put|create|given|take|with this|with an?)\b|保存|创建|新建|写入)[^`.。]*)`({FILE_NAME})`"
    r"[^`.。]{0,30}[:：]\W*$",
    re.I,
)
COMMENT = re.compile(r"(?:#|//).*")
SENTENCE_END = re.compile(r"[.!?]\s+|[。！？](?=.)")
SAYS_IT_FAILS = re.compile(
    r"\b(?:this|it|that|code|program|line|example|following) (?:\w+ )?(?:fail|throw|panic|crash|deadlock)(?:e?s)?\b"
    r"|(?:n't|not|never|fails to) (?:compile|parse)\b|compiler (?:rejects|refuses)"
    r"|(?:syntax|compiler?|compile-time|compilation) error"
    r"|(?:#|//)\W*(?:error|throws|panics|fails|wrong|invalid|illegal|bad)\b"
    r"|❌|报错|会抛出|编译(?:失败|错误|不过)|(?:无法|不能)(?:通过)?编译",
    re.I,
)

LONG_PROMPT = re.compile(r"^(?:\([\w.-]+\) )?(?:\[?[\w.-]+@[\w.-]+(?:[: ][^\s$#]*)?[$#]|\$) ")  # (venv) ann@box:~$
OPENS_MORE = re.compile(r"""<<|\b(?:for|while|until|if|case)\b|["'({]|[|&] *$""")
LONGEST_COMMAND = 100  # lines

PLAIN_TAGS = ("text", "txt", "plaintext", "plain")
TAGS_OF_ANNOUNCED_OUTPUT = ("", "console", "shell", "bash", "sh", "log")
TAG = re.compile(r"[\w+#-]*")  # `python` in `python title="a.py"` and in `{.python}`
ANNOUNCES_OUTPUT = re.compile(
    r"(?:\b(?:prints?|outputs?|output is|you(?: should| will|'ll) see)(?: out| this| the following(?: output)?)?"
    r"|(?:输出|打印|运行|执行)结果|输出|打印)(?:如下|为|是)?\W*[:：]\W*$",
    re.I,
)
# "Run it and check the output:" may stand above a command as well.
MAY_ANNOUNCE_A_COMMAND = re.compile(
    r"\b(?:the|its|your) (?:\w+ )?output\W*$|(?:查看|检查|重定向|命令).*[:：]\W*$", re.I
)
OUTPUT_LABELS = ("output", "expected output", "result", "输出", "输出结果", "运行结果", "结果")


@dataclass
class CodeExample:
    """What a fence holds. Its status, once it has one, is the `Example` on its span."""

    language: str
    code: str  # all that is in the fence
    steps: list[str] = field(default_factory=list)  # in a session, what is typed at each prompt
    shown: str = ""  # the output, according to the post
    title: str = ""  # the file's name, if the fence or the line above it gives one
    around: str = ""  # the sentences directly above and below it

    @classmethod
    def of(cls, tag: str, code: str) -> "CodeExample":
        example = cls(language_named(tag).name, code)
        lines = [LONG_PROMPT.sub("$ ", line) for line in dedent(code).strip("\n").split("\n")]
        if example.language in ("python", "") and _has_prompt(lines, ">>> "):
            example.language = "python"
            example._read_doctest()
        elif example.language == "shell" and _has_prompt(lines, "$ "):
            example._read_console(lines)
        elif tag.lower() in ("console", "shell-session"):
            example.language = "console"  # with no prompt that we know, nothing tells a command from its output
        return example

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
        name = named[1] if named else self.title
        suffix = language_named(self.language).suffix
        is_another_file = self.language in ("python", "javascript", "go") and not name.endswith(suffix)
        return "" if is_another_file else name  # as in "Put this beside `.env`:"

    @cached_property
    def comments(self) -> Comments:
        return Comments([], self.program) if self.steps else read_comments(self.language, self.program)

    @property
    def remarks(self) -> str:
        """What the post says about the example, in its comments and in the sentences around it."""
        return "\n".join([*COMMENT.findall(self.program), self.around])

    @property
    def is_meant_to_fail(self) -> bool:
        return bool(SAYS_IT_FAILS.search(self.remarks))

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
    """Whether the first line that is not a comment starts with the prompt."""
    typed = [line for line in lines if line.strip() and not line.startswith("#")]
    return bool(typed) and typed[0].startswith(prompt)


@dataclass
class PlacedExample:
    """An example in its place in a post."""

    example: CodeExample
    span: Span
    output_span: Span | None = None  # the fence that shows its output, if that has one of its own
    is_vouched: bool = False

    @property
    def is_authors(self) -> bool:
        """Whether the author typed the output shown, rather than the team."""
        return (self.output_span or self.span).pinned


def find_examples(post: Post, added: Collection[str] = ()) -> list[PlacedExample]:
    """The examples in reading order. Output is looked for only below a built-in language or an `added` one."""
    runnable = {*added, *NAMES}
    return [placed for section in post.all_sections for placed in _examples_in(section, runnable)]


def _examples_in(section: Section, runnable: Collection[str]) -> Iterator[PlacedExample]:
    if not any(span.literal for span in section.spans):
        return
    leaves = _leaves_of(section.text)
    ends = [end for _, end in ranges_of(section.spans)]

    def span_of(block: Block) -> Span:
        return section.spans[bisect_left(ends, block.end)]

    outputs: set[int] = set()  # where they start
    for at, block in enumerate(leaves):
        if not block.is_listing or block.start in outputs:
            continue
        above = _words_of(leaves[at - 1 : at])
        named = FILE_IN_TITLE.search(block.info) or FILE_IN_TEXT.search(above[-200:])
        if _tag(block) in PLAIN_TAGS and not named:
            continue
        span = span_of(block)
        placed = PlacedExample(CodeExample.of(_tag(block), block.content), span)
        placed.example.title = named[1] if named else ""
        following = [later for later in leaves[at + 1 : at + 5] if not _is_accept_mark(later)]
        last = block
        output = _output_among(following)
        if output and placed.example.language in runnable and not placed.example.shown:
            placed.example.shown = output.content.strip()
            placed.output_span = span_of(output)
            outputs.add(output.start)
            last = output
        end = leaves.index(last, at) + 1
        placed.is_vouched = any(map(_is_accept_mark, leaves[at + 1 : end + 1]))
        below = SENTENCE_END.split(_words_of(leaves[end : end + 1]))[0]
        introduces_the_next = below.endswith((":", "："))
        placed.example.around = SENTENCE_END.split(above)[-1] + ("" if introduces_the_next else f"\n{below}")
        if span.literal and block.content.strip():
            yield placed


@lru_cache(4096)
def _leaves_of(markdown: str) -> tuple[Block, ...]:
    """The innermost blocks. They are cached, since the Supervisor looks at the examples before every step."""
    return tuple(block for block in walk(parse_blocks(markdown, front_matter=False)) if not block.children)


def _words_of(blocks: Iterable[Block]) -> str:
    return " ".join(block.content.strip() for block in blocks if block.kind == "paragraph")


def _output_among(following: list[Block]) -> Block | None:
    """The fence that shows an example's output: directly below it, or below a line such as "It prints:"."""
    tags = [*PLAIN_TAGS, "output"]
    if following and following[0].kind == "paragraph":
        words = plain_text(following[0].content)
        if not _announces_output(words):
            tags = ["output"]
        elif not MAY_ANNOUNCE_A_COMMAND.search(words[-80:]):
            tags += TAGS_OF_ANNOUNCED_OUTPUT
        following = following[1:]
    if not following or not following[0].is_listing or _tag(following[0]) not in tags:
        return None
    fence = following[0]
    is_its_own_example = FILE_IN_TITLE.search(fence.info) or CodeExample.of(_tag(fence), fence.content).steps
    return None if is_its_own_example else fence


def _announces_output(words: str) -> bool:
    return words.rstrip(":： ").lower() in OUTPUT_LABELS or bool(ANNOUNCES_OUTPUT.search(words[-80:]))


def _tag(block: Block) -> str:
    tag = TAG.match(block.info.lstrip("{. "))
    return tag[0].lower() if tag else ""


def _is_accept_mark(block: Block) -> bool:
    return block.kind == "comment" and not without_accept_mark(block.text).strip()
