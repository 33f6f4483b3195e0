import subprocess
import sys

import pytest

from copydesk.store.journal import Journal
from tests import ROOT, SOURCES, TOPIC
from tests.llm.providers import Provider, serve

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_missing_gguf_is_named(write, model):
    run = write("--model", "local:nowhere.gguf")
    assert (
        run.code == 2 and "nowhere.gguf" in run.err and run.out.startswith("Using the embedded") and not model.requests
    )


@pytest.mark.slow
def test_the_first_run_survives_an_interrupted_fetch_and_then_serves(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    command = [sys.executable, "-u", ROOT / "run.py", "write", TOPIC, "-s", SOURCES, "--length", "100"]
    command += ["--model", f"local:{TINY}", "--auto", "--max-revisions", "0", "--runs-dir"]
    with subprocess.Popen([*command, "killed"], stdout=subprocess.PIPE, text=True) as first:
        assert any("downloading" in line and "0.3 GB" in line for line in first.stdout)
        first.kill()
    done = subprocess.run([*command, "runs"], capture_output=True, text=True, timeout=1500)
    # This model is too small to write, so a named stop is a right end too.
    assert done.returncode in (0, 3, 4) and "Traceback" not in done.stderr, done.stderr
    assert Journal(next((tmp_path / "runs").iterdir()), "").paid[0].output_tokens > 0
    assert [path.name for path in (tmp_path / "copydesk").glob("*.[gdp]*")] == [TINY.replace("/", "--") + ".gguf"]


def test_weights_are_sized_without_a_download_and_then_fetched(tmp_path, monkeypatch):
    class Hub(Provider):
        def do_GET(self):
            if "/tree/" in self.path:
                names = ["README.md", "m-F16.gguf", "m-Q4_K_M.gguf"]
                return self.send(200, [{"type": "file", "path": name, "size": 4, "oid": "a"} for name in names])
            self.server.requests.append(self.path)
            self.do_HEAD()
            self.wfile.write(b"GGUF")

        def do_HEAD(self):
            self.send_response(200)
            for name, value in {"X-Repo-Commit": "a" * 40, "ETag": '"a"', "Content-Length": "4"}.items():
                self.send_header(name, value)
            self.end_headers()

    script = "from copydesk.llm.local.weights import *; print(download_needed('o/m'), weights('o/m', id).read_text())"
    with serve(Hub) as hub:
        environment = {"HF_ENDPOINT": hub.origin, "XDG_CACHE_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT, env=environment)
    assert done.stdout == "o/m-GGUF (0.0 GB) GGUF\n", done.stderr
    assert [path for path in hub.requests if ".gguf" in path] == ["/o/m-GGUF/resolve/main/m-Q4_K_M.gguf"]
