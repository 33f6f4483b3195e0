import asyncio
import io
import select
import shutil
import socket
import tarfile

import pytest

from copydesk.code.runner import Runner
from copydesk.code.sandbox.archive import unpack
from copydesk.store.journal import Journal
from tests.code.test_status import fence, statuses

PASSWORD = "c0rrect-h0rse-91"
TERN = {
    "pyproject.toml": '[project]\nname = "tern-queue"\nversion = "1.2"\n[project.scripts]\ntern = "tern:main"\n',
    "src/tern/__init__.py": "def main():\n    print(open('tern.conf').read().upper())\n",
}


def test_a_python_project_is_imported_as_if_installed(bench, project):
    tern = bench(project.write(TERN).path)
    program = "import importlib.metadata, tern; print(importlib.metadata.version('tern-queue'))"
    assert tern.run(f'python -c "{program}" && echo up > tern.conf && tern').output == "1.2\nUP"
    assert "import tern" in tern.workbench.description and "sources/tern" in tern.workbench.description
    assert tern.workbench.runtime.startswith("Python 3.")


@pytest.mark.skipif(not (shutil.which("go") and shutil.which("node")), reason="needs Go and Node")
def test_javascript_and_go_projects_are_imported_by_name(bench, project):
    files = {
        "package.json": '{"name": "@sea/tern", "type": "module", "exports": "./index.js"}',
        "index.js": "export default 7",
        "go.mod": "module example.com/tern/v2\n\ngo 1.18\n",
        "tern.go": "package tern\n\nconst Size = 8\n",
    }
    tern = bench(project.write(files).path)
    assert tern.run("echo \"import n from '@sea/tern'; console.log(n)\" > a.mjs; node a.mjs").output == "7"
    program = 'package main; import "example.com/tern/v2"; func main() { println(tern.Size) }'
    assert tern.run(f"echo '{program}' > a.go; go run a.go").output == "8"


def test_a_file_is_there_under_its_name_and_a_missing_one_is_a_warning(bench, project, tmp_path):
    project.write({"load.csv": "1,2\n", "other/load.csv": "3,4\n"})
    files = bench(project.path / "load.csv", project.path / "other/load.csv", tmp_path / "gone.md")
    assert files.run("cat sources/load.csv sources/2-load.csv").output == "1,2\n3,4"
    assert len(files.warnings) == 1 and "gone.md" in files.warnings[0]


def test_the_folder_keeps_its_files_unless_a_command_is_stopped(bench):
    writer = bench(seconds=3)
    writer.run("mkdir -p a/empty; printf '#!/bin/sh\\necho hi' > a/hi; chmod +x a/hi; echo one > note; exit 1")
    assert writer.run("a/hi; ls a").output == "hi\nempty\nhi"
    assert writer.run("echo two > note; sleep 20").cap == "time"
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(writer.workbench.run("echo three > note; sleep 20", writer.folder), 0.5))
    assert (writer.folder / "note").read_text() == "one\n"


def test_only_plain_files_of_a_modest_size_come_out(bench):
    writer = bench(kept_bytes=2**20)
    writer.run("ln -s /etc/hostname link; mkfifo pipe; git init -q repo; echo a > a; ln a b; chmod 4755 a")
    assert sorted(path.name for path in writer.folder.rglob("*")) == ["a", "b", "repo"]
    assert not (writer.folder / "a").stat().st_mode & 0o4000
    assert "as it was before" in writer.run("truncate -s 5M big").stderr
    assert not (writer.folder / "big").exists()


def test_no_name_in_an_archive_leads_out_of_the_folder(tmp_path):
    with tarfile.open(tmp_path / "left.tar", "w") as archive:
        for name in ("../out", "/abs", "a/../../out", "a/.GIT/config", "sources/x", "..\\out", "./fine"):
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    assert list(unpack(tmp_path / "left.tar", 100, 100)) == ["fine"]


def test_commands_of_several_roles_take_turns(bench, tmp_path):
    workbench = bench().workbench

    async def both():
        command = "date +%s%N; sleep 0.2; date +%s%N"
        return await asyncio.gather(*(workbench.run(command, tmp_path / role) for role in ("one", "two")))

    first, second = sorted(execution.output.split() for execution in asyncio.run(both()))
    assert first[1] <= second[0]


