import os
import subprocess
import sys

from tests import ROOT, SOURCES


def test_chinese_passes_through_pipes_whose_code_page_lacks_it(model):
    command = [sys.executable, ROOT / "run.py", "write", "预写日志", "-s", SOURCES, "--length", "200", "--gates"]
    as_on_windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, input="多讲检查点\n".encode(), capture_output=True, env=as_on_windows)
    assert "预写日志" in done.stdout.decode() and b"????" not in done.stdout
    assert any("多讲检查点" in request.prompt for request in model.requests)
