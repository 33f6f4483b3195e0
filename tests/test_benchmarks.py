"""That the benchmarks run and score rightly. Figures from the stand-in mean nothing."""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks import quality, real_posts
from benchmarks.common import balanced_accuracy
from benchmarks.jobs import JOBS, Job, fetch_sources
from benchmarks.shell_agent import CALLS
from benchmarks.simulation import Clock, simulated_cost
from benchmarks.writers import CodingAgent, ReadingTeam, length_of_post
from copydesk.store.journal import Journal
from tests import SOURCES, TOPIC
from tests.answers.tools import call, results

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
URLS = {file.name: f"https://example.com/{file.stem}" for file in Path(SOURCES).iterdir()}
JOB = Job("example", TOPIC, 300, str(SOURCES), urls=URLS)
RUNS = Path("runs/benchmarks/example")


@pytest.fixture
def benchmark(model, monkeypatch, capsys, tmp_path_factory):
    """Runs the benchmark on the example pack, and returns its arguments and the cells of its tables."""
    monkeypatch.setitem(JOBS, JOB.name, JOB)
    monkeypatch.setattr("benchmarks.shell_agent.cache_dir", lambda: tmp_path_factory.getbasetemp() / "cache")

    def run(flags):
        args = quality.parser().parse_args(["--jobs", JOB.name, *flags.split()])
        quality.main(args)
        return args, [line.split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| ex")]

    return run


def test_balanced_accuracy():
    score, _, missed = balanced_accuracy(
        [True, True, False, False, False, False], [True, False, True, False, False, False]
    )
    assert (score, missed) == (62.5, 25)


def test_a_rivals_length_is_counted_as_ours_is():
    post = "# A title\n\nOne two three.[^a]\n\n```\nno code\n```\n\n## References\n\nNot these.\n\n[^a]: Nor these."
    assert length_of_post(post) == 3


@needs_sandbox
def test_a_judge_who_always_picks_the_first_post_gives_a_tie_and_cannot_tell_whose_it_is(benchmark, model):
    _, rows = benchmark("--rivals agent")
    assert [row[2:5] for row in rows[:2]] == [
        ["won, clearly", "9 to 4", "0 to 1"],
        ["lost, clearly", "4 to 9", "1 to 0"],
    ]
    ours = (RUNS / "team/post.md").read_text()
    seen = [request.prompt for request in model.asked("post_judge") if results(request.body)]
    assert "https://example.com/" in ours and len(seen) == 2
    for prompt in seen:
        assert ours.strip() in prompt and "A/post.md" in prompt and "B/post.md" in prompt
        assert not re.search(r"(?i)\b(copydesk|team|rival)\b", prompt)

    paid = len(model.requests)
    assert benchmark("--rivals agent")[1] == rows and len(model.requests) == paid


@needs_sandbox
def test_posts_that_were_written_elsewhere_are_judged_as_they_are(benchmark, model):
    for writer, text in {"team": "# Ours\n\nOne two.", "agent": "# Theirs\n\nOne two three."}.items():
        (RUNS / writer).mkdir(parents=True)
        (RUNS / writer / "post.md").write_text(text)
    _, rows = benchmark("--rivals agent")
    assert [row[-1] for row in rows] == ["2 to 3 |"] * 2 and model.requests == model.asked("post_judge")


@needs_sandbox
def test_the_agent_has_the_commission_and_a_shell_within_its_limits(benchmark, model):
    def hook(request):
        if request.body.get("tool_choice") == "none":
            return request.reply("# Done\n\n![A chart](chart.svg)")
        return request.give(call("run", command="touch chart.svg notes" if results(request.body) else "seq 20000"))

    model.hook = hook
    benchmark("--rivals agent --steps rivals")
    first, last = model.requests[0], model.requests[-1]
    assert all(url in first.prompt for url in URLS.values()) and len(first.prompt) < 2000
    assert len(results(last.body)) == CALLS and 30_000 < len(results(last.body)[0]) < 30_200
    assert sorted(file.name for file in (RUNS / "agent").iterdir()) == ["chart.svg", "post.md"]


def test_on_the_simulated_clock_waits_that_overlap_count_once():
    clock = Clock()

    async def chain(*waits):
        for seconds in waits:
            await clock.sleep(seconds)

    async def work():
        await asyncio.gather(chain(100, 1), chain(2, 200), chain(50))
        await chain(7)

    with clock.runner() as runner:
        runner.run(work())
    assert clock.now == 209


@needs_sandbox
def test_the_agent_costs_the_sum_of_its_calls_and_commands(benchmark, model):
    commands = ["sleep 0.3", "true"]

    def hook(request):
        done = len(results(request.body))
        usage = {"prompt_tokens": 5000, "completion_tokens": 600}
        if done == len(commands):
            return request.reply("# Done\n\nOne two.", usage=usage)
        return request.reply("", "tool_calls", usage, **call("run", command=commands[done]))

    model.hook = hook
    args, _ = benchmark("--rivals agent --steps rivals")
    cost = simulated_cost(CodingAgent(args, JOB))
    read = cost.price - 5 * 3 * 600
    assert cost.calls == 3 and cost.command_seconds >= 0.3 and 6000 < read < 9000  # later calls are mostly cached
    assert cost.seconds == pytest.approx(3 * (0.6 + 600 / 60) + read / 5000 + cost.command_seconds)


def test_the_teams_calls_overlap_and_its_cost_needs_no_model(benchmark, model):
    args, _ = benchmark("--rivals briefed --steps team")
    team, asked = ReadingTeam(args, JOB), len(model.requests)
    paid = Journal(team.folder, "").paid
    cost = simulated_cost(team)
    writing = [0.6 + answer.output_tokens / 60 for answer in paid]
    assert cost.calls == len(paid) and max(writing) < cost.seconds < sum(writing) and len(model.requests) == asked

    journal = team.folder / "journal.jsonl"
    journal.write_text(
        "".join(line for line in journal.read_text().splitlines(True) if json.loads(line).get("role") != "outliner")
    )
    with pytest.raises(SystemExit, match="lacks a call of the outliner"):
        simulated_cost(team)


def test_a_repository_is_cloned_at_its_commit_and_refused_at_another():
    def git(*arguments):
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    git("init", "origin/lark")
    for message in ("first", "second"):
        git("-C", "origin/lark", "commit", "--allow-empty", "-m", message)
    second, first = git("-C", "origin/lark", "rev-list", "HEAD").split()
    args = quality.parser().parse_args(["--repositories", "clones"])
    fetch_sources(args, Job("lark", TOPIC, 300, "origin/lark", commit=first))
    assert git("-C", "clones/lark", "rev-parse", "HEAD") == first
    with pytest.raises(SystemExit, match="needs another commit"):
        fetch_sources(args, Job("lark", TOPIC, 300, "origin/lark", commit=second))


def test_real_posts_counts_markup_and_sees_when_it_is_lost(capsys):
    post = "---\ntitle: Logs\n---\n\nSee **this.** It is [here](#the-end).\n\n## The end\n\n![A log](log.png)\n"
    Path("blogs/one").mkdir(parents=True)
    Path("blogs/one/2019-04-07-logs.md").write_text(post)
    Path("blogs/one/log.png").write_bytes(b"a picture")
    asyncio.run(real_posts.main(real_posts.parser().parse_args(["blogs"])))
    assert "| All | 1 of 1 | 0 of 2 | 0 of 0 | 0 of 1 | 0 of 1 | 0 of 0 | 0 of 1 | 0 of 1 |" in capsys.readouterr().out
    broken = real_posts.markup_in("**速度。**工作 [见](#the-end)\n\n## 结尾\n")
    assert not broken["emphasis"] and not broken["anchors"]
