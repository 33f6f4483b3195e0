"""Examples, diagrams and the experiment, through the real commands."""

import json
import shutil
from pathlib import Path

import pytest

from copydesk.code.sandbox import Sandbox
from tests.answers import answer
from tests.answers.experimenter import PROGRAM, call_to_run, tool_results

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
WRONG_SUM = "```python\nprint(2 + 2)\n```\n\n```text\n5\n```"


def blocks_of(run):
    return json.loads((run.dir / "evidence.json").read_text())["blocks"]


def experiments_in(run):
    return [source for source in run.state.sources if source.location == "experiment"]


def draft_with(model, markdown):
    """The Writer ends its first draft with `markdown`."""

    def hook(request):
        if request.role == "writer" and len(model.asked("writer")) == 1:
            return request.reply(f"{answer(request.body)}\n\n{markdown}\n")

    model.hook = hook


def experiment_as(model, programs, **conclusion):
    """The Experimenter runs each of `programs`, and then concludes."""

    def hook(request):
        if request.role != "experimenter":
            return False
        done = len(tool_results(request.body))
        if done < len(programs):
            return request.give(call_to_run(programs[done]))
        return request.reply(json.dumps({"measured": True, "supports_thesis": True, "finding": "Equal."} | conclusion))

    model.hook = hook


def test_without_the_flag_nothing_runs_and_unreal_output_goes_back_to_the_writer(write, model, monkeypatch):
    monkeypatch.setattr("asyncio.create_subprocess_exec", lambda *args, **options: pytest.fail("something was run"))
    draft_with(model, WRONG_SUM)
    run = write("--max-revisions", 1)
    assert "Correct or remove the example that begins “print(2 + 2)”" in model.asked("writer")[1].prompt
    assert not model.asked("experimenter") and not run.state.experiment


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
class TestExperiment:
    def test_what_really_ran_becomes_a_source_that_the_writer_quotes(self, write, model):
        draft_with(model, f"```python\n{PROGRAM}\n```\n\n```text\nloop: 499500\nsum: 499500\n```")
        run = write("--run-code")
        [source] = experiments_in(run)
        assert run.code == 0
        assert PROGRAM in source.text and "loop: 499500" in source.text and "Python 3" in source.text
        assert run.state.experiment.machine in model.asked("outliner")[0].prompt
        assert run.state.experiment.machine in model.asked("experimenter")[0].prompt
        assert "A caveat of the experiment" in model.asked("writer")[0].prompt
        assert [block["status"] for block in blocks_of(run)] == ["quoted"]
        assert (run.dir / "journal.jsonl").read_text().count('"execution"') == 1
        assert PROGRAM in (run.dir / "experimenter.md").read_text()

    def test_each_runtime_is_asked_its_version_once(self, write, model, monkeypatch):
        commands, run = [], Sandbox.run

        async def recorded(sandbox, language, command, files):
            commands.append(tuple(command))
            return await run(sandbox, language, command, files)

        monkeypatch.setattr(Sandbox, "run", recorded)
        draft_with(model, "```python\nprint(2 + 2)\n```")
        assert [block["status"] for block in blocks_of(write("--run-code"))] == ["ran"]
        assert model.asked("experimenter") and any("--version" in command for command in commands)
        assert len(commands) == len(set(commands))

    def test_it_is_mended_twice_at_most_and_the_post_goes_on(self, write, model):
        experiment_as(model, ["1 / 0", "2 / 0", "3 / 0", PROGRAM])
        run = write("--run-code")
        assert (run.code, len(run.state.experiment.attempts), experiments_in(run)) == (0, 3, [])
        assert "The experiment failed" in run.out + run.err

    def test_a_result_against_the_thesis_is_shown_at_the_gate(self, write, model):
        experiment_as(model, ["print('slower')", PROGRAM], supports_thesis=False)
        run = write("--run-code", typed=["", "exit"])
        shown = " ".join((run.out + run.err).split())
        assert "does not bear out the thesis: Equal." in shown
        assert "changed after it had given a result" in shown
        assert "loop: 499500" in shown and not model.asked("writer")

    def test_a_result_that_was_never_run_is_not_believed(self, write, model):
        experiment_as(model, [])
        run = write("--run-code")
        assert run.code == 0 and run.state.experiment.fault and not experiments_in(run)

    def test_taking_it_out_of_the_outline_drops_its_source(self, write, cli):
        run = write("--run-code", typed=["", "exit"])
        outline = run.dir / "outliner.md"
        outline.write_text(outline.read_text().replace(f"**Experiment:** {run.state.outline.experiment}\n", ""))
        run = cli("resume", "--auto")
        assert (run.code, run.state.experiment, experiments_in(run), run.state.skipped) == (0, None, [], [])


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
