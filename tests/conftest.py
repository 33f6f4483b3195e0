import io
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from copydesk.cli.main import main
from copydesk.store.folder import Folder
from tests import DATA, SOURCES, TOPIC
from tests.stand_in import serve

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, tmp_path_factory):
    """No test sees a real key or config, so none can reach a real provider."""
    for name in list(os.environ):
        if (
            name.endswith("_API_KEY")
            or name.startswith(("OPENAI_", "ANTHROPIC_", "AZURE_", "COPYDESK_"))
            or name in ("VISUAL", "EDITOR")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setattr("copydesk.pipelines.run.cache_dir", lambda: tmp_path_factory.getbasetemp() / "cache")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    return DATA if DATA.exists() else pytest.skip("the shared data is absent")


@pytest.fixture
def model(monkeypatch, isolated):
    Path("copydesk.toml").write_text("retry_delay = 0.001\n")
    with serve() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def cli(model, monkeypatch, capsys):
    """The real command line, in this process. `typed` are the lines on standard input."""

    def run(*arguments, typed=()):
        monkeypatch.setattr(sys, "argv", ["copydesk", *map(str, arguments)])
        lines = "".join(f"{line}\n" for line in typed).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines), encoding="utf-8"))
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        result = SimpleNamespace(code=ended.value.code or 0, out=out, err=err)
        if "--json" in arguments:
            result.json = json.loads(out)
        if runs := sorted(Path("runs").glob("*/state.json"), key=lambda path: path.stat().st_mtime_ns):
            result.dir = runs[-1].parent
            result.state = Folder(result.dir).load()
            result.final = (result.dir / "final.md").read_text() if (result.dir / "final.md").exists() else None
        return result

    return run


@pytest.fixture
def write(cli):
    """Writes a short post from the example pack: unattended, unless lines are typed."""

    def run(*flags, typed=None):
        gates = ["--auto"] if typed is None else []
        return cli("write", TOPIC, "-s", SOURCES, "--length", 300, *gates, *flags, typed=typed or ())

    return run
