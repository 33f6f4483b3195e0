import shutil
import sys

import pytest

from copydesk.sources.web import download
from copydesk.sources.web.browser import NAMES
from tests.site import SCRIPTED, Reply, redirect, serve_site
from tests.sources.test_web import read


@pytest.mark.skipif(not any(map(shutil.which, NAMES)), reason="needs Chromium")
def test_scripts_run_and_reach_only_what_the_address_rule_passes(monkeypatch):
    pytest.importorskip("playwright")
    monkeypatch.setattr(download, "refusal", lambda url, *_: "refused" if url.endswith("/refused") else None)
    script = "fetch('/refused'); fetch('/detour'); new WebSocket(`ws://${location.host}/socket`)"
    with serve_site() as site:
        site.pages["/app"] = Reply(f"{site.pages['/app'].body}<script>{script}</script>")
        site.pages["/detour"] = redirect("/refused")
        [page] = read(f"{site.url}/app", timeout=60)
    assert (page.source.title, page.source.text) == ("Larkstore dashboard", f"{SCRIPTED}.")
    assert sorted(site.requests) == ["/app", "/app.js", "/app.json", "/detour", "/robots.txt"]


def test_without_playwright_the_fix_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    with serve_site() as site:
        [page] = read(f"{site.url}/app")
    assert page.source is None
    assert 'pip install ".[browser]"' in page.skipped[0].reason


def test_without_chromium_the_fix_is_named(tmp_path):
    pytest.importorskip("playwright")
    with serve_site() as site:
        [page] = read(f"{site.url}/app", chromium=str(tmp_path / "chromium"))
    assert "set `chromium`" in page.skipped[0].reason


@pytest.mark.parametrize(("user", "has_sandbox"), [(1000, True), (0, False)])
def test_chromium_keeps_its_sandbox_except_as_root(monkeypatch, user, has_sandbox):
    playwright = pytest.importorskip("playwright.async_api")
    asked = {}

    async def launch(self, **options):
        asked.update(options)
        raise playwright.Error("Chromium sandboxing failed!")

    monkeypatch.setattr(playwright.BrowserType, "launch", launch)
    monkeypatch.setattr("os.geteuid", lambda: user)
    with serve_site() as site:
        [page] = read(f"{site.url}/app", chromium=sys.executable)
    assert asked["chromium_sandbox"] == has_sandbox
    assert "sandbox cannot start" in page.skipped[0].reason
