import asyncio
import sys
from types import SimpleNamespace

import pytest
from ddgs.exceptions import DDGSException

from copydesk.domain.errors import BadInput, Stopped
from copydesk.sources.web.search import Hit, check_backend, search
from tests.site import QUESTION, TAVILY_KEY, Reply, serve_site


@pytest.fixture
def site(monkeypatch):
    with serve_site() as site:
        monkeypatch.setenv("SEARXNG_URL", site.url.replace("//", "//me:hunter2@") + "/")
        monkeypatch.setenv("TAVILY_BASE_URL", site.url)
        monkeypatch.setenv("TAVILY_API_KEY", TAVILY_KEY)
        yield site


def find(*arguments):
    return asyncio.run(search(*arguments))


@pytest.mark.parametrize("backend", ["searxng", "tavily"])
def test_hits_come_best_first(site, backend):
    first, _ = find(backend, "Which port does Larkstore listen on?", 2)
    assert first == Hit(url=f"{site.url}/network", title="Larkstore networking", snippet="Larkstore listens on por")
    assert find(backend, "zebras") == []


def test_the_deep_answer_is_not_searchable(site):
    paths = {hit.url.removeprefix(site.url) for hit in find("searxng", QUESTION, 20)}
    assert paths == {"/", "/network", "/snapshots", "/storage", "/tips"}


@pytest.mark.parametrize(
    ("backend", "reply", "says"),
    [
        ("searxng", Reply(status=403), "search.formats"),
        ("searxng", Reply("<html>"), "did not answer with search results"),
        ("searxng", Reply('{"results": [], "unresponsive_engines": [["brave", "timeout"]]}'), "brave: timeout"),
        ("searxng", Reply("{", headers={"Content-Length": "99"}), "could not be reached"),
        ("tavily", Reply(f'{{"detail": {{"error": "bad key {TAVILY_KEY}"}}}}', 401), "Check TAVILY_API_KEY"),
        ("tavily", Reply(status=432), "plan's limit"),
        ("tavily", Reply(status=429), "HTTP 429. Try again later"),
        ("tavily", Reply("[]"), "did not answer with search results"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(site, backend, reply, says):
    site.pages["/search"] = reply
    with pytest.raises(Stopped, match=f"search_failed: .*{says}") as caught:
        find(backend, "port")
    assert "hunter2" not in str(caught.value) and TAVILY_KEY not in str(caught.value)


def test_ddgs(monkeypatch):
    def text(query, max_results):
        if query != "larks":
            raise DDGSException(query)
        return [{"href": "https://a.test/", "title": "A", "body": "B"}] * max_results + [{"href": "/ad"}]

    monkeypatch.setitem(sys.modules, "ddgs", SimpleNamespace(DDGS=lambda: SimpleNamespace(text=text)))
    assert find("ddgs", "larks") == [Hit(url="https://a.test/", title="A", snippet="B")]
    assert find("ddgs", "No results found.") == []
    with pytest.raises(Stopped, match="ddgs got no answer"):
        find("ddgs", "ConnectError")


@pytest.mark.parametrize(
    ("backend", "variable", "value"),
    [("tavily", "TAVILY_API_KEY", ""), ("searxng", "SEARXNG_URL", ""), ("searxng", "SEARXNG_URL", "localhost:8080")],
)
def test_a_back_end_needs_its_setting(monkeypatch, backend, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(BadInput, match=variable):
        check_backend(backend)
