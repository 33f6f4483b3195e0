"""Runs that an earlier release stored open whole."""

import json
import shutil
from pathlib import Path

import pytest

from copydesk.domain import FORMAT_VERSION
from copydesk.store.migrations import MIGRATIONS
from tests import ROOT

UNFINISHED = ["at-research", "at-outline", "at-post", "halfway"]


def stored(name):
    shutil.copytree(ROOT / "tests/fixtures" / name, "runs/old")
    return json.loads(Path("runs/old/state.json").read_bytes())


def test_there_is_a_migration_for_each_format():
    assert len(MIGRATIONS) + 1 == FORMAT_VERSION


def test_a_finished_run_resumes_and_exports_with_no_call_and_can_be_revised(cli, model):
    stored("format-1")
    final = Path("runs/old/final.md").read_text()
    assert cli("resume", "old").final == final
    for to in ("markdown", "html", "hugo", "devto", "wechat"):
        assert cli("export", "old", "--to", to, "-o", to).code == 0
    assert not model.requests
    run = cli("revise", "old", "Blunter.", "--section", 1, typed=["/undo", "/undo", "exit"])
    assert (run.code, run.final) == (0, final) and model.asked("writer")


def test_a_finished_run_exports_although_it_would_now_be_rendered_otherwise(cli):
    saved = stored("format-1")
    saved["sources"][0]["title"] = "Another title"
    Path("runs/old/state.json").write_text(json.dumps(saved))
    assert cli("export", "old", "--to", "markdown", "-o", "post.md").code == 0


@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_run_opens_whole_and_does_no_finished_stage_again(cli, model, name):
    saved = stored(f"format-1-{name}")
    run = cli("resume", "old", "--auto", "--base-url", model.url)
    state, roles = run.state, {request.role for request in model.requests}
    assert state.status == "done" and state.history[: len(saved["history"])] == saved["history"]
    assert [fact.text for fact in state.facts] == [fact["text"] for fact in saved["research"]["facts"]]
    assert len(state.feedback) == len(saved["feedback"]) and "researcher" not in roles
    assert ("outliner" in roles, "writer" in roles) == (not saved["outline"], not saved["draft"])
    assert name != "at-post" or not roles
