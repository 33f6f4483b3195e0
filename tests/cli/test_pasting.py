"""Pastes and early keys at a gate, in a real terminal with no bracketed paste."""

import json
import os
import sys
from pathlib import Path

import pexpect
import pytest

from tests import ROOT, SOURCES, TOPIC

PASTE = "First, say why.\r\rThen say how."


@pytest.mark.parametrize("variables", [{"TERM": "xterm"}, {"TERM": "xterm", "NO_COLOR": "1"}], ids=["rich", "plain"])
def test_a_paste_is_one_message_and_early_keys_approve_nothing(model, variables):
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= variables | {"PROMPT_TOOLKIT_NO_CPR": "1"}
    arguments = [str(ROOT / "run.py"), "write", TOPIC, "-s", str(SOURCES), "--length", "200", "--no-run-code"]
    session = pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=120, env=environment)

    def type_early(request):
        if request.role == "researcher":
            session.send("\rok\r")

    model.hook = type_early
    session.expect("Enter means no address.(?s:.*)>")
    session.send("\r")
    session.expect("typed before the question: ok")
    session.expect("research>")
    model.hook = lambda request: False
    session.send(f"{PASTE}\r")
    session.expect("Enter approves the research")
    session.expect("research>")
    session.send(PASTE)  # it ends inside a line, so the message waits for Enter
    session.expect("Then say how.")
    session.send(" And when.\r")
    session.expect("Enter approves the research")
    session.expect("research>")
    session.send("exit\r")
    session.expect(pexpect.EOF)

    state = json.loads(next(Path("runs").glob("*/state.json")).read_text())
    message = "Author: First, say why.\n\nThen say how."
    assert [line for line in state["history"] if line.startswith("Author")] == [message, f"{message} And when."]
    assert state["approvals"] == {}
