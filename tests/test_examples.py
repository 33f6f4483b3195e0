import io
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

from copydesk.store.journal import Journal
from tests import ROOT


def test_the_dialog_remembers(model, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("Hello\nAgain\nexit\n"))
    runpy.run_path(ROOT / "examples/dialog.py")
    assert "You have said 2 things, the last being: Again" in capsys.readouterr().out


def test_the_custom_stage(model):
    state = runpy.run_path(ROOT / "examples/custom_stage.py")["state"]
    assert state.status == "done" and "*1 min read*" in Path(state.run_dir, "final.md").read_text()


def test_an_agent_of_the_users_own_is_the_critic_and_is_not_paid_twice(model):
    model.hook = lambda request: (
        "sceptical" in str(request.body["messages"][0]) and request.reply('{"score": 9, "pass": true}')
    )
    state = runpy.run_path(ROOT / "examples/own_agent.py")["state"]
    (asked,) = [request for request in model.requests if "sceptical" in str(request.body["messages"][0])]
    assert "<dossier>" in asked.prompt and (state.status, state.review.score) == ("done", 9)
    assert [answer.model for answer in Journal(Path(state.run_dir), "").paid if answer.role == "critic"] == ["sceptic"]


def test_a_role_calls_the_tool_that_it_was_given(model):
    def use_the_tool(request):
        if request.role == "writer" and request.body["messages"][-1]["role"] != "tool":
            function = {"name": "house_term", "arguments": '{"word": "WAL"}'}
            return request.reply("", "tool_calls", tool_calls=[{"index": 0, "id": "1", "function": function}])

    model.hook = use_the_tool
    state = runpy.run_path(ROOT / "examples/tools.py")["state"]
    result = model.asked("writer")[1].body["messages"][-1]
    assert (state.status, result["role"], result["content"]) == ("done", "tool", "write-ahead log")
    assert {request.role for request in model.requests if "house_term" in str(request.body.get("tools"))} == {"writer"}


def test_tracing_middleware_sees_every_role(model):
    done = subprocess.run(
        [sys.executable, "-m", "examples.tracing"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
    )
    for role in ("researcher", "outliner", "writer", "fact_checker", "editor", "critic"):
        assert f"invoke_agent {role}" in done.stdout, done.stderr


def test_a_users_type_checker_sees_the_public_api(monkeypatch):
    from mypy import api

    Path("use.py").write_text("from copydesk import run_blog_team, Dsk\nreveal_type(run_blog_team('x').markdown)\n")
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    report, _, _ = api.run(["use.py", "--follow-imports=silent", "--no-site-packages", "--ignore-missing-imports"])
    assert re.search(r'Revealed type is "(builtins.)?str"', report) and 'no attribute "Dsk"' in report
