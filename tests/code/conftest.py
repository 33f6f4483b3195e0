import asyncio
import shutil
import subprocess

import pytest

from copydesk.code.sandbox import Limits, open_sandbox
from copydesk.code.workbench import Workbench


class Project:
    """A folder of sources, which becomes a repository at its first commit."""

    def __init__(self, path):
        self.path = path
        path.mkdir()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        return self

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com", *arguments]
        return subprocess.run(command, cwd=self.path, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("init", "--initial-branch=main")
        self.git("add", "--all", "--force")
        self.git("commit", "--message", message)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "tern")


class Bench:
    """A workbench with one folder, and the warnings of its opening."""

    def __init__(self, tmp_path, given, packages, limits):
        self.folder = tmp_path / "run/work/writer"
        events = []
        sandbox = asyncio.run(open_sandbox({}, limits))
        opening = Workbench.open(sandbox, list(map(str, given)), packages, tmp_path / "cache", events.append)
        self.workbench = asyncio.run(opening)
        self.warnings = [event.text for event in events if event.kind == "warning"]

    def run(self, command):
        return asyncio.run(self.workbench.run(command, self.folder))


@pytest.fixture
def bench(tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return lambda *given, packages=(), **limits: Bench(tmp_path, given, list(packages), Limits(**limits))
