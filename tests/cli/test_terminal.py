import io
from pathlib import Path

import pytest
from prompt_toolkit.document import Document
from rich.console import Console
from rich.markdown import Markdown

from copydesk.cli.terminal import (
    GateCompleter,
    SourcesCompleter,
    Terminal,
    command_of,
    for_reading,
    split_words,
)
from copydesk.domain.events import Event
from tests import SOURCES, TOPIC


def completed(completer, line):
    found = completer.get_completions(Document(line), None)
    return [line[: len(line) + completion.start_position] + completion.text for completion in found]


@pytest.mark.parametrize(
    ("completer", "line", "lines"),
    [
        (GateCompleter(), "/un", ["/undo", "/unpin"]),
        (GateCompleter(), "/add my notes/w", ["/add my notes/WAL.md"]),
        (GateCompleter(), "say more about my", []),
        (SourcesCompleter(), "a.md my", ["a.md 'my notes/'"]),
        (SourcesCompleter(), "'my notes/'", ["'my notes/WAL.md'"]),
        (SourcesCompleter(), "my\\ notes/.", ["'my notes/.hidden'"]),
        (SourcesCompleter(), "~nobody-at-all/", []),
    ],
)
def test_tab_completes_commands_and_paths(completer, line, lines):
    Path("my notes").mkdir()
    Path("my notes/WAL.md").touch()
    Path("my notes/.hidden").touch()
    assert completed(completer, line) == lines


def test_a_mistyped_path_is_asked_for_again_and_the_topic_kept(cli):
    run = cli(typed=[TOPIC, str(SOURCES)[:-1], SOURCES, "exit"])
    assert (run.code, run.state.topic, len(run.state.sources)) == (0, TOPIC, 3) and f"mean {SOURCES}?" in run.out


def test_input_that_ends_after_a_mistyped_path_costs_nothing(cli, model):
    assert cli(typed=[TOPIC, "nowhere"]).code == 2 and not model.requests


def test_backslashes_survive_on_windows(monkeypatch):
    monkeypatch.setattr("copydesk.cli.terminal.IS_WINDOWS", True)
    assert command_of(r'"C:\Program Files\ed.exe" -w') == [r"C:\Program Files\ed.exe", "-w"]
    assert split_words(r"C:\it's\a.md D:\b#1.md") == [r"C:\it's\a.md", r"D:\b#1.md"]


def test_an_editors_bare_path_needs_no_quotes(monkeypatch):
    editor = Path("my editor").resolve()
    editor.write_text('#!/bin/sh\necho edited > "$1"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("EDITOR", str(editor))
    Terminal().edit(Path("post.md"))
    assert Path("post.md").read_text() == "edited\n"


@pytest.mark.parametrize("kind", ["stream", "one from the future"])
def test_plain_output_shows_any_event_as_text(capsys, kind):
    Terminal().emit(Event(kind, "**Bold** [red]text\x1b"))
    assert capsys.readouterr().out.strip() == "**Bold** [red]text"


def test_runs_shows_the_language(cli, write):
    write(typed=["exit"])
    assert cli("runs", "--json").json["runs"][0]["lang"] == "en"


def drawn(markdown):
    console = Console(width=80, file=io.StringIO())
    console.print(Markdown(for_reading(markdown)))
    return [line.strip() for line in console.file.getvalue().split("\n")]


@pytest.mark.parametrize(
    "lines",
    [
        ["+++", 'title = "Hi"', "draft = false", "+++"],
        ["---", "title: Hi", "tags: [a, b]", "---"],
        ["$$", "a_1 * b_2 * c", "$$"],
        ["<!--more-->"],
        ["<details>"],
        ["Press <kbd>Enter</kbd> now. <!-- copydesk: accept -->"],
    ],
)
def test_a_gate_shows_front_matter_and_markup_as_typed(lines):
    shown = drawn("\n".join(lines) + "\n\nWords.\n")
    assert [line for line in shown if line] == [*lines, "Words."]


def test_a_gate_keeps_each_footnotes_label_and_leaves_code_alone():
    shown = drawn("One.[^1] Two.[^me] Three.[^7] `[^0]` ⚠[unsupported]\n\n[^1]: A.\n[^7]: B.\n[^me]: Mine.\n")
    assert shown[0] == "One.[1] Two.[me] Three.[7] [^0] ⚠[unsupported]"
    assert [line for line in shown[1:] if line] == ["• [1] A.", "• [7] B.", "• [me] Mine."]


def test_what_stands_in_an_admonition_is_not_drawn_as_code():
    assert "It is so.[1] ⚠[unsupported]" in drawn("!!! note\n\n    It is *so*.[^1] ⚠[unsupported]")
