import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pexpect
import pytest

from copydesk.domain.figures import figures_in
from tests import ROOT, SOURCES, TOPIC


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["write", " "], "Give a topic"),
        (["write"], "give the topic"),
        (["write", "x", "-s", "nowhere"], "no file or folder 'nowhere'"),
        (["write", "x", "-s", "empty.md"], "empty.md: empty"),
        (["write", "x", "-s", "junk"], "binary.txt"),
        (["write", "x", "--notes", "empty.md"], "empty"),
        (["write", "x", "--length", 5], "--length"),
        (["write", "x", "--config", "nowhere.toml"], "nowhere.toml"),
        (["write", "x", "--base-url", "localhost"], "base_url"),
        (["write", "x", "--search", "tavily"], "TAVILY_API_KEY"),
        (["resume"], "no run"),
        (["check", "nowhere.md"], "nowhere.md"),
        (["batch", "empty.md"], "empty"),
    ],
)
def test_bad_input_gets_one_message_and_costs_nothing(cli, model, arguments, named):
    Path("empty.md").touch()
    Path("junk").mkdir()
    Path("junk/binary.txt").write_bytes(bytes(range(256)) * 9)
    run = cli(*arguments, "--auto")
    assert (run.code, model.requests, list(Path().glob("runs/*"))) == (2, [], []) and named in run.err


def test_an_endpoint_that_is_down_is_a_resumable_stop(cli, write, model):
    model.hook = lambda request: request.connection.shutdown(2) or True
    run = write()
    assert (run.code, run.state.errors) == (4, ["provider_unavailable"]) and "--base-url" in run.err


def test_with_no_command_it_asks_for_a_topic_and_sources(cli):
    run = cli(typed=[TOPIC, SOURCES, "", "", ""])
    assert (run.state.status, len(run.state.sources), "\x1b" in run.out) == ("done", 3, False)


def test_runs_and_show(cli, write, model):
    name = write().dir.name
    assert name in cli("runs").out and "Writer: 3 of 3 sections" in cli("show", name).out
    stages = {row["stage"]: row for row in cli("show", "latest", "--json").json["stages"]}
    assert (stages["researcher"]["calls"], stages["total"]["calls"]) == (3, len(model.requests))


def test_export_takes_up_edits_and_overwrites_nothing(cli, write):
    Path("copydesk.toml").write_text('[source_urls]\n"how-it-works.md" = "https://example.com/wal"')
    run = write()
    (run.dir / "final.md").write_text(run.final.replace("means\n\n", "means\n\nLogs weigh 40 tons. ", 1))
    exported = cli("export", "latest", "--to", "hugo", "-o", "out/post.md")
    assert "Still unsupported: Logs weigh 40 tons." in exported.err
    assert "40 tons" in (text := Path("out/post.md").read_text()) and "https://example.com/wal" in text
    assert cli("export", "latest", "--to", "html", "-o", "out/post.md").code == 2
    assert cli("export", "latest", "--to", "html", "-o", "out/post.md", "--force").code == 0


def test_a_translation_keeps_every_receipt_figure_and_code_block(cli, write):
    Path("notes.md").write_text("My disk takes 4 ms for each `fsync` call.\n\n```sh\nfio --fsync=1\n```\n")
    Path("copydesk.toml").write_text('[glossary]\ndisk = "磁盘"')
    original = write("--notes", "notes.md").state.draft
    run = cli("translate", "latest", "--lang", "zh")
    assert run.code == 0 and len(list(Path("runs").iterdir())) == 2
    for before, after in zip(original.sentences, run.state.draft.sentences, strict=True):
        assert (before.receipts, figures_in(before.text, False)) == (after.receipts, figures_in(after.text, False))
    for part in ("```sh\nfio --fsync=1\n```", "## 参考资料", "磁盘"):
        assert part in run.final


def test_an_echo_of_the_instructions_is_no_translation(cli, write, model):
    Path("copydesk.toml").write_text('profile = "small"')
    write()
    echo = json.dumps({"translations": ["One string for each text, in order."]})
    model.hook = lambda r: "<text>What point A" in r.prompt and len(r.body["messages"]) == 2 and r.reply(echo)
    run = cli("translate", "latest", "--lang", "zh")
    assert "One string" not in run.final and any("from the instructions" in r.prompt for r in model.requests)


def test_one_failure_stops_no_other_post_and_a_second_batch_does_only_that(cli, model):
    Path("topics.txt").write_bytes("Checkpoints\r\n\r\nGroup commit 不\r\nReplay\r\n".encode("utf-8-sig"))
    model.hook = lambda request: "<topic>Replay" in request.prompt and request.send(404, {})
    batch = ["batch", "topics.txt", "-s", SOURCES, "--length", 200, "--lang", "en", "--json"]
    run = cli(*batch)
    assert (run.code, [post["status"] for post in run.json["runs"]]) == (4, ["done", "done", "stopped"])
    model.requests.clear()
    model.hook = lambda request: False
    assert cli(*batch).code == 0 and len(list(Path("runs").iterdir())) == 3
    assert all("<topic>Replay" in request.prompt for request in model.requests if "<topic>" in request.prompt)


def test_quick_commands_import_neither_agentscope_nor_an_sdk(write):
    write()
    for command in (["--help"], ["runs"], ["show"], ["export", "latest", "--to", "html", "-o", "page.html"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", ROOT / "run.py", *command], capture_output=True, text=True
        )
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0 and "typer" in imported and not imported & {"agentscope", "openai", "anthropic"}


def test_a_session_in_a_terminal_with_ctrl_c_and_ctrl_d(model):
    def spawn(*arguments):
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        environment |= {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        return pexpect.spawn(
            sys.executable, [str(ROOT / "run.py"), *arguments], encoding="utf-8", timeout=120, env=environment
        )

    def ending(session):
        session.expect(pexpect.EOF)
        session.close()
        return session.exitstatus, "copydesk resume" in session.before, "Traceback" in session.before

    session = spawn("--length", "200")
    for prompt, line in (
        ("Topic>", TOPIC),
        ("for none", str(SOURCES)),
        ("run code(?s:.*)>", ""),
        ("Enter means no address.(?s:.*)>", "https://lark.test/wal"),
        ("research>", "ok"),
        ("outline>", "先讲代价x\x7f"),
    ):
        session.expect(prompt)
        session.send(f"{line}\r")
    session.expect("Enter approves the outline")
    session.expect("outline>")
    session.sendintr()
    assert ending(session) == (130, True, False) and model.asked("outliner")[-1].prompt.endswith("先讲代价")
    assert "https://lark.test/wal" in Path("runs/source_urls.json").read_text()
    session = spawn("resume")
    session.expect("outline>")
    session.sendeof()
    assert ending(session) == (0, True, False)


def test_ctrl_c_during_a_call(cli, model):
    command = [sys.executable, ROOT / "run.py", "write", TOPIC, "--auto"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed)
    model.hook = lambda request: request.role == "outliner" and (process.send_signal(signal.SIGINT) or time.sleep(2))
    out, err = process.communicate()
    assert (process.returncode, "copydesk resume" in out, err.strip()) == (130, True, "")
    model.hook = lambda request: False
    assert cli("resume").state.status == "done"
