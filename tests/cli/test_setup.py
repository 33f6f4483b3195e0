"""`init`, `doctor`, `--version`, and a checkout without links."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests import ROOT, SOURCES, TOPIC


def config():
    return tomllib.loads(Path("copydesk.toml").read_text())


def test_version(cli):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    run = cli("--version")
    assert (run.code, run.out) == (0, f"copydesk {version}\n")


def test_init_offers_the_provider_whose_key_is_set(cli, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("GEMINI_API_KEY", "the-key")
    run = cli("init", "--force", typed=["", "", "lots", "$2.50"])
    assert config() == {"model": "gemini:gemini-4-hydrogen", "budget": 2.5} and "the-key" not in run.out


def test_init_asks_again_and_what_it_writes_passes_doctor(cli, model, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    cli("init", "--force", typed=["olama", "Other", "localhost", f"{model.url}?key=k", "", 'my "model"', "文章"])
    assert config() == {"model": 'my "model"', "base_url": model.url, "runs_dir": "文章"}
    assert cli("doctor").code == 0 and [request.body["model"] for request in model.requests] == ['my "model"']


def test_init_overwrites_nothing_and_writes_nothing_by_halves(cli):
    before = config()
    assert "--force" in cli("init").err
    assert cli("init", "--force", typed=["ollama"]).code == 2 and config() == before


def test_doctor_tries_each_endpoint_and_names_the_variable_but_not_the_key(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    Path("copydesk.toml").write_text('[roles.critic]\nmodel = "strict"')
    model.hook = lambda request: request.body["model"] == "strict" and request.send(401, {"error": "Not the-key"})
    run = cli("doctor", "--json")
    passed = [check["ok"] for check in run.json["checks"] if check["name"] == "model"]
    assert (run.code, passed, len(model.requests), Path("runs").exists()) == (4, [True, False], 2, False)
    assert "Check OPENAI_API_KEY" in run.err and "the-key" not in run.out + run.err


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--runs-dir", "copydesk.toml/runs"], "--runs-dir"),
        (["--budget", 1, "--model", "homemade"], "[prices]"),
        (["--search", "tavily"], "TAVILY_API_KEY"),
        (["--model", "local:nowhere.gguf"], "nowhere.gguf"),
    ],
)
def test_doctor_fails_on_what_would_stop_a_post(cli, flags, named):
    run = cli("doctor", *flags)
    assert run.code == 2 and named in run.out


def test_a_checkout_without_symbolic_links_writes_a_post(model):
    for name in ("copydesk", "agents", "configs", "pipelines"):
        shutil.copytree(ROOT / name, Path("checkout", name), symlinks=True)
    for link in filter(Path.is_symlink, list(Path("checkout/copydesk").iterdir())):
        link.unlink()
        link.write_text(f"../{link.name}")  # as git leaves it on Windows
    shutil.copy(ROOT / "run.py", "checkout")
    command = [sys.executable, "checkout/run.py", "write", TOPIC, "-s", SOURCES, "--length", "200", "--auto"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
