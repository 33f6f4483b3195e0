"""Proxies and well-known sites. Every name is answered here, and every connection ends on loopback."""

import asyncio
import os
import re
import socket

import pytest

from copydesk.domain.errors import Stopped
from copydesk.sources.web import download
from copydesk.sources.web.search import search
from copydesk.sources.web.urls import refusal
from tests.site import Reply, html, serve_site
from tests.sources.made import pdf, quoting, typeset
from tests.sources.proxy import serve_socks
from tests.sources.test_web import read


@pytest.fixture
def site(monkeypatch):
    """Behind a SOCKS proxy in fake-IP mode. Nothing connects to the fake address: the proxy is given the name."""

    async def resolve(_):
        return ["198.18.0.7"]

    async def only_through_the_proxy(self, url, addresses):
        assert download._has_proxy(url)
        return await send(self, url, addresses)

    send = download.Downloader._send
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(download, "_resolve", resolve)
    monkeypatch.setattr(download.Downloader, "_send", only_through_the_proxy)
    with serve_site() as site, serve_socks(site.server_port) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        site.names = proxy.names
        yield site


def test_a_link_is_read_through_a_socks_proxy_with_fake_addresses(site):
    [page] = read("http://lark.test/network", trusted=False)
    assert "listens on port 7411" in page.source.text
    assert set(site.names) == {"lark.test"}


def test_search_goes_through_the_proxy(site, monkeypatch):
    monkeypatch.setenv("SEARXNG_URL", "http://search.test")
    assert asyncio.run(search("searxng", "snapshots"))[0].title in ("Larkstore", "Larkstore snapshots")
    assert site.names == ["search.test"]


@pytest.mark.parametrize(
    ("host", "addresses", "passes"),
    [
        ("lark.test", ["198.19.255.1"], True),
        ("lark.test", ["198.18.0.7", "fdfe:dcba:9876::7"], True),
        ("lark.test", ["198.18.0.7", "10.0.0.1"], False),
        ("lark.test", ["fc00::7"], False),
        ("198.18.0.7", ["198.18.0.7"], False),
        ("0xc6.0x12.0.0x7", ["198.18.0.7"], False),
        ("wiki", ["198.18.0.7"], False),
        ("wiki.internal.", ["198.18.0.7"], False),
    ],
)
def test_a_fake_address_passes_only_for_a_public_name(host, addresses, passes):
    assert (refusal(f"http://{host}/", addresses, []) is None) == passes


def test_a_proxy_that_cannot_be_used_is_named(site, monkeypatch):
    monkeypatch.setenv("SEARXNG_URL", "http://search.test")
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@127.0.0.1")
    reason = read("http://lark.test/")[0].skipped[0].reason
    assert "socks5://" in reason and "hunter2" not in reason
    with pytest.raises(Stopped, match="socks5://"):
        asyncio.run(search("searxng", "snapshots"))


def test_a_proxy_that_is_down_is_named(site, monkeypatch):
    with socket.socket() as unused:  # bound, so that nothing else has the port, but not listening
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{unused.getsockname()[1]}")
        [page] = read("http://lark.test/")
    assert "check that your proxy is running" in page.skipped[0].reason


def test_the_user_agent_gives_the_contact_that_is_set(site, monkeypatch):
    site.pages["/agent"] = lambda request: Reply(request.headers["User-Agent"], kind="text/plain")
    site.pages["/wiki/Lark"] = Reply(status=403)
    agent, refused = read("http://lark.test/agent", "http://en.wikipedia.org/wiki/Lark")
    assert re.fullmatch(r"copydesk(/[\d.]+)? \([a-z ,]+\) httpx2/[\d.]+", agent.source.text)
    assert "set COPYDESK_CONTACT" in refused.skipped[0].reason
    monkeypatch.setenv("COPYDESK_CONTACT", "李 ada@lark.test\nX: y")
    assert "(%E6%9D%8E ada@lark.test%0AX: y)" in read("http://lark.test/agent")[0].source.text


def test_an_arxiv_address_gives_the_paper(site):
    meta = '<meta name="citation_author" content="Park, Ada"><meta name="citation_date" content="2024/01/03">'
    meta += '<meta name="citation_title" content="On Larks">'
    site.pages["/abs/2401.00001"] = site.pages["/abs/2401.00002"] = Reply(meta + html("[2401] On Larks", "Abstract."))
    site.pages["/pdf/2401.00001"] = Reply(pdf(typeset("Larks sing."), typeset("Owls hunt.")), kind="application/pdf")
    page, missing = read("http://arxiv.org/abs/2401.00001", "http://arxiv.org/abs/2401.00002")
    paper = page.source
    assert (paper.title, paper.author, paper.date) == ("On Larks", "Ada Park", "2024/01/03")
    assert (paper.url, quoting(paper, "Owls hunt.").page) == ("http://arxiv.org/abs/2401.00001", 2)
    assert missing.source is None  # the abstract must not pass for the paper


def test_a_github_blob_address_gives_the_file(site):
    site.pages["/ada/lark/main/src/log.py"] = Reply("# Log\n\ndef append():\n    pass\n", kind="text/plain")
    file = read("http://github.com/ada/lark/blob/main/src/log.py?plain=1#L1")[0].source
    assert file.link_to(quoting(file, "def append")) == "http://github.com/ada/lark/blob/main/src/log.py#L3"
    assert set(site.names) == {"raw.githubusercontent.com"}
