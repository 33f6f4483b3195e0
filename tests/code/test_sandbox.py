"""The real sandbox. Each example here is bounded, so that it would do no harm even if a cap failed."""

import asyncio
import json
import select
import shutil
import socket
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from copydesk.code.sandbox import Container, Limits, Setup, open_sandbox
from copydesk.code.sandbox.programs import needed_by
from copydesk.domain.errors import BadInput

MEGABYTE = 2**20
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


def run_python(program, runtimes=None, **limits):
    async def run():
        sandbox = await open_sandbox(runtimes or {}, Limits(**limits))
        return await sandbox.run("python", sandbox.command_for("python", "main.py"), {"main.py": program})

    return asyncio.run(run())


@needs_bubblewrap
class TestBubblewrap:
    def test_nothing_is_written_outside(self, tmp_path):
        target = tmp_path / "written"
        program = f"import os; os.makedirs({str(tmp_path)!r}, exist_ok=True); open({str(target)!r}, 'w').close()"
        run_python(program)
        assert not target.exists()

    def test_only_the_scratch_folders_can_be_written(self):
        folders = ["/", "/usr/bin", "/dev", f"{sys.prefix}/lib", "/tmp"]
        program = f"import os; print([folder for folder in {folders!r} if os.access(folder, os.W_OK)])"
        assert run_python(program).output == "['/tmp']"

    def test_the_authors_files_are_not_there(self, tmp_path):
        (tmp_path / "notes.md").write_text("private")
        paths = [str(tmp_path / "notes.md"), __file__]
        assert run_python(f"import os; print(any(map(os.path.exists, {paths!r})))").output == "False"

    def test_the_environment_is_not_there(self, monkeypatch):
        monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
        program = "import os; print(os.environ); os.system('cat /proc/[0-9]*/environ')"
        output = run_python(program).output
        assert "LANG" in output and "made-up-key" not in output

    def test_a_loopback_server_cannot_be_reached(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            execution = run_python(f"import socket; socket.create_connection({server.getsockname()!r}, 2)")
            assert "ConnectionRefusedError" in execution.stderr
            assert select.select([server], [], [], 0)[0] == []

    def test_processes_are_capped_and_none_is_left(self):
        limit = "import resource; print(resource.getrlimit(resource.RLIMIT_NPROC))"
        assert run_python(limit, processes=8).output == "(8, 8)"
        program = """
import subprocess
started = []
try:
    for _ in range(20):
        started.append(subprocess.Popen(["sleep", "20.17"]))
except BlockingIOError:
    print(len(started))
"""
        assert 0 < int(run_python(program, processes=8).output) < 8
        left = [
            process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", "20.17"]
        ]
        assert psutil.wait_procs(left, timeout=5)[1] == []

    def test_a_long_loop_is_ended(self):
        program = "import time\nprint('started')\nend = time.time() + 60\nwhile time.time() < end: pass"
        execution = run_python(program, seconds=1.5)
        assert (execution.cap, execution.output) == ("time", "started")

    def test_memory_is_capped_for_one_process_and_for_several(self):
        assert "MemoryError" in run_python("b'x' * 300 * 2**20", memory=100 * MEGABYTE).stderr
        program = "import os, time\nos.fork(); os.fork()\nheld = b'x' * 50 * 2**20\ntime.sleep(20)"
        assert run_python(program, memory=100 * MEGABYTE).cap == "memory"

    def test_output_and_disk_are_capped(self):
        execution = run_python("for _ in range(10**6): print('spam')", output=1000)
        assert (execution.cap, len(execution.stdout)) == ("output", 1000)
        program = "for n in range(8): open(str(n), 'wb').write(bytes(2**19))"
        assert "No space left" in run_python(program, disk=MEGABYTE).stderr

    def test_a_cancelled_run_leaves_no_process(self):
        async def cancel():
            sandbox = await open_sandbox({})
            before = psutil.Process().children()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(sandbox.run("shell", ["sleep", "20"], {}), 0.3)
            assert psutil.Process().children() == before

        asyncio.run(cancel())

    def test_a_venv_works_without_the_project_that_it_is_in(self, tmp_path):
        venv.create(tmp_path, symlinks=True)
        (tmp_path / ".env").write_text("private")
        program = "import os, sys; print(sys.prefix, os.path.exists(sys.prefix + '/.env'))"
        assert run_python(program, {"py": f"{tmp_path}/bin/python"}).output == f"{tmp_path} False"

    @pytest.mark.parametrize("command", ["/no/such/python", "", "python '"])
    def test_a_bad_runtime_is_named(self, command):
        with pytest.raises(BadInput, match="runtimes.python"):
            run_python("", {"python": command})


def test_a_program_in_the_home_folder_brings_nothing_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    (tmp_path / ".local/include/node").mkdir(parents=True)
    (tmp_path / ".local/share").mkdir()
    assert set(needed_by(tmp_path / ".local/bin/node")) == {tmp_path / ".local/bin/node"}


def install(folder, name, script):
    (folder / name).write_text(f"#!{sys.executable}\n{script}")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize("platform, advice", [("linux", "apt install bubblewrap"), ("win32", "Docker or Podman")])
def test_without_a_sandbox_it_refuses(tmp_path, monkeypatch, platform, advice):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("copydesk.code.sandbox.sys", SimpleNamespace(platform=platform))
    with pytest.raises(BadInput, match=advice):
        asyncio.run(open_sandbox({}))


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
def test_a_sandbox_that_does_not_start_is_refused_in_its_own_words(tmp_path, monkeypatch):
    install(tmp_path, "bwrap", "raise SystemExit('bwrap: No permissions to create new namespace')")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="No permissions to create new namespace"):
        asyncio.run(open_sandbox({}))


