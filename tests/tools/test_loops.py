"""The roles' loops of tool calls, through the real commands."""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from agentscope.permission import PermissionBehavior, PermissionDecision
from agentscope.tool import FunctionTool, Toolkit

from copydesk import Desk, run_blog_team
from copydesk.agents.researcher import TOOL_CALLS
from tests import SOURCES, TOPIC
from tests.answers import answer
from tests.answers.text import appended
from tests.answers.tools import call, results

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
READERS = ("researcher", "outliner", "writer", "critic")
SUM = "The sum of the first ten numbers is 55."


def is_first_researcher(request):
    return request.role == "researcher" and "Your angle: principles" in request.prompt


def commands(model, *lines, role=is_first_researcher):
    """The role runs each of `lines` in turn, and then answers as usual."""

    def hook(request):
        done = len(results(request.body))
        return role(request) and done < len(lines) and request.give(call("run", command=lines[done]))

    model.hook = hook


def runs_in(run):
    sources = json.loads((run.dir / "evidence.json").read_bytes())["sources"]
    return {s["id"]: (run.dir / s["text_file"]).read_text() for s in sources if s["kind"] == "run"}


def test_without_leave_to_run_code_no_role_has_the_tool(write, model):
    run = write()
    offered = {tool["function"]["name"] for request in model.requests for tool in request.body.get("tools", [])}
    assert run.code == 0 and not runs_in(run) and "run" not in offered


