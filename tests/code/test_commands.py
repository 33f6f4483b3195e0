"""Examples and diagrams, through the real commands."""

import json
import shutil
from pathlib import Path

import pytest

from copydesk.code.sandbox import Sandbox
from tests.answers import answer
from tests.answers.text import appended

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
WRONG_SUM = "```python\nprint(2 + 2)\n```\n\n```text\n5\n```"


def blocks_of(run):
    return json.loads((run.dir / "evidence.json").read_text())["blocks"]


def draft_with(model, markdown):
    """The Writer ends its first draft with `markdown`."""

    def hook(request):
        if request.role == "writer" and len(model.asked("writer")) == 1:
            return request.reply(appended(answer(request.body), f"\n\n{markdown}"))

    model.hook = hook


def test_without_the_flag_nothing_runs_and_unreal_output_goes_back_to_the_writer(write, model, monkeypatch):
    monkeypatch.setattr("asyncio.create_subprocess_exec", lambda *args, **options: pytest.fail("something was run"))
    draft_with(model, WRONG_SUM)
    run = write("--max-revisions", 1)
    assert "Correct or remove the example that begins “print(2 + 2)”" in model.asked("writer")[1].prompt
    assert run.state.revision_count == 1


def test_with_no_sandbox_it_refuses_before_any_call(write, model, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    run = write("--run-code")
    assert run.code == 2 and "sandbox" in run.err
    assert not model.requests and not list(Path().glob("runs/*/state.json"))


@needs_sandbox
def test_a_failed_example_counts_as_a_failing_sentence_until_it_is_mended(write, cli, model):
    draft_with(model, WRONG_SUM)
    run = write("--run-code", "--max-revisions", 0)
    assert run.code == 3
    assert [(block["status"], block["output"]) for block in blocks_of(run)] == [("failed", "4")]

    (run.dir / "final.md").write_text(run.final.replace("```text\n5", "```text\n4"))
    run = cli("resume", "--auto")
    assert run.code == 0
    assert [block["status"] for block in blocks_of(run)] == ["ran"]


def test_a_diagram_is_held_against_the_sources(write, model):
    draft_with(model, "```mermaid\nflowchart LR\n  A[Zebras gallop 9731 furlongs] --> B[Marmalade volcano]\n```")
    run = write("--max-revisions", 0)
    [block] = blocks_of(run)
    assert (run.code, block["status"]) == (3, "failed")
    assert "“Zebras gallop 9731 furlongs” leads to “Marmalade volcano”" in block["reason"]


@needs_sandbox
def test_each_runtime_is_asked_its_version_once(write, model, monkeypatch):
    commands, run = [], Sandbox.run

    async def recorded(sandbox, language, command, files):
        commands.append(tuple(command))
        return await run(sandbox, language, command, files)

    monkeypatch.setattr(Sandbox, "run", recorded)
    draft_with(model, "```python\nprint(2 + 2)\n```")
    assert [block["status"] for block in blocks_of(write("--run-code"))] == ["ran"]
    assert any("-VV" in command for command in commands) and len(commands) == len(set(commands))


@needs_sandbox
def test_check_runs_examples_only_when_asked(cli):
    Path("tern.md").write_text("Each producer pushes messages to the Tern broker.\n")
    diagram = "```mermaid\nsequenceDiagram\n  Producer->>Tern broker: pushes messages\n```"
    Path("post.md").write_text(f"# Tern\n\n{WRONG_SUM.replace('5', '4')}\n\n{diagram}\n")
    read = cli("check", "post.md", "-s", "tern.md", "--json")
    ran = cli("check", "post.md", "-s", "tern.md", "--json", "--run-code")
    assert (read.code, [block["status"] for block in read.json["blocks"]]) == (0, ["unchecked", "quoted"])
    assert (ran.code, [block["status"] for block in ran.json["blocks"]]) == (0, ["ran", "quoted"])
    assert ran.json["blocks"][1]["receipts"][0]["quote"].startswith("Each producer")


def test_doctor_reports_a_missing_sandbox_and_fails_only_if_it_is_needed(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    report = cli("doctor")
    assert report.code == 0 and "only for --run-code" in " ".join(report.out.split())
    assert cli("doctor", "--run-code").code != 0