def test_a_command_cannot_write_outside_read_the_environment_or_reach_a_server(bench, project, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    tern = bench(project.write(TERN).path)
    tern.run(f"echo x > sources/tern/pyproject.toml; echo x > ../up; mkdir -p {tmp_path}; echo x > {tmp_path}/out")
    assert not (tmp_path / "out").exists() and not (tern.folder.parent / "up").exists()
    assert tern.run("cat sources/tern/pyproject.toml").stdout == TERN["pyproject.toml"]
    output = tern.run("env; cat /proc/[0-9]*/environ").output
    assert "PYTHONPATH" in output and "made-up-key" not in output
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "refused" in tern.run(f"echo hi > /dev/tcp/127.0.0.1/{server.getsockname()[1]}").stderr
        assert select.select([server], [], [], 0)[0] == []


def test_no_object_of_the_history_and_no_file_holds_a_secret(bench, project):
    project.commit(
        "Start", {"app.py": f"password = '{PASSWORD}'\n", "gone.txt": "deleted-words", "back.txt": "old-words"}
    )
    project.git("rm", "gone.txt", "back.txt")
    project.commit(f"Drop password={PASSWORD}", {"app.py": "password = None\n", "local.txt": "ignored-words"})
    files = {".gitignore": "local.txt\n", ".env": "hidden-words", "id_rsa": "key-words", "back.txt": "fresh"}
    project.commit("Ignore", files | {"compose.yml": f"POSTGRES_PASSWORD: {PASSWORD}\n"})
    everything = "{ git cat-file --batch-all-objects --batch; git log --all -p; find . -type f -exec cat {} +; }"
    tern = bench(project.path)
    assert tern.run(f"cd sources/tern; {everything} > ~/work/all; cd ~/work; base64 all > encoded").succeeded
    seen = (tern.folder / "all").read_text(errors="replace")
    assert "password = None" in seen and "POSTGRES_PASSWORD" in seen and "fresh" in seen
    assert PASSWORD not in seen and "-words" not in seen and "ann@example.com" not in seen


def test_git_works_with_the_real_ids(bench, project):
    first = project.commit("Start", {"old.py": "a = 1\nb = 2\nc = 3\n"})
    project.git("mv", "old.py", "new.py")
    project.commit("Rename")
    last = project.commit("Add d", {"new.py": "a = 1\nb = 2\nc = 3\nd = 4\n"})
    tern = bench(project.path)
    assert tern.run("git -C sources/tern log -S'd = 4' --format=%H").output == last
    assert tern.run("git -C sources/tern blame -s new.py").output == project.git("blame", "-s", "new.py")
    for typed in (first, first[:7]):
        assert "+b = 2" in tern.run(f"git -C sources/tern show {typed}").output


def test_output_is_masked_except_for_what_the_command_made_up(bench):
    writer = bench()
    assert writer.run(f"echo DB_PASSWORD={PASSWORD} > .env; cat .env").output == f"DB_PASSWORD={PASSWORD}"
    assert writer.run("cat .env").output == f"DB_PASSWORD={PASSWORD}"
    assert writer.run("echo DB_PASSWORD=ab$((111 * 9))cd").output == "DB_PASSWORD=•••••••"


def test_a_posts_examples_import_the_subject_and_share_their_files(bench, project, tmp_path):
    runner = Runner(bench(project.write(TERN).path).workbench, Journal(tmp_path, "trace"))
    call = fence("python", "import tern\ntern.main()")
    post = "Put this in `tern.conf`:\n\n" + fence("text", "one") + call + fence("text", "ONE")
    post += fence("console", "$ echo two > tern.conf\n$ tern\nTWO") + call + fence("text", "TWO")
    post += fence("python", "# lib/three.py\nN = 3") + fence("console", "$ grep -c N lib/three.py\n1")
    assert statuses(post, runner) == ["unchecked", "ran", "ran", "ran", "ran", "ran"]
