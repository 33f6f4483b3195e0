"""What one command leaves, another must take up whole."""

import json
import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

from copydesk.citations.rendering import NO_SOURCES
from copydesk.store.journal import Journal
from tests import SOURCES, TOPIC
from tests.code.test_commands import WRONG_SUM, draft_with, needs_sandbox
from tests.pipelines.test_refresh import STORE, assert_true_evidence
from tests.pipelines.test_resume import PROCESSES, command
from tests.site import Reply, html, serve_site


def test_check_knows_a_permalink_for_a_source_that_it_has(cli):
    shutil.copytree(SOURCES, "docs")
    with serve_site() as site:
        links = [f'"{path.name}" = "{site.url}/me/lark/blob/abc/{path.name}"' for path in Path("docs").iterdir()]
        Path("copydesk.toml").write_text("\n".join(["allow_hosts = ['127.0.0.1']", "[source_urls]", *links]))
        site.pages["/me/lark"] = Reply(html("lark", "The repository's front page, which the references link to."))
        run = cli("write", TOPIC, "-s", "docs", "--length", 300, "--auto")
        cli("export", "latest", "--to", "markdown", "--citations", "links", "-o", "post.md")
        assert "?plain=1#L" in run.final
        assert cli("check", run.dir / "final.md").code == cli("check", "post.md", "-s", "docs").code == 0
        assert set(site.requests) - {"/robots.txt"} == {"/me/lark"}


@needs_sandbox
def test_check_believes_what_ran_in_the_run_until_the_example_changes(write, cli, model):
    draft_with(model, WRONG_SUM.replace("5", "4"))
    run = write("--run-code")
    final = run.dir / "final.md"
    same = cli("check", final, "--json")
    final.write_text(run.final.replace("2 + 2", "2 + 3"))
    changed = cli("check", final, "--json")
    assert (same.code, same.json["blocks"][0]["status"]) == (0, "ran")
    assert (changed.code, changed.json["blocks"][0]["status"]) == (0, "unchecked")
    assert cli("check", final, "--run-code", "--json").json["blocks"][0]["status"] == "failed"


@needs_sandbox
def test_a_run_keeps_run_code_until_it_is_turned_off(write, cli, model):
    draft_with(model, "```python\nprint(2 + 2)\n```")
    run = write("--run-code")
    (run.dir / "final.md").write_text(run.final.replace("2 + 2", "2 + 3"))
    cli("resume", "--auto", "--no-run-code")
    assert (run.dir / "journal.jsonl").read_text().count("2 + 3") == 0
    assert json.loads((run.dir / "evidence.json").read_text())["blocks"][0]["status"] == "unchecked"


def test_a_receipt_in_the_notes_has_its_line(write):
    Path("notes.md").write_text("\n# Notes\n\nOn my laptop the write-ahead log took 42 ms for each commit.\n")
    evidence = json.loads((write("--notes", "notes.md").dir / "evidence.json").read_text())
    [sentence] = [sentence for sentence in evidence["sentences"] if "42 ms" in sentence["text"]]
    assert sentence["receipts"][0]["line"] == 4


def test_checks_quotes_stay_true_when_a_source_is_wrapped_anew(cli):
    Path("post.md").write_text("The server listens on port 7411 by default.\n")
    for text, line in [(STORE, 7), (STORE.replace("days. ", "days.\n\n\n"), 10)]:
        Path("store.md").write_text(text)
        result = cli("check", "post.md", "-s", "store.md", "--json").json
        [receipt] = result["sentences"][0]["receipts"]
        stored = Path(result["run_dir"], result["sources"][0]["text_file"]).read_text()
        assert (stored[receipt["start"] : receipt["end"]], receipt["line"]) == (receipt["quote"], line)


def killed_after(writes, folder, arguments):
    """Runs a command in a process that is killed just after it has replaced that many files."""
    replace = os.replace
    done = count(1)

    def replace_and_die(*paths):
        replace(*paths)
        if next(done) == writes:
            os.kill(os.getpid(), signal.SIGKILL)

    os.replace = replace_and_die
    command(folder, arguments)


