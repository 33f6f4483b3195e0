"""The terminal: it shows events and reads what the author types. Piped or under NO_COLOR, its output is plain."""

import asyncio
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output
from rich.console import Console
from rich.constrain import Constrain
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from copydesk.domain.errors import BadInput, Held
from copydesk.domain.events import Event
from copydesk.domain.text import one_line, printable
from copydesk.markdown import Block, Splice, inlines_in, parse_blocks, splice, walk
from copydesk.markdown.outdenting import outdents

FLAG = re.compile(r"⚠\[[^\]]*\]")
SHOWN_AS_TYPED = ("front_matter", "maths", "comment", "html", "shortcode", "markup", "statement")

PASTE_GAP = 0.1  # seconds; what arrives sooner after Enter was pasted, not typed
WIDEST = 104  # columns of a post
STYLES = {"note": "dim", "warning": "yellow", "+": "green", "-": "red", "@": "dim"}

IS_WINDOWS = os.name == "nt"

COMMANDS = "/help /why /edit /show /diff /undo /redo /add /search /drop /accept /unpin /auto".split()  # noqa: SIM905
COMMANDS += ["/points", "/told", "/forget"]
TYPED_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\ |\S)+""")


class Terminal:
    def __init__(self, to_stderr: bool = False) -> None:
        stream = sys.stderr if to_stderr else sys.stdout
        self.is_plain = not stream.isatty() or bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
        colours: Any = None if self.is_plain else "auto"
        self.console = _Console(file=stream, force_terminal=not self.is_plain, color_system=colours, highlight=False)
        self._live: Live | None = None
        self._spinner = Spinner("dots", style="cyan")
        self._stage, self._detail, self._since, self._retry_at, self._reported = "", "", 0.0, 0.0, 0.0
        self._session: Any = None
        self._spoken = ""  # the Host's answer so far

    @property
    def is_person(self) -> bool:
        return sys.stdin.isatty() and self.console.file.isatty()

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Ctrl-C cancels the work and raises `Held`. At a prompt, or in a script, it still ends the command."""
        task = asyncio.current_task()
        if not (task and self.is_person):
            yield
            return
        presses = 0

        def cancel(*_: object) -> None:
            nonlocal presses
            presses += 1
            if presses > 1:  # the work will not stop
                raise KeyboardInterrupt
            task.get_loop().call_soon_threadsafe(task.cancel)

        previous = signal.signal(signal.SIGINT, cancel)
        try:
            yield
        except asyncio.CancelledError:
            if presses == 1 and not task.uncancel():
                raise Held from None
            raise
        finally:
            signal.signal(signal.SIGINT, previous)

    def say(self, text: str, style: str = "") -> None:
        """Prints plain text. It is never read as markup, and control characters are removed."""
        self.console.print(Text(printable(text), style), soft_wrap=True)

    def emit(self, event: Event) -> None:
        match event.kind:
            case "started":
                self.start(event.text)
            case "finished":
                self.stop()
                role, _, findings = printable(event.text).partition(": ")
                parts = ("✓ ", "green"), (f"{role:<12} ", "bold"), findings, (f"  {event.seconds:.1f} s", "dim")
                self.console.print(Text.assemble(*parts), soft_wrap=True)
            case "progress":
                self._detail = event.text
                if self.is_plain and not self._spoken and time.monotonic() - self._reported > 20:
                    self._reported = time.monotonic()
                    self.say(f"  {event.text}")
            case "wait":
                self._retry_at = time.monotonic() + event.seconds
                self.say(f"{event.text} in {event.seconds:.0f} s.", "yellow")
            case "show":
                self.show(event.text)
            case "stream":
                self.show(event.text, framed=False)
            case "speaking":
                self._speak(printable(event.text))
            case "said":
                self._finish_speaking(printable(event.text))
            case "diff":
                for line in event.text.split("\n"):
                    self.say(line, STYLES.get(line[:1], ""))
            case _:
                self.say(event.text, STYLES.get(event.kind, ""))

    def _speak(self, so_far: str) -> None:
        """The answer takes the spinner's place. Plain output gets only its new words, or all if it began again."""
        if self.is_plain:
            new = so_far.removeprefix(self._spoken) if so_far.startswith(self._spoken) else f"\n{so_far}"
            self.console.print(Text(new), end="", soft_wrap=True)
        self._spoken = so_far

    def _finish_speaking(self, answer: str) -> None:
        self.stop()
        if self.is_plain and self._spoken:
            if answer and answer != self._spoken.rstrip():
                self._speak(answer)
            self.say("")
        elif self.is_plain and answer:
            self.say(answer)
        elif answer or self._spoken:
            self.console.print(Constrain(Text(answer or self._spoken), WIDEST))
        self._spoken = ""

    def show(self, markdown: str, framed: bool = True) -> None:
        if self.is_plain:
            return self.say(f"\n{markdown}")
        from rich.markdown import Markdown
        from rich.padding import Padding
        from rich.panel import Panel

        rendered = Markdown(for_reading(markdown), hyperlinks=False)
        width = min(self.console.width, WIDEST)
        if framed:
            self.console.print(Panel(rendered, border_style="dim", padding=(1, 2), width=width))
        else:
            self.console.print(Constrain(Padding(rendered, (0, 3, 1, 3)), width))

    def start(self, stage: str, quietly: bool = False) -> None:
        """Shows a spinner until `stop`. Plain output gets a line instead, unless `quietly`."""
        self.stop()
        self._stage, self._detail = stage, ""
        self._since = self._reported = time.monotonic()
        if not self.is_plain:
            self._live = Live(console=self.console, get_renderable=self._status, transient=True, refresh_per_second=5)
            self._live.start()
        elif not quietly:
            self.say(f"{stage}…")

    def stop(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _status(self) -> Spinner | Constrain:
        if self._spoken:
            return Constrain(Text(self._spoken), WIDEST)
        now = time.monotonic()
        detail = f"retrying in {self._retry_at - now:.0f} s" if now < self._retry_at else printable(self._detail)
        self._spinner.update(
            text=Text.assemble((f"{self._stage:<12} ", "bold"), (f"{now - self._since:.0f} s  {detail}", "dim"))
        )
        return self._spinner

    async def ask(self, prompt: str, takes_paths: bool = False, typed: str = "") -> str | None:
        """The author's next message, or None at the end of input. From a pipe, each line is a message.

        At a terminal, the line starts as `typed`, Tab completes it, and a paste is one message.
        """
        self.stop()
        if self.console.is_closed:  # nobody can see the question
            return None
        if not sys.stdin.isatty():
            line = self._read_line(prompt)
            self.say(line or "")
            return None if line is None else line.strip()

        typed_early = one_line(_waiting_input())
        if typed_early:
            self.say(f"Not taken as an answer, since it was typed before the question: {typed_early}", "yellow")
        message = await self._read_typed(prompt, takes_paths, typed)
        return None if message is None else await self._with_rest_of_paste(message, takes_paths)

    async def _with_rest_of_paste(self, message: str, takes_paths: bool) -> str:
        """Without bracketed paste, a pasted line end reads as Enter. What follows it at once is more of the message."""
        while True:
            await asyncio.sleep(PASTE_GAP)
            rest = _waiting_input()
            if not rest:
                return message.strip()
            whole_lines, line_end, last_line = rest.rpartition("\n")
            if line_end and not self.is_plain:  # a plain terminal has echoed them itself
                self.say(whole_lines)
            if last_line and self.is_plain:  # the paste has ended inside a line, which only Enter ends
                last_line += self._read_line("") or ""
            elif last_line:
                last_line = await self._read_typed("", takes_paths, last_line) or ""
            message += f"\n{whole_lines}{line_end}{last_line}".removesuffix("\n")

    async def _read_typed(self, prompt: str, takes_paths: bool, typed: str) -> str | None:
        if self.is_plain:
            return self._read_line(prompt)
        if not self._session:
            output = create_output(self.console.file)  # type: ignore[arg-type]
            self._session = PromptSession(output=output, complete_while_typing=False)
        completer = SourcesCompleter() if takes_paths else GateCompleter()
        try:
            line = await self._session.prompt_async([("bold ansicyan", prompt)], completer=completer, default=typed)
        except EOFError:
            return None
        return printable(line)

    async def answer(self, question: str) -> str | None:
        """Piped lines are meant for the gates, so a question is put only to a person at a terminal."""
        if not self.is_person:
            return None
        was_spinning = self._live is not None
        self.stop()
        self.say(question)
        line = await self.ask("> ")
        if was_spinning:
            self.start(self._stage, quietly=True)
        return None if line is None else line.strip()

    def _read_line(self, prompt: str) -> str | None:
        try:
            with _interruptible():  # before the prompt shows, or a quick Ctrl-C would be lost
                self.console.print(Text(prompt), end="")
                line = _typed_text(sys.stdin.buffer.readline())
        except OSError:  # under nohup, or after a hang-up, standard input cannot be read
            return None
        return printable(line).removesuffix("\n") if line else None

    def edit(self, path: Path) -> None:
        editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
        if not editor:
            raise BadInput(f"Set $VISUAL or $EDITOR. Or edit {path} elsewhere, save it, and press Enter here.")
        try:
            subprocess.run([*command_of(editor), str(path.resolve())], check=False)
        except (OSError, ValueError) as error:
            raise BadInput(f"Cannot start {editor!r}: {error}. Check $VISUAL and $EDITOR.") from None


class _Console(Console):
    is_closed = False

    def on_broken_pipe(self) -> None:
        """The reader has gone, as `head` does. Rich would exit here, but the work can go on unseen."""
        self.is_closed = True
        discard_output(self.file)


def discard_output(stream: IO[str]) -> None:
    """Sends all that is still to be written to `stream` nowhere."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _waiting_input() -> str:
    """Takes all that has been typed or pasted and not yet read, without waiting for more."""
    keyboard = create_input(sys.stdin)
    keys = get_typeahead(keyboard)
    with keyboard.raw_mode():
        while more := keyboard.read_keys():
            keys += more
    # Longer data is an escape sequence, such as an arrow key.
    return printable("".join(key.data for key in keys if len(key.data) == 1 or key.key == Keys.BracketedPaste))


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio turns Ctrl-C into a cancellation, which a blocking read would never see."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


class GateCompleter(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        command, space, argument = document.text_before_cursor.partition(" ")
        if command == "/add" and space:  # all the rest is one path
            for path in paths_starting(argument):
                yield Completion(path, -len(argument), display=Path(path).name)
        elif command.startswith("/") and not space:
            for name in COMMANDS:
                if name.startswith(command.lower()):
                    yield Completion(name, -len(command))


class SourcesCompleter(Completer):
    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        words = TYPED_WORD.findall(line)
        typed = words[-1] if words and line.endswith(words[-1]) else ""
        for path in paths_starting("".join(split_words(typed))):
            yield Completion(quoted(path), -len(typed), display=Path(path).name)


def paths_starting(typed: str) -> list[str]:
    """The paths that complete `typed`, a folder with its slash. Hidden ones come only after a dot."""
    start = os.path.split(typed)[1]
    folder = typed.removesuffix(start)
    try:
        entries = sorted(Path(folder).expanduser().iterdir())
    except (OSError, RuntimeError, ValueError):
        return []

    paths = []
    for entry in entries:
        is_hidden = entry.name.startswith(".") and not start.startswith(".")
        if entry.name.lower().startswith(start.lower()) and entry.name.isprintable() and not is_hidden:
            ending = os.sep if os.path.isdir(entry) else ""  # noqa: PTH112 (it never raises)
            paths.append(folder + entry.name + ending)
    return paths


def split_words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if IS_WINDOWS:
        lexer.escape, lexer.quotes = "", '"'
    try:
        return list(lexer)
    except ValueError:  # an apostrophe in a name, and no quotation
        return line.split()


def quoted(word: str) -> str:
    """Quotes `word` so that `split_words` and the shell read it back as one."""
    if IS_WINDOWS:
        return f'"{word}"' if " " in word else word
    is_plain = word.replace("~", "").translate(str.maketrans("", "", "/.-_")).isalnum()
    return word if is_plain else shlex.quote(word)


def command_of(line: str) -> list[str]:
    """Splits a line into a program and its arguments. A bare path needs no quotes, even with spaces in it."""
    words = [line] if shutil.which(line) else split_words(line)
    return [shutil.which(words[0]) or words[0], *words[1:]]  # on Windows, `code` is code.cmd


def for_reading(markdown: str) -> str:
    """Prepares Markdown for rich: footnotes become [1], flags stand out, and markup is shown as it was typed."""
    text = printable(markdown)
    blocks = parse_blocks(text)
    changes = outdents(blocks)
    for block in walk(blocks):
        if block.kind in SHOWN_AS_TYPED:
            changes.append(Splice(block.start, block.end, _fenced(block.text)))
        elif block.kind == "footnote":
            changes += _footnote_label(block)
        for offset, words in block.inline_texts:
            for flag in FLAG.finditer(words):
                changes.append(Splice(offset + flag.start(), offset + flag.end(), f"**`{flag[0]}`**"))
    for inline in inlines_in(blocks):
        if inline.kind == "footnote":
            changes.append(Splice(inline.start, inline.end, f"\\[{inline.name}\\]"))
        elif inline.kind in ("html", "comment"):
            changes.append(Splice(inline.start, inline.end, inline.text.replace("<", "\\<")))
    return splice(text, changes).replace("&#", "&amp;#")  # an entity could spell a control character


def _fenced(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{text}\n{fence}"


def _footnote_label(footnote: Block) -> list[Splice]:
    """Makes a footnote a bullet with its own label, since a numbered list would count the footnotes anew."""
    name = footnote.info.removeprefix("^")
    label = f"[^{name}]:"
    at = footnote.text.find(label)
    if at < 0:
        return []
    start = footnote.start + at
    return [Splice(start, start + len(label), f"- \\[{name}\\]")]


def _typed_text(line: bytes) -> str:
    """Windows says that a pipe is in its ANSI code page, though most programs write UTF-8 to one."""
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return line.decode(sys.stdin.encoding, "replace")
