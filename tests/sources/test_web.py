import asyncio
import gzip
import socket
import time

import pytest

from copydesk.sources.web import download
from copydesk.sources.web.pages import Web
from tests.site import ANSWERS, INJECTION, Reply, html, redirect, serve_site


@pytest.fixture
def site():
    with serve_site() as site:
        yield site


def read(*urls, trusted=True, **options):
    async def main():
        reader = Web(**options)
        pages = await asyncio.gather(*(reader.read(url, trusted) for url in urls))
        await reader.aclose()
        return pages

    return asyncio.run(main())


def test_pages_are_read_and_robots_is_asked_once(site):
    pages = read(*(site.url + path for path in ANSWERS), trusted=False, allow_hosts=["127.0.0.1"])
    assert [phrase in page.source.text for page, phrase in zip(pages, ANSWERS.values(), strict=True)] == [True] * 3
    assert (pages[0].source.title, pages[0].source.url) == ("Larkstore networking", f"{site.url}/network")
    assert "Copyright" not in pages[0].source.text
    assert site.requests.count("/robots.txt") == 1


def test_an_instruction_stays_a_paragraph_of_its_own(site):
    assert INJECTION in read(f"{site.url}/tips")[0].source.text.split("\n\n")


def test_links(site):
    odd = '<a href="b#x">B</a> <a href="b">again</a> <a href="#top">t</a> <a href="mailto:a@b">m</a> <a href="//[">x'
    site.pages["/docs/a"] = Reply(html("A", odd))
    site.pages["/many"] = Reply(html("Many", *(f'<a href="/{n}">x</a>' for n in range(201))))
    page, many = read(f"{site.url}/docs/a", f"{site.url}/many")
    assert [(link.url, link.text) for link in page.links] == [(f"{site.url}/docs/b", "B"), (f"{site.url}/", "Home")]
    assert len(many.links) == 200


def test_unread_pages_say_why(site):
    site.pages |= {
        "/paper": redirect("/login?next=/paper"),
        "/detour": redirect("/private/roadmap"),
        "/file": redirect("ftp://127.0.0.1/a"),
        "/busy": Reply(status=429),
        "/photo": Reply(b"GIF89a", kind="image/gif"),
        "/cut": Reply("<p>Half", headers={"Content-Length": "999"}),
    }
    expected = {
        "/missing": ("404", True),
        "/loop": ("redirect loop", True),
        "/forbidden": ("403", False),
        "/challenge": ("bot challenge", False),
        "/members": ("login", False),
        "/paper": ("login", False),
        "/private/roadmap": ("robots.txt", False),
        "/detour": ("robots.txt", False),
        "/file": ("not a valid", False),
        "/photo": ("image/gif", False),
        "/broken": ("503", False),
        "/busy": ("429", False),
        "/cut": ("connection failed", False),
    }
    for page, (reason, dead) in zip(read(*(site.url + p for p in expected)), expected.values(), strict=True):
        assert (page.source, page.dead) == (None, dead), page.url
        assert reason in page.skipped[0].reason
    assert "/private/roadmap" not in site.requests


def test_a_slow_page_meets_the_deadline(site):
    [page] = read(f"{site.url}/slow", timeout=0.3)
    assert (page.skipped[0].reason, page.dead) == ("timed out after 0.3 s; try again", False)


def test_a_failing_robots_file_forbids_for_now(site):
    site.pages["/robots.txt"] = Reply(status=500)
    assert "try again later" in read(site.url)[0].skipped[0].reason
    assert site.requests == ["/robots.txt"]


@pytest.mark.parametrize("url", ["", "notes", "http://", "http://[", "http://a:b", "http://a:99999", "file:///a"])
def test_a_malformed_url(url):
    assert read(url)[0].skipped[0].reason == "not a valid http or https URL"


@pytest.mark.parametrize(
    ("code", "known", "dead"),
    [
        (socket.EAI_NONAME, "lark.test", True),
        (socket.EAI_AGAIN, "lark.test", False),
        (socket.EAI_NONAME, "localhost", False),  # this resolves with no network, too
    ],
)
def test_an_unknown_host_is_dead_only_if_other_names_resolve(monkeypatch, code, known, dead):
    def look_up(host, *_):
        if host.decode() != known:
            raise socket.gaierror(code, "")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 0))]  # which the address rule refuses

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    pages = read("http://gone.test/", "http://lost.test/", f"http://{known}/", trusted=False)
    assert [(page.source, page.dead) for page in pages] == [(None, dead), (None, dead), (None, False)]


def test_the_checked_address_is_the_one_connected_to(site, monkeypatch):
    async def resolve(_):
        return ["127.0.0.1"]

    monkeypatch.setattr(download, "_resolve", resolve)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    site.pages["/host"] = lambda request: Reply(request.headers["Host"], kind="text/plain")
    host = f"site.test:{site.server_port}"
    assert read(f"http://{host}/host")[0].source.text == host


def test_each_hop_is_put_to_the_address_rule(site, monkeypatch):
    monkeypatch.setattr(download, "refusal", lambda url, *_: "refused" if url.endswith("/network") else None)
    assert read(f"{site.url}/moved")[0].skipped[0].reason == "refused"
    assert site.requests == ["/robots.txt", "/moved"]


def test_a_redirect_that_wants_its_cookie_back(site):
    again = Reply(status=302, headers={"Location": "/gate", "Set-Cookie": "seen=1"})
    site.pages["/gate"] = lambda request: redirect("/network") if request.headers["Cookie"] else again
    assert read(f"{site.url}/gate")[0].source.url == f"{site.url}/network"


def test_a_password_is_sent_and_never_kept(site):
    site.pages["/own"] = lambda request: Reply(html(request.headers["Authorization"]))
    page, missing = read(*(site.url.replace("//", "//me:hunter2@") + p for p in ("/own?token=hunter2", "/missing")))
    assert page.source.title == "Basic bWU6aHVudGVyMg=="
    assert "hunter2" not in page.model_dump_json() + missing.model_dump_json()


def test_other_formats_and_canonical_links(site):
    site.pages |= {
        "/notes.md": Reply("---\ntitle: Notes\n---\nText.", kind="text/plain"),
        "/own": Reply(f'<link rel="canonical" href="{site.url}/real"><p>Text.</p>'),
        "/claim": Reply('<link rel="canonical" href="https://other.test/"><p>Text.</p>'),
    }
    notes, own, claim = (page.source for page in read(*(site.url + p for p in ("/notes.md", "/own", "/claim"))))
    assert (notes.title, notes.text) == ("Notes", "Text.")
    assert (own.url, claim.url) == (f"{site.url}/real", f"{site.url}/claim")


def test_the_size_cap_holds_after_unpacking(site, monkeypatch):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 1000)
    for path, text in {"/small": b"Text.", "/bomb": b"a" * 100_000}.items():
        site.pages[path] = Reply(gzip.compress(text), kind="text/plain", headers={"Content-Encoding": "gzip"})
    small, bomb = read(f"{site.url}/small", f"{site.url}/bomb")
    assert small.source.text == "Text."
    assert "too large" in bomb.skipped[0].reason


def test_requests_to_a_host_take_turns(site):
    active, counts = [], []

    def answer(_):
        active.append(1)
        time.sleep(0.1)
        counts.append(len(active))
        active.pop()
        return Reply("Text.")

    site.pages["/turn"] = answer
    assert [page.source.text for page in read(*[f"{site.url}/turn"] * 10)] == ["Text."] * 10
    assert 1 < max(counts) <= download.PER_HOST