@pytest.mark.parametrize("step", [9, pytest.param(1, marks=pytest.mark.slow)])
def test_a_killed_refresh_resumes_to_the_same_post_and_pays_for_nothing_twice(cli, model, step):
    Path("store.md").write_text(STORE)
    cli("write", "Larkstore", "-s", "store.md", "--length", 300, "--auto")
    shutil.copytree("runs", "before")
    Path("store.md").write_text(STORE.replace("45 days", "60 days"))
    unbroken = cli("refresh", "--auto")
    paid = len(Journal(unbroken.dir, "").paid)
    assert "60 days" in unbroken.final

    for writes in count(1, step):
        shutil.rmtree("runs")
        shutil.copytree("before", "runs")
        arguments = ["refresh", "--auto", "--base-url", model.url]
        process = PROCESSES.Process(target=killed_after, args=[writes, Path.cwd(), arguments])
        process.start()
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL
        resumed = cli("resume", "--auto")
        assert (resumed.code, resumed.final, len(Journal(resumed.dir, "").paid)) == (0, unbroken.final, paid), writes
        assert_true_evidence(resumed)
    assert writes > 5


def test_a_run_is_named_by_its_folder_or_its_post(write, cli):
    run = write()
    checked = cli("check", run.dir, "--json")
    assert (checked.code, {Path(entry["file"]).name for entry in checked.json["sentences"]}) == (0, {"final.md"})
    assert cli("show", run.dir / "final.md", "--json").json["run"] == run.dir.name


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_notice_of_a_post_without_sources_is_no_claim(cli, lang):
    Path("post.md").write_text(f"# Logs\n\n{NO_SOURCES[lang]}\n\nI think so.\n", encoding="utf-8")
    result = cli("check", "post.md", "-s", SOURCES, "--json")
    assert [(entry["text"], entry["line"]) for entry in result.json["sentences"]] == [("I think so.", 5)]


def test_in_a_folder_a_blank_file_is_passed_over_and_an_unreadable_one_is_listed(cli):
    Path("posts").mkdir()
    Path("posts/blank.md").write_text("\n")
    Path("posts/good.md").write_text("I think so.\n")
    assert cli("check", "posts", "-s", SOURCES).code == 0
    Path("posts/binary.md").write_bytes(bytes(range(256)) * 5)
    result = cli("check", "posts", "-s", SOURCES, "--json")
    assert (result.code, [Path(entry["location"]).name for entry in result.json["skipped"]]) == (2, ["binary.md"])


@pytest.mark.parametrize("lost", ["*/checked.json", "sources/*.txt"])
def test_a_check_mends_what_it_can_make_again(cli, lost):
    Path("post.md").write_text("I think so.\n")
    cli("check", "post.md", "-s", SOURCES)
    damaged = next(Path("runs/checks").glob(lost))
    whole = damaged.read_bytes()
    damaged.write_bytes(b"\xff")
    assert (cli("check", "post.md", "-s", SOURCES).code, damaged.read_bytes()) == (0, whole)


def test_a_damaged_store_of_verdicts_names_the_flag_that_mends_it(cli):
    Path("post.md").write_text("I think so.\n")
    cli("check", "post.md", "-s", SOURCES)
    next(Path("runs/checks").glob("*/state.json")).write_bytes(b"\xff")
    Path("post.md").write_text("I think not.\n")
    assert "--fresh" in cli("check", "post.md", "-s", SOURCES).err
    assert cli("check", "post.md", "-s", SOURCES, "--fresh").code == 0


def test_a_site_is_neither_a_post_nor_a_model(cli):
    with serve_site() as site:
        assert all("not a URL" in cli(name, f"{site.url}/network").err for name in ("check", "adopt"))
        told = cli("doctor", "--base-url", site.url).out
    assert "404: a web page" in told and "<html" not in told and "--base-url" in told
