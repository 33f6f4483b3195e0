"""Downloads politely, and only from addresses that the author allows."""

import asyncio
import re
import socket
import time
import zlib
from collections import defaultdict
from collections.abc import Set
from contextlib import aclosing, nullcontext, suppress
from urllib.request import getproxies

import httpx2
from protego import Protego

from copydesk.sources.address import refusal
from copydesk.sources.client import AGENT, NETWORK_ERRORS, PROXY_FIX, ProxyError, new_client
from copydesk.sources.formats.document import Unreadable, text_of
from copydesk.sources.reply import Dead, Passing, Refused, Reply, body_of

MAX_REDIRECTS = 10
PER_HOST = 4
LOGIN_PATH = re.compile(r"/(log|sign)[-_]?in(\.\w+)?(/|$)", re.I)


class Fetcher:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._client: httpx2.AsyncClient | None = None  # loading certificates is slow, and most runs fetch nothing
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(PER_HOST))
        self._robots: dict[str, Protego] = {}
        self._robots_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get(self, url: httpx2.URL, allowed: Set[str], is_page: bool = True) -> Reply:
        """`allowed` names the private hosts that may be reached. robots.txt rules over pages alone."""
        try:
            return await self._follow(url, allowed, is_page)
        except TimeoutError:
            raise Passing(f"timed out after {self._timeout:g} s; try again") from None
        except ProxyError:
            raise Passing(f"the proxy's address is not understood. {PROXY_FIX}") from None
        except (*NETWORK_ERRORS, OSError, ValueError, zlib.error) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unreadable("its TLS certificate is not valid") from None
            fix = "check that your proxy is running" if _has_proxy(url) else "try again"
            raise Passing(f"the connection failed ({type(error).__name__}); {fix}") from None

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _follow(self, url: httpx2.URL, allowed: Set[str], is_page: bool) -> Reply:
        """Follows redirects here, so that the address rule and robots.txt hold at each hop."""
        seconds_left = self._timeout
        for _ in range(MAX_REDIRECTS + 1):
            # Waiting for a turn is not on the clock. robots.txt goes in the turn of the page that needs it.
            turn = self._slots[url.host] if is_page else nullcontext()
            async with turn, asyncio.timeout(seconds_left):
                started = time.monotonic()
                addresses = await checked_addresses(url, allowed)
                if is_page and not (await self._rules(url, allowed)).can_fetch(str(url), AGENT):
                    raise Unreadable("the site's robots.txt disallows it; save the page and give the file")
                async with aclosing(await self._send(url, addresses)) as response:
                    if not response.has_redirect_location:
                        return Reply(url, response.headers.get("content-type", ""), await body_of(response))
            seconds_left -= time.monotonic() - started
            url = parsed(response.headers["location"], url)
            if LOGIN_PATH.search(url.path) and not LOGIN_PATH.search(response.url.path):
                raise Unreadable("behind a login; save the page from your browser and give the file")
        raise Dead("a redirect loop")

    async def _rules(self, url: httpx2.URL, allowed: Set[str]) -> Protego:
        robots = url.join("/robots.txt")
        key = str(robots)
        async with self._robots_locks[key]:
            if key not in self._robots:
                try:
                    reply = await self.get(robots, allowed, is_page=False)
                    rules = text_of(reply.body[:500_000])
                except Passing:  # RFC 9309: a server error forbids all for now, and a missing file allows all
                    raise
                except Unreadable:
                    rules = ""
                self._robots[key] = Protego.parse(rules)
        return self._robots[key]

    async def _send(self, url: httpx2.URL, addresses: list[str]) -> httpx2.Response:
        """Connects to an address that was checked, so that a second DNS answer cannot lead elsewhere."""
        # Hosts at one address must not share a connection.
        self._client = self._client or new_client(limits=httpx2.Limits(max_keepalive_connections=0))
        request = self._client.build_request("GET", url, extensions={"sni_hostname": url.raw_host.decode()})
        if not _has_proxy(url):  # a proxy resolves names itself
            request.url = url.copy_with(host=addresses[0])
        try:
            response = await self._client.send(request, stream=True)
        except httpx2.ConnectError:
            if len(addresses) == 1:
                raise
            return await self._send(url, addresses[1:])
        request.url = url
        self._client.cookies.extract_cookies(response)  # some sites redirect until their cookie comes back
        return response


def parsed(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, ValueError):
        url = base.join(text) if base else httpx2.URL(text)
        if url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 <= (url.port or 0) < 65536:
            return url
    raise Unreadable("not a valid http or https URL")


async def checked_addresses(url: httpx2.URL, allowed: Set[str]) -> list[str]:
    """The addresses of a URL's host, if the address rule passes them."""
    addresses = await _resolve(url)
    reason = refusal(str(url), addresses, allowed)
    if reason:
        raise Refused(reason)
    return addresses


async def _resolve(url: httpx2.URL) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        if error.errno == socket.EAI_AGAIN:
            raise Passing(f"cannot look up {url.host}; check the network") from None
        raise Dead(f"there is no host {url.host}, or the network is down") from None
    return sorted({str(entry[4][0]) for entry in found}, key=lambda address: (":" in address, address))


def _has_proxy(url: httpx2.URL) -> bool:
    return bool(getproxies().keys() & {url.scheme, "all"})
