"""Crashes, outages and limits."""

import errno
import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from copydesk import run_blog_team
from copydesk.cli.main import main
from copydesk.store.folder import Folder
from copydesk.store.journal import Journal
from tests import SOURCES, TOPIC
from tests.answers import answer
from tests.code.test_commands import needs_sandbox
from tests.stand_in import serve

# Real processes, forked from one that has paid for the imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["copydesk.api", "copydesk.cli.session", "genai_prices.data", __name__])
CALLS = 16  # in an unbroken run
CALLS_IN_LOOPS = 6  # the first of a run with --run-code, in which each Researcher runs a command and then answers


def command(folder, arguments):
    os.chdir(folder)
    sys.argv = ["copydesk", *map(str, arguments)]
    main()


@pytest.mark.parametrize(
    "seed", [*range(0, 130, 27), *(pytest.param(n, marks=pytest.mark.slow) for n in range(130) if n % 27)]
)
def test_a_killed_run_resumes_to_the_same_post_and_pays_for_nothing_twice(cli, model, seed):
    """Seeds under 2 × CALLS kill before and after each call; the others at a random moment."""
    kill_and_resume(cli, model, seed, CALLS, run_code=False)


@needs_sandbox
@pytest.mark.parametrize("seed", [7, *(pytest.param(n, marks=pytest.mark.slow) for n in range(30) if n != 7)])
def test_a_run_killed_inside_a_loop_of_tools_resumes_likewise(cli, model, seed):
    assert "ten numbers is 55" in kill_and_resume(cli, model, seed, CALLS_IN_LOOPS, run_code=True)


def kill_and_resume(cli, model, seed, calls, run_code):
    """Kills a run at one of its first `calls`, and returns the post that it resumes to."""
    unbroken = run_blog_team(TOPIC, SOURCES, length=300, runs_dir="unbroken", run_code=run_code).markdown
    needed, chance = len(model.requests), random.Random(seed)
    assert calls == (len(model.asked("researcher")) if run_code else needed)
    boundary, delay = (
        (seed // 2, seed % 2 * 0.004) if seed < 2 * calls else (chance.randrange(calls), chance.random() / 12)
    )
    model.requests.clear()
    arguments = ["write", TOPIC, "-s", SOURCES, "--length", 300, "--auto", "--base-url", model.url]
    arguments.append("--run-code" if run_code else "--no-run-code")
    process = PROCESSES.Process(target=command, args=[Path.cwd(), arguments])

    def kill(request):
        if len(model.requests) > boundary:
            model.hook = lambda request: False
            if delay:
                request.give(answer(request.body))
                time.sleep(delay)
            process.kill()
            return True

    model.hook = kill
    process.start()
    process.join()
    assert process.exitcode in (-signal.SIGKILL, 0)
    stored = len(Journal(next(Path("runs").iterdir()), "").paid)
    with serve() as second:  # so that no late request from the killed process is counted
        assert cli("resume", "--base-url", second.url, "--auto").final == unbroken
        assert len(second.requests) == needed - stored
    return unbroken


FAULTS = [
    lambda r: r.send(429, {"error": "slow down"}),
    lambda r: r.send(500, {"error": "oops"}),
    lambda r: r.connection.shutdown(2) or True,
    lambda r: time.sleep(0.7) or True,
    lambda r: r.stream([{"choices": [{"delta": {"content": answer(r.body)[:40]}}]}]),
    lambda r: (
        r.send(200, b"data: {\n\n", kind="text/event-stream") if r.role == "writer" else r.reply(answer(r.body)[:-9])
    ),
]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 50))])
def test_with_three_calls_in_ten_failing_a_run_is_whole_or_resumable(cli, write, model, seed):
    unbroken = run_blog_team(TOPIC, SOURCES, length=300, runs_dir="unbroken").markdown
    Path("copydesk.toml").write_text("retry_delay = 0.001\nstall_seconds = 0.5")
    chance = random.Random(seed)
    model.hook = lambda request: chance.random() < 0.3 and chance.choice(FAULTS)(request)
    run = write()
    if run.code == 4:
        assert run.state.errors and run.final is None
        model.hook = lambda request: False
        run = cli("resume")
    assert (run.code, run.final) == (0, unbroken)


@pytest.mark.parametrize("writes", [12, 30, 55])
def test_a_full_disk_is_a_named_stop(cli, write, monkeypatch, writes):
    left = iter(range(writes))

    def sync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        run = write()
    assert run.code == 4 and "disk_full" in run.err
    assert cli("resume").final == write("--fresh").final


def test_a_second_process_is_told(cli, write):
    with Folder(write(typed=["exit"]).dir).locked():
        run = cli("resume")
    assert run.code == 2 and "Another copydesk process" in run.err


def test_a_moved_run_whose_sources_are_gone_still_opens(cli):
    shutil.copytree(SOURCES, "sources")
    shutil.move(cli("write", TOPIC, "-s", "sources", typed=["exit"]).dir, "moved")
    shutil.rmtree("sources")
    assert cli("resume", "moved", "--auto").code == 0 and "[^1]" in Path("moved/final.md").read_text()


def test_a_newer_or_damaged_run_is_refused(cli, write):
    path = write(typed=["exit"]).dir.rename("run") / "state.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    assert "newer copydesk" in cli("resume", "run").err
    path.write_text("{")
    assert "damaged" in cli("show", "run").err


@pytest.mark.parametrize(("flag", "limit", "measure"), [("--max-tokens", 7000, "tokens"), ("--budget", 0.05, "cost")])
def test_a_limit_stops_before_it_is_passed_and_a_higher_one_resumes(cli, write, flag, limit, measure):
    run = write(flag, limit, "--model", "gpt-4o")
    assert (run.code, run.state.errors) == (4, ["budget_exceeded"])
    assert 0 < getattr(Journal(run.dir, ""), measure) <= limit
    assert cli("resume").code == 4
    assert cli("resume", flag, limit * 10).state.status == "done"


def test_a_budget_needs_a_price(write):
    run = write("--budget", 1, "--model", "homemade")
    assert run.code == 2 and "[prices]" in run.err
    Path("copydesk.toml").write_text("[prices]\nhomemade = { input = 1, output = 2 }")
    assert write("--budget", 1, "--model", "homemade").code == 0
