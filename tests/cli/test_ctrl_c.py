"""Ctrl-C in a real terminal: it returns to the prompt, and at the prompt it leaves."""

import os
import sys
import threading

import pexpect

from copydesk.store.folder import Folder
from tests import ROOT


def test_ctrl_c_stops_an_answer_or_the_work_and_loses_nothing(write, model):
    run = write("--max-revisions", 0)
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    arguments = [str(ROOT / "run.py"), "revise", "latest", "Rework section 1.", "--gates"]
    interrupted, released = ["writer"], threading.Event()

    def interrupt(request):
        if request.role in interrupted:
            interrupted.clear()
            session.sendintr()
            released.wait(120)

    model.hook = interrupt
    session = pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=120, env=environment)
    session.expect("paused>")
    assert (run.dir / "final.md").read_text() == run.final
    session.sendline("")
    session.expect("post>")
    interrupted.append("host")
    session.sendline("Is it too long?")
    session.expect("Your message was not acted on(?s:.*)post>")
    session.sendline("/told")
    session.expect("nothing that it keeps(?s:.*)post>")
    session.sendintr()
    session.expect(pexpect.EOF)
    released.set()

    state = Folder(run.dir).load()
    assert session.wait() == 130 and state.markdown != run.final and not state.conversation.unanswered
    assert "Is it too long?" in [turn.text for turn in state.conversation.turns]
