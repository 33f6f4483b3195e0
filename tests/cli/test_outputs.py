"""Where results go: files, standard output and --json."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import ROOT, SOURCES
from tests.site import serve_site

COPYDESK = [sys.executable, str(ROOT / "run.py")]
MINE = "# Mine\n\nI think it is good.\n"
EXAMPLE = "# Sums\n\n```python\n>>> 1 + 1\n2\n```\n"


def test_no_folder_inside_a_run_takes_an_export(cli, write):
    run = write()
    for name in ("kept/a.html", "redo/0001.json", "made/later/a.md", "reviewer.md"):
        assert cli("export", "latest", "--to", "html", "-o", run.dir / name, "--force").code == 2
        assert not (run.dir / name).exists()
    assert cli("export", "latest", "--to", "html", "-o", run.dir / "page.html").code == 0


def test_a_dash_is_standard_output_even_when_edits_are_checked_first(cli, write):
    run = write()
    (run.dir / "final.md").write_text(run.final.replace("\n\n## References", "\n\nI think so.\n\n## References"))
    piped = cli("export", "latest", "--to", "markdown", "-o", "-")
    cli("export", "latest", "--to", "markdown", "-o", "post.md")
    assert piped.out == Path("post.md").read_text() and "I think so." in piped.out and not Path("-").exists()
    assert cli("export", "latest", "--to", "markdown", "-o", "-", "--json").code == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("page", ["pipe", "mine.md/page.html", "-"])
def test_a_place_that_takes_no_file_is_refused_before_any_call(cli, model, page):
    os.mkfifo("pipe")
    Path("mine.md").write_text("The log was invented in 1802.\n")
    assert cli("check", "mine.md", "-s", SOURCES, "--html", page, "--force").code == 2
    assert Path("pipe").is_fifo() and not model.requests


def test_an_export_over_an_adopted_file_keeps_its_mode(cli):
    post = Path("mine.md")
    post.write_text(MINE)
    post.chmod(0o600)
    cli("adopt", post, "--auto")
    unchanged = cli("export", "latest", "--to", "markdown", "-o", post, "--force")
    assert "kept" not in unchanged.out and post.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-", "0>/dev/null"])
def test_a_closed_stream_is_no_error(model, closing):
    ended = subprocess.run(
        ["sh", "-c", f'"$@" {closing}', "sh", *COPYDESK, "write", "Logs", "--length", "100"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    assert json.loads(next(Path("runs").glob("*/state.json")).read_text())["status"] == "paused"


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_post_is_finished_although_its_output_has_no_reader(model, flags):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COPYDESK, "write", "Logs", "--length", "100", "--auto", *flags]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert ended.returncode == 0 and "Error" not in ended.stderr and list(Path("runs").glob("*/final.md"))


@pytest.mark.parametrize("words", ["write --bogus", "export latest --to pdf -o x", "adopt", "nonsense"])
def test_a_mistyped_command_still_prints_one_json_object(cli, words):
    result = cli(*words.split(), "--json")
    assert (result.code, result.json["errors"]) == (2, ["bad_input"]) and result.json["message"] in result.err


def test_init_prints_json_and_makes_the_folder(cli):
    result = cli("init", "--config", "new/my.toml", "--json", typed=["local", "", ""])
    assert result.json["settings"]["model"] == "local" and Path(result.json["path"]).is_file()


def test_the_tally_counts_examples_too(cli):
    Path("sums.md").write_text(EXAMPLE)
    assert cli("check", "sums.md").out.endswith("1 example unchecked, 0 proved errors, 0 doubts, 0 dead links\n")


def test_a_pasted_url_allows_its_host_and_its_password_is_not_stored(cli):
    with serve_site() as site:
        Path("mine.md").write_text(f"# Mine\n\nLarkstore [listens on port 7411]({site.url}/network).\n")
        result = cli("adopt", "mine.md", "--auto", "--allow-host", site.url.replace("//", "//me:hush@") + "/docs")
    assert len(result.state.sources) == 1 and "hush" not in (result.dir / "state.json").read_text()


def test_devto_warns_only_of_tags_that_the_author_gave(cli):
    Path("mine.md").write_text("# 数据库日志\n\n我认为日志很好。\n", encoding="utf-8")
    cli("adopt", "mine.md", "--auto")
    assert cli("export", "latest", "--to", "devto", "-o", "-").err == ""
    assert "日志" in cli("export", "latest", "--to", "devto", "-o", "-", "--tag", "日志").err


def test_help_and_listings_wait_for_no_heavy_import():
    probe = "import sys, copydesk.cli.main; print({'pydantic', 'agentscope', 'markdown_it'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", probe], cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout.strip() == "set()"