def test_a_container_is_closed_capped_and_removed(tmp_path, monkeypatch):
    log = tmp_path / "calls"
    install(tmp_path, "podman", f"import json, sys; print(json.dumps(sys.argv[1:]), file=open({str(log)!r}, 'a'))")
    monkeypatch.setenv("PATH", str(tmp_path))
    container = Container({"ruby": "docker://ruby:3 ruby -w"}, Limits(processes=8), "podman")
    asyncio.run(container.run("ruby", container.command_for("ruby", "a.rb"), {"a.rb": ""}))
    started, removed = map(json.loads, log.read_text().splitlines())
    assert {"--network=none", "--read-only", "--pids-limit=8", "--cap-drop=ALL", "ruby:3"} <= set(started)
    [volume] = [word for word in started if word.startswith(("-v", "--volume", "--mount"))]
    assert volume.endswith("left.tar:/left.tar")
    assert started[-3:] == ["ruby", "-w", "a.rb"]
    assert removed == ["rm", "--force", started[2]]


def test_apparmor_is_named_as_the_cause_and_an_installed_engine_is_tried(tmp_path, monkeypatch):
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setattr("copydesk.code.sandbox.bubblewrap.APPARMOR_SWITCH", tmp_path / "switch")
    monkeypatch.setattr("copydesk.code.sandbox.sys", SimpleNamespace(platform="linux"))
    monkeypatch.setenv("PATH", str(tmp_path))
    install(tmp_path, "bwrap", "raise SystemExit('bwrap: setting up uid map: Permission denied')")
    install(tmp_path, "docker", "raise SystemExit('No such image')")
    with pytest.raises(BadInput, match=r"(?s)AppArmor.*apparmor_parser -r .*No such image.*docker pull"):
        asyncio.run(open_sandbox({}))
    install(tmp_path, "podman", "print(end='works')")
    sandbox = asyncio.run(open_sandbox({}))
    assert (sandbox.name, sandbox.images["shell"]) == ("podman", "docker.io/library/python:3")


@needs_bubblewrap
def test_an_older_bubblewrap_works_and_its_disk_is_watched(tmp_path, monkeypatch):
    older = f"""
import os, sys
if {{"--help", "--size", "--disable-userns"}} & set(sys.argv):
    raise SystemExit("usage: bwrap [OPTIONS...]")
os.execv({shutil.which("bwrap")!r}, sys.argv)
"""
    install(tmp_path, "bwrap", older)
    monkeypatch.setenv("PATH", str(tmp_path))
    program = "import time\nfor n in range(8): open(str(n), 'wb').write(bytes(2**19))\ntime.sleep(20)"
    assert run_python(program, disk=MEGABYTE).cap == "disk"


def test_on_macos_the_profile_denies_all_but_the_runtimes_and_the_home(tmp_path, monkeypatch):
    """A stand-in notes the profile and starts the command, so this does not show that macOS accepts the profile."""
    stand_in = f"import os, sys\nopen({str(tmp_path / 'profile')!r}, 'w').write(sys.argv[2])\n"
    install(tmp_path, "sandbox-exec", stand_in + "os.execv(sys.argv[3], sys.argv[3:])")
    monkeypatch.setattr("copydesk.code.sandbox.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    source = tmp_path / 'a "b".md'
    source.write_text("words")
    sandbox = asyncio.run(open_sandbox({}))
    command = ["sh", "-c", "echo $HOME; cp sources/a.md copy; env"]
    execution, left = asyncio.run(sandbox.run_and_keep("shell", command, {}, Setup({"work/sources/a.md": source})))
    assert "made-up-key" not in execution.output and left["copy"].content == b"words"

    profile = (tmp_path / "profile").read_text()
    assert profile.startswith("(version 1)\n(deny default)\n") and "network" not in profile
    assert f'(allow file-write* (subpath "{execution.stdout.split()[0]}"))' in profile
    assert profile.count("file-write*") == 1 and 'a \\"b\\".md' in profile and f'"{Path.home()}"' not in profile