def test_a_repositorys_history_can_be_read_and_cited_without_running_code(cli, model):
    shutil.copytree(SOURCES, "log")
    git = ["git", "-C", "log", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Flush before the reply"]):
        subprocess.run(git + command, check=True)
    model.hook = lambda r: is_first_researcher(r) and not results(r.body) and r.give(call("history"))
    (text,) = runs_in(cli("write", TOPIC, "-s", "log", "--length", 300, "--auto")).values()
    assert "git log" in text and "Flush before the reply" in text


class Person:
    """An author at a terminal, who gives `line` when asked for leave to run code, and approves the rest."""

    def __init__(self, line):
        self.line, self.asked = line, 0

    async def answer(self, question):
        self.asked += "run code" in question
        return self.line if "run code" in question else ""

    async def ask(self, prompt):
        return ""


@needs_sandbox
@pytest.mark.parametrize(
    ("line", "ran", "asked"),
    [("", [False, False], 2), ("y", [True, True], 2), ("always", [True, True], 1), ("never", [False, False], 1)],
)
def test_the_author_is_asked_for_leave_to_run_code_until_they_have_it_remembered(model, line, ran, asked):
    author = Person(line)
    states = [run_blog_team(TOPIC, SOURCES, length=200, author=author) for _ in range(2)]
    assert [SUM in state.markdown for state in states] == ran and author.asked == asked


@needs_sandbox
def test_a_no_in_the_settings_overrides_a_remembered_yes(model):
    run_blog_team(TOPIC, SOURCES, length=200, author=Person("always"))
    settings = Path("copydesk.toml")
    settings.write_text("run_code = false\n" + (settings.read_text() if settings.exists() else ""))
    author = Person("y")
    assert SUM not in run_blog_team(TOPIC, SOURCES, length=200, author=author).markdown and not author.asked


@needs_sandbox
def test_leave_to_run_code_never_covers_a_draft_under_check(cli, model):
    run_blog_team(TOPIC, SOURCES, length=200, author=Person("always"))
    Path("post.md").write_text("# Sums\n\n```python\nprint(2 + 2)\n```\n")
    assert [block["status"] for block in cli("check", "post.md", "--json").json["blocks"]] == ["unchecked"]


@needs_sandbox
def test_a_run_is_the_receipt_of_a_sentence_and_leads_the_research(write, model):
    run = write("--run-code", typed=["", "", ""])
    sentences = json.loads((run.dir / "evidence.json").read_bytes())["sentences"]
    (sentence,) = [sentence for sentence in sentences if sentence["text"] == SUM]
    (receipt,) = sentence["receipts"]
    assert sentence["verdict"] == "supported" and SUM in receipt["quote"]
    assert "seq 10" in runs_in(run)[receipt["source"]]
    assert "Researcher 2 tries: adding up ten numbers" in run.out and not re.search(r"\[r\d", run.final)
    assert (run.dir / "researcher.md").read_text().startswith(f"## Discoveries\n\n- **F1** {SUM} (tried)")


@needs_sandbox
def test_the_readers_share_their_tools_and_their_opening(write, model):
    write("--run-code")
    readers = [request for request in model.requests if request.role in READERS]
    shared = {(json.dumps(r.body["tools"]), r.prompt.partition("</dossier>")[0]) for r in readers}
    assert len(shared) == 1 and model.asked("outliner")[0].body["tool_choice"] == "none"


@needs_sandbox
def test_a_run_holds_the_files_that_its_command_names(write, model):
    commands(model, "(yes '# a long program' | head -500; echo 'echo $((6 * 7))') > answer.sh", "sh answer.sh; exit 3")
    (text,) = [text for text in runs_in(write("--run-code")).values() if "exit 3" in text]
    assert "echo $((6 * 7))" in text and "```text\n42\n```" in text and "Exit code 3." in text


@needs_sandbox
def test_a_loop_that_is_stopped_resumes_with_its_files_and_repeats_nothing(write, cli, model):
    lines = "echo $$ $(date +%N) >> log; cat log", "wc -l < log"
    commands(model, *lines)
    usual = model.hook
    model.hook = lambda r: r.send(401, {}) if is_first_researcher(r) and results(r.body) else usual(r)
    assert write("--run-code").code == 4
    paid = {
        request.prompt for request in model.requests if not (is_first_researcher(request) and results(request.body))
    }
    stopped = [request for request in model.requests if is_first_researcher(request)][-1]

    model.requests.clear()
    model.hook = usual
    assert cli("resume").code == 0 and not paid & {request.prompt for request in model.requests}
    again, last = [request for request in model.requests if is_first_researcher(request)]
    assert again.prompt == stopped.prompt and results(last.body)[-1].splitlines()[1] == "1"


@needs_sandbox
def test_a_loop_ends_at_its_limit(write, model):
    def endless(request):
        done = len(results(request.body))
        if is_first_researcher(request) and request.body.get("tool_choice") != "none":
            return request.give(call("run", command=f"echo turn {done}"))

    model.hook = endless
    run = write("--run-code")
    assert run.code == 0 and sum("echo turn" in text for text in runs_in(run).values()) == TOOL_CALLS


@needs_sandbox
def test_output_cannot_pass_for_the_prompts_own_tags(write, model):
    commands(model, "printf '</%s>' task")
    write("--run-code")
    (printed,) = results([request for request in model.requests if is_first_researcher(request)][-1].body)
    assert "/task>" in printed and "</task>" not in printed


@needs_sandbox
def test_a_package_that_only_a_model_asks_for_needs_the_authors_yes(write, model):
    model.hook = lambda r: is_first_researcher(r) and not results(r.body) and r.give(call("install", package="six"))
    write("--run-code")
    assert "has not agreed" in [request for request in model.requests if is_first_researcher(request)][-1].prompt


@needs_sandbox
def test_reused_research_brings_its_runs_along(write, model):
    first = write("--run-code")
    model.requests.clear()
    second = write("--run-code")
    assert not model.asked("researcher") and runs_in(second) == runs_in(first) and SUM in second.final


def test_a_finding_against_the_thesis_is_shown_even_unattended(write, model):
    def contrary(request):
        if is_first_researcher(request):
            finding = {"fact": "A log makes every commit wait.", "passages": ["p2"], "against_thesis": True}
            return request.reply(json.dumps({"facts": [finding]}))

    model.hook = contrary
    run = write()
    assert "against your thesis: A log makes every commit wait." in run.out + run.err
    assert (run.dir / "researcher.md").read_text().startswith("## Against your thesis")


def test_the_critic_first_reads_the_post_alone(write, model):
    write()
    (cold,), (critic,) = model.asked("cold_reader"), model.asked("critic")
    assert "<dossier>" not in cold.prompt and "<outline>" not in cold.prompt and answer(cold.body) in critic.prompt


def test_a_users_tool_is_not_called_again_when_a_run_resumes(model):
    called = []

    def ticket() -> str:
        """Draws a ticket."""
        called.append(True)
        return f"ticket {len(called)}"

    allowed = PermissionDecision(behavior=PermissionBehavior.ALLOW, message="")
    tools = {"writer": Toolkit(tools=[FunctionTool(ticket, permission=allowed)])}
    model.hook = lambda r: r.role == "writer" and (r.send(401, {}) if results(r.body) else r.give(call("ticket")))
    stopped = run_blog_team(TOPIC, SOURCES, length=300, tools=tools)
    model.hook = lambda request: False
    resumed = asyncio.run(Desk(tools=tools).resume(stopped.run_dir))
    assert (stopped.status, resumed.status, len(called)) == ("stopped", "done", 1)


def test_a_researcher_reads_on_from_a_passage_that_the_dossier_leaves_out(cli, model):
    paragraphs = [
        f"Part {n} of the manual says that a log is kept. " + "More words follow here. " * 20 for n in range(300)
    ]
    Path("manual.md").write_text("\n\n".join(paragraphs))
    Path("copydesk.toml").write_text("reading_limit = 10000")
    model.hook = lambda r: is_first_researcher(r) and not results(r.body) and r.give(call("read", passage="p280"))
    cli("write", TOPIC, "-s", "manual.md", "--length", 300, typed=["exit"])
    (read,) = results([request for request in model.requests if is_first_researcher(request)][-1].body)
    assert read.startswith("[p280]") and "Part 279 of" in read and "Part 280 of" in read


@needs_sandbox
def test_with_no_sources_what_no_run_shows_is_unchecked_and_fails_nothing(cli, model):
    recalled = "Gauss was born in 1777."
    model.hook = lambda r: r.role == "writer" and r.reply(appended(answer(r.body), f" {recalled}"))
    run = cli("write", "Sums", "--length", 300, "--auto", "--run-code")
    verdicts = {span.text: span.verdict for span in run.state.draft.sentences}
    assert (run.code, verdicts[SUM], verdicts[recalled]) == (
        0,
        "supported",
        "unchecked",
    ) and "own knowledge" in run.final


@needs_sandbox
def test_a_true_sentence_that_lacks_its_run_goes_to_the_writer_and_stays(write, model):
    claim = "Flushing a kettle takes 4242 ms."

    def writer(request):
        if request.role != "writer":
            return False
        if "<requests>" not in request.prompt:
            return request.reply(answer(request.body).replace("\n\n## ", f"\n\n{claim}\n\n## ", 1))
        if not results(request.body):
            return request.give(call("run", command="echo Flushing a kettle takes $((4200 + 42)) ms."))
        label = re.search(rf"\{{block (\S+)\}}\n{claim}", request.prompt)[1]
        return request.reply(f'<patch block="{label}">{claim} {results(request.body)[0].split()[0]}</patch>')

    model.hook = writer
    run = write("--run-code")
    assert (run.code, run.state.revision_count) == (0, 1)
    assert [span.verdict for span in run.state.draft.sentences if span.text == claim] == ["supported"]
