"""Fetches pages politely, and only from addresses that the author allows."""

import asyncio
import re
import socket
import time
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing, nullcontext, suppress
from pathlib import PurePath
from typing import NamedTuple
from urllib.request import getproxies

import httpx
from protego import Protego
from pydantic import BaseModel

from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import one_line, printable
from copydesk.sources.address import refusal, shown, web_url
from copydesk.sources.browser import render
from copydesk.sources.formats import READERS, NeedsBrowser, Unreadable, parse, text_of, tree_of

MAX_DOWNLOAD_BYTES = 50_000_000
MAX_REDIRECTS = 10
MAX_LINKS = 200
PER_HOST = 4
AGENT = "copydesk"
SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
}
LOGIN_PATH = re.compile(r"/(log|sign)[-_]?in(\.\w+)?(/|$)", re.I)


class Link(BaseModel):
    url: str
    text: str


class Page(BaseModel):
    url: str  # as asked for; `source.url` is where it led
    source: Source | None = None
    skipped: list[Skipped] = []
    links: list[Link] = []
    dead: bool = False  # there is no such page
    retry: bool = False  # the failure may pass

    @property
    def found(self) -> tuple[list[Source], list[Skipped]]:
        return [self.source] if self.source else [], self.skipped


class Dead(Unreadable):
    pass


class Passing(Unreadable):
    pass


class Reply(NamedTuple):
    url: httpx.URL
    kind: str
    body: bytes


class Web:
    def __init__(self, allow_hosts: Sequence[str] = (), chromium: str | None = None, timeout: float = 20) -> None:
        self._allowed, self._chromium, self._timeout = set(allow_hosts), chromium, timeout
        self._client: httpx.AsyncClient | None = None  # loading certificates is slow, and most runs fetch nothing
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(PER_HOST))
        self._robots: dict[str, Protego] = {}
        self._robots_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._browser = asyncio.Lock()

    async def read(self, url: str, trusted: bool = False) -> Page:
        """A page, or why it is unread. `trusted`: the author gave this URL, so its own host may be private."""
        location = one_line(shown(url))
        try:
            target = _parsed(url.strip())
            allowed = self._allowed | ({target.raw_host.decode()} if trusted else set())
            reply = await self._get(target, allowed)
            try:
                return await asyncio.to_thread(_page, reply, location)
            except NeedsBrowser:
                return await asyncio.to_thread(_page, await self._render(reply, allowed), location, True)
        except Unreadable as error:
            skipped = [Skipped(location=location, reason=str(error))]
            return Page(url=location, skipped=skipped, dead=isinstance(error, Dead), retry=isinstance(error, Passing))

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _render(self, first: Reply, allowed: set[str]) -> Reply:
        start = str(first.url.copy_with(userinfo=b"", fragment=None))

        async def fetch(url: str) -> tuple[str, bytes]:
            reply = first if url == start else await self._get(_parsed(url), allowed)
            return reply.kind, reply.body

        try:
            async with self._browser:
                url, html = await render(start, fetch, self._chromium, self._timeout)
        except TimeoutError:
            raise Passing(f"its scripts did not finish in {self._timeout:g} s; try again") from None
        return Reply(_parsed(url), "text/html", printable(html).encode())

    async def _get(self, url: httpx.URL, allowed: set[str], is_robots: bool = False) -> Reply:
        """Follows redirects here, so that the address rule and robots.txt hold at each hop."""
        left = self._timeout
        try:
            for _ in range(MAX_REDIRECTS + 1):
                # Waiting for a turn is not on the clock. robots.txt goes in the turn of the page that needs it.
                async with nullcontext() if is_robots else self._slots[url.host], asyncio.timeout(left):
                    started, addresses = time.monotonic(), await _resolve(url)
                    if reason := refusal(str(url), addresses, allowed):
                        raise Unreadable(reason)
                    if not is_robots and not (await self._rules(url, allowed)).can_fetch(str(url), AGENT):
                        raise Unreadable("the site's robots.txt disallows it; save the page and give the file")
                    async with aclosing(await self._send(url, addresses)) as response:
                        if not response.has_redirect_location:
                            return Reply(url, response.headers.get("content-type", ""), await _body(response))
                url, left = _parsed(response.headers["location"], url), left - (time.monotonic() - started)
                if LOGIN_PATH.search(url.path) and not LOGIN_PATH.search(response.url.path):
                    raise Unreadable("behind a login; save the page from your browser and give the file")
        except TimeoutError:
            raise Passing(f"timed out after {self._timeout:g} s; try again") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unreadable("its TLS certificate is not valid") from None
            raise Passing(f"the connection failed ({type(error).__name__}); try again") from None
        raise Dead("a redirect loop")

    async def _rules(self, url: httpx.URL, allowed: set[str]) -> Protego:
        robots = url.join("/robots.txt")
        async with self._robots_locks[key := str(robots)]:
            if key not in self._robots:
                try:
                    rules = text_of((await self._get(robots, allowed, is_robots=True)).body[:500_000])
                except Passing:  # RFC 9309: a server error forbids all for now, and a missing file allows all
                    raise
                except Unreadable:
                    rules = ""
                self._robots[key] = Protego.parse(rules)
        return self._robots[key]

    async def _send(self, url: httpx.URL, addresses: list[str]) -> httpx.Response:
        """Connects to an address that was checked, so that a second DNS answer cannot lead elsewhere."""
        self._client = self._client or httpx.AsyncClient(
            headers={"User-Agent": AGENT, "Accept-Encoding": "gzip"},
            timeout=None,
            limits=httpx.Limits(max_keepalive_connections=0),  # hosts at one address must not share a connection
        )
        request = self._client.build_request("GET", url, extensions={"sni_hostname": url.raw_host.decode()})
        if not getproxies().keys() & {url.scheme, "all"}:  # a proxy resolves names itself
            request.url = url.copy_with(host=addresses[0])
        try:
            response = await self._client.send(request, stream=True)
        except httpx.ConnectError:
            if len(addresses) == 1:
                raise
            return await self._send(url, addresses[1:])
        request.url = url
        self._client.cookies.extract_cookies(response)  # some sites redirect until their cookie comes back
        return response


