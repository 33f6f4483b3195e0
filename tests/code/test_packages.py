"""Packages come from registries that these tests serve on loopback."""

import asyncio
import io
import json
import os
import shutil
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from copydesk.domain.errors import BadInput


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/octet-stream")
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def registry(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Registry)
    server.files, server.asked, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
    for name in list(os.environ):
        if name.lower().startswith(("pip_", "npm_config_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    own = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": f"{server.url}/simple", "PIP_NO_CACHE_DIR": "1"}
    own |= {"npm_config_registry": server.url, "npm_config_cache": str(tmp_path / "npm")}
    own |= {"GOPROXY": f"{server.url},direct", "GOSUMDB": "off"}
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def publish_to_pip(registry, name, file, content):
    registry.files[f"/{file}"] = content
    page = f"/simple/{name}/"
    registry.files[page] = registry.files.get(page, b"") + f'<a href="/{file}">{file}</a>'.encode()


def publish_wheel(registry, name, version="1.0", requires=()):
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    about += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    info = f"{name}-{version}.dist-info"
    files = {f"{name}.py": f"VERSION = {version!r}", f"{info}/METADATA": about, f"{info}/RECORD": ""}
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    publish_to_pip(registry, name, f"{name}-{version}-py3-none-any.whl", zipped(files))


def publish_to_npm(registry, name, **manifest):
    manifest |= {"name": name, "version": "1.0.0", "dist": {"tarball": f"{registry.url}/{name}.tgz"}}
    registry.files[f"/{name}.tgz"] = tarred(
        {"package/package.json": json.dumps(manifest), "package/index.js": "exports.n = 5"}
    )
    about = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    registry.files[f"/{name}"] = json.dumps(about).encode()


def test_what_a_python_project_declares_is_downloaded_once(bench, project, registry):
    publish_wheel(registry, "gull", requires=["skua<2", "absent; extra == 'all'"])
    publish_wheel(registry, "skua", "1.0")
    publish_wheel(registry, "skua", "2.0")
    setup = "from setuptools import setup\nNEEDS = ['gull', 'skua']\nsetup(name='tern', install_requires=NEEDS)"
    project.write({"setup.py": setup, "tern.py": "import gull, skua\nprint(skua.VERSION)"})
    tern = bench(project.path)
    assert (tern.warnings, tern.run("python -m tern").output) == ([], "1.0")
    registry.asked.clear()
    assert bench(project.path).run("python -m tern").output == "1.0" and not registry.asked


def test_pip_builds_nothing_and_follows_no_url(bench, project, registry, tmp_path):
    build = tarred({"built-1.0/setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    publish_to_pip(registry, "built", "built-1.0.tar.gz", build)
    publish_wheel(registry, "sly", requires=[f"built @ {registry.url}/built-1.0.tar.gz"])
    publish_wheel(registry, "gull")
    lines = [
        f"--index-url {registry.url}/other",
        "built",
        "sly",
        f"direct @ {registry.url}/direct.zip",
        "./local",
        "gull",
    ]
    tern = bench(project.write({"requirements.txt": "\n".join(lines), "tern.py": "import gull"}).path)
    assert len(tern.warnings) == 4 and tern.run("python -m tern").succeeded
    assert not (tmp_path / "ran").exists()
    assert not [path for path in registry.asked if path.endswith((".gz", ".zip")) or "other" in path]


def test_a_package_can_be_added_later(bench, registry):
    publish_wheel(registry, "gull")
    publish_wheel(registry, "skua")
    tern = bench(packages=["gull"])
    asyncio.run(tern.workbench.add_package("pip:skua>=1"))
    for name, reason in [("absent", "No matching"), ("--pre", "only a name"), ("npm:a@github:a/b", "only a name")]:
        with pytest.raises(BadInput, match=reason):
            asyncio.run(tern.workbench.add_package(name))
    assert tern.run("python -c 'import gull, skua'").succeeded


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_npm_runs_no_script_and_follows_no_url(bench, project, registry, tmp_path):
    publish_to_npm(registry, "gull", scripts={"postinstall": f"touch {tmp_path}/ran"})
    publish_to_npm(registry, "sly", dependencies={"far": f"{registry.url}/far.tgz"})
    publish_to_npm(registry, "far")
    manifest = {"name": "tern", "dependencies": {"gull": "^1", "sly": "1", "near": "file:../near"}}
    files = {"package.json": json.dumps(manifest), "index.js": "module.exports = require('gull')"}
    tern = bench(project.write(files | {".npmrc": f"registry={registry.url}/other/"}).path)
    assert tern.run("node -p \"require('tern').n\"").output == "5"
    assert not tern.run("node -p \"require('far')\"").succeeded and len(tern.warnings) == 2
    assert not (tmp_path / "ran").exists() and not [path for path in registry.asked if "other" in path]


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_a_go_project_gets_its_modules(bench, project, registry):
    module = "module example.com/gull\n\ngo 1.18\n"
    files = {"go.mod": module, "gull.go": "package gull\n\nconst N = 5\n"}
    registry.files |= {
        "/example.com/gull/@v/list": b"v1.0.0\n",
        "/example.com/gull/@v/v1.0.0.info": b'{"Version": "v1.0.0"}',
        "/example.com/gull/@v/v1.0.0.mod": module.encode(),
        "/example.com/gull/@v/v1.0.0.zip": zipped({f"example.com/gull@v1.0.0/{name}": files[name] for name in files}),
    }
    manifest = "module example.com/tern\n\ngo 1.18\n\nrequire (\n\texample.com/gull v1.0.0\n)\n"
    project.write({"go.mod": manifest, "tern.go": 'package tern\n\nimport "example.com/gull"\n\nconst N = gull.N\n'})
    tern = bench(project.path)
    program = 'package main; import "example.com/tern"; func main() { println(tern.N) }'
    assert (tern.warnings, tern.run(f"echo '{program}' > a.go; go run a.go").output) == ([], "5")