def _parsed(text: str, base: httpx.URL | None = None) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(text) if base else httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 <= (url.port or 0) < 65536:
            return url
    raise Unreadable("not a valid http or https URL")


async def _resolve(url: httpx.URL) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        if error.errno == socket.EAI_AGAIN:
            raise Passing(f"cannot look up {url.host}; check the network") from None
        raise Dead(f"there is no host {url.host}") from None
    return sorted({str(entry[4][0]) for entry in found}, key=lambda address: (":" in address, address))


async def _body(response: httpx.Response) -> bytes:
    status = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    if response.status_code in (404, 410):
        raise Dead(status)
    if response.status_code in (408, 429) or response.is_server_error:
        raise Passing(f"{status}; try again later")
    if response.status_code not in (200, 203):
        raise Unreadable(f"{status}; if it opens in your browser, save the page and give the file")
    # httpx would unpack each chunk whole, however large it grows.
    is_packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    body, unpacker, stated = bytearray(), zlib.decompressobj(47), int(response.headers.get("content-length", 0))
    async for chunk in response.aiter_raw():
        body += unpacker.decompress(chunk, MAX_DOWNLOAD_BYTES + 1) if is_packed else chunk
        if max(len(body), stated, response.num_bytes_downloaded) > MAX_DOWNLOAD_BYTES:
            raise Unreadable(f"too large: the limit is {MAX_DOWNLOAD_BYTES // 10**6} MB a download")
    return bytes(body)


def _page(reply: Reply, location: str, rendered: bool = False) -> Page:
    kind, path = reply.kind.partition(";")[0].strip().lower(), PurePath(reply.url.path)
    own = path.suffix.lower() if path.suffix and path.suffix.lower() in READERS else ""
    # Servers call Markdown, code and notebooks text/plain, and a download octet-stream.
    suffix = ".pdf" if reply.body.startswith(b"%PDF-") else SUFFIXES.get(kind, own)
    if not suffix and kind and not re.search(r"^text/|json|xml$", kind):
        raise Unreadable(f"{one_line(kind)[:60]} is not a supported format")
    name = (path.stem if own else path.name) or reply.url.host
    source, skipped = parse(reply.body, name + (suffix or ".txt"), location, rendered)
    if source and not (source.url and source.url.split("/")[2] == reply.url.netloc.decode()):
        source.url = shown(str(reply.url))  # a page cannot claim to be another site's
    links = _links(text_of(reply.body), reply.url) if suffix == ".html" else []
    return Page(url=location, source=source, skipped=skipped, links=links)


def _links(html: str, url: httpx.URL) -> list[Link]:
    tree, base = tree_of(html), url
    with suppress(Unreadable):
        base = _parsed(tree.xpath("string(//base/@href)"), url)
    links: dict[str, Link] = {}
    menus = "ancestor::nav or ancestor::header or ancestor::footer or ancestor::aside"
    for anchor in [*tree.xpath(f"//a[@href][not({menus})]"), *tree.xpath(f"//a[@href][{menus}]")]:
        with suppress(Unreadable):
            if (target := web_url(str(_parsed(anchor.get("href").strip(), base)))) and target != shown(str(url)):
                links.setdefault(target, Link(url=target, text=one_line(anchor.text_content())[:200]))
        if len(links) == MAX_LINKS:
            break
    return list(links.values())
