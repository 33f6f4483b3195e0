"""Downloads politely, and only from addresses that the author allows."""

import asyncio
import re
import socket
import time
import zlib
from collections import defaultdict
from collections.abc import Set
from contextlib import aclosing, nullcontext, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any, NamedTuple
from urllib.parse import quote
from urllib.request import getproxies

import httpx2
from protego import Protego
from socksio import SOCKSError

from copydesk.configs.environment import secret
from copydesk.sources.formats.document import Unreadable, text_of
from copydesk.sources.web.urls import is_public_name, refusal

MAX_DOWNLOAD_BYTES = 50_000_000
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
WANT_A_CONTACT = ("wikipedia.org", "wikimedia.org", "wiktionary.org", "wikidata.org", "wikibooks.org", "mediawiki.org")

MAX_REDIRECTS = 10
PER_HOST = 4
LOGIN_PATH = re.compile(r"/(log|sign)[-_]?in(\.\w+)?(/|$)", re.I)

AGENT = "copydesk"
CONTACT = "COPYDESK_CONTACT"
NETWORK_ERRORS = (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError)
PROXY_FIX = "Start ALL_PROXY, HTTPS_PROXY and HTTP_PROXY with http:// or socks5://"


class NoSuchPage(Unreadable):
    """There is no such page."""


class TemporaryFailure(Unreadable):
    """The failure may pass."""


class Unauthorised(Unreadable):
    """The server wants a password."""


class PrivateAddress(Unreadable):
    """The address rule does not pass the host."""


class ProxyError(Exception):
    """A proxy variable holds no address that can be used. Its value is not repeated: it may hold a password."""


class Download(NamedTuple):
    url: httpx2.URL
    content_type: str
    body: bytes


class Downloader:
    """Obeys robots.txt and the address rule, and limits the requests to each host."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._client: httpx2.AsyncClient | None = None  # loading certificates is slow, and most runs fetch nothing
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(PER_HOST))
        self._robots: dict[str, Protego] = {}
        self._robots_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._lookups: list[tuple[str, asyncio.Task[list[str]]]] = []  # each with its host

    async def get(self, url: httpx2.URL, allowed: Set[str], is_page: bool = True) -> Download:
        """Downloads a URL. `allowed` names the private hosts that may be reached. robots.txt binds only pages."""
        try:
            return await self._follow(url, allowed, is_page)
        except TimeoutError:
            raise TemporaryFailure(f"timed out after {self._timeout:g} s; try again") from None
        except ProxyError:
            raise TemporaryFailure(f"the proxy's address is not understood. {PROXY_FIX}") from None
        except (*NETWORK_ERRORS, OSError, ValueError, zlib.error) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unreadable("its TLS certificate is not valid") from None
            fix = "check that your proxy is running" if _has_proxy(url) else "try again"
            raise TemporaryFailure(f"the connection failed ({type(error).__name__}); {fix}") from None

    async def checked_addresses(self, url: httpx2.URL, allowed: Set[str]) -> list[str]:
        """The addresses of a URL's host, if the address rule passes them."""
        lookup = asyncio.create_task(_resolve(url))
        self._lookups.append((url.host, lookup))
        addresses = await lookup
        if not addresses and await self._network_is_up():
            raise NoSuchPage(f"there is no host {url.host}")
        if not addresses:
            raise TemporaryFailure(f"cannot look up {url.host}; check the network and the name")
        reason = refusal(str(url), addresses, allowed)
        if reason:
            raise PrivateAddress(reason)
        return addresses

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _network_is_up(self) -> bool:
        """With no network every name is unknown. It counts as up once the name of some public host has resolved."""
        lookups = [asyncio.shield(lookup) for host, lookup in self._lookups if is_public_name(host)]
        answers = await asyncio.gather(*lookups, return_exceptions=True)
        return any(isinstance(addresses, list) and addresses for addresses in answers)

    async def _follow(self, url: httpx2.URL, allowed: Set[str], is_page: bool) -> Download:
        """Follows redirects here, so that the address rule and robots.txt hold at each hop."""
        seconds_left = self._timeout
        for _ in range(MAX_REDIRECTS + 1):
            # Waiting for a turn is not on the clock. robots.txt goes in the turn of the page that needs it.
            turn = self._slots[url.host] if is_page else nullcontext()
            async with turn, asyncio.timeout(seconds_left):
                started = time.monotonic()
                addresses = await self.checked_addresses(url, allowed)
                if is_page and not (await self._rules(url, allowed)).can_fetch(str(url), AGENT):
                    raise Unreadable("the site's robots.txt disallows it; save the page and give the file")
                async with aclosing(await self._send(url, addresses)) as response:
                    if not response.has_redirect_location:
                        return Download(url, response.headers.get("content-type", ""), await _body_of(response))
            seconds_left -= time.monotonic() - started
            url = parsed(response.headers["location"], url)
            if LOGIN_PATH.search(url.path) and not LOGIN_PATH.search(response.url.path):
                raise Unreadable("behind a login; save the page from your browser and give the file")
        raise NoSuchPage("a redirect loop")

    async def _rules(self, url: httpx2.URL, allowed: Set[str]) -> Protego:
        robots = url.join("/robots.txt")
        key = str(robots)
        async with self._robots_locks[key]:
            if key not in self._robots:
                try:
                    download = await self.get(robots, allowed, is_page=False)
                    rules = text_of(download.body[:500_000])
                except TemporaryFailure:  # RFC 9309: a server error forbids all for now, and a missing file allows all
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


def new_client(**options: Any) -> httpx2.AsyncClient:
    """A client that says who is asking, and goes through the user's proxy."""
    headers = {"User-Agent": user_agent(), "Accept-Encoding": "gzip"}
    try:
        return httpx2.AsyncClient(headers=headers, timeout=None, **options)
    except (ValueError, httpx2.InvalidURL):
        raise ProxyError from None


def user_agent() -> str:
    """The User-Agent, in the form that Wikimedia asks for: name/version (contact) library/version."""
    try:
        product = f"{AGENT}/{version('copydesk')}"
    except PackageNotFoundError:  # a checkout that is not installed
        product = AGENT
    contact = quote(secret(CONTACT), safe=" @:/;,+?=&%#")
    return f"{product} ({contact or 'a writing tool, run by its user'}) httpx2/{httpx2.__version__}"


def parsed(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """An http(s) URL, which may be relative to `base`. Raises Unreadable for anything else."""
    with suppress(httpx2.InvalidURL, ValueError):
        url = base.join(text) if base else httpx2.URL(text)
        if url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 <= (url.port or 0) < 65536:
            return url
    raise Unreadable("not a valid http or https URL")


async def _resolve(url: httpx2.URL) -> list[str]:
    """The addresses of a URL's host. There are none if the name is unknown."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        if error.errno == socket.EAI_AGAIN:
            raise TemporaryFailure(f"cannot look up {url.host}; check the network") from None
        return []
    return sorted({str(entry[4][0]) for entry in found}, key=lambda address: (":" in address, address))


def _has_proxy(url: httpx2.URL) -> bool:
    return bool(getproxies().keys() & {url.scheme, "all"})


async def _body_of(response: httpx2.Response) -> bytes:
    _check_status(response)
    # httpx2 would unpack each chunk whole, however large it grows.
    is_packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    unpacker = zlib.decompressobj(GZIP_OR_ZLIB)
    stated_size = int(response.headers.get("content-length", 0))
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += unpacker.decompress(chunk, MAX_DOWNLOAD_BYTES + 1) if is_packed else chunk
        if max(len(body), stated_size, response.num_bytes_downloaded) > MAX_DOWNLOAD_BYTES:
            raise Unreadable(f"too large: the limit is {MAX_DOWNLOAD_BYTES // 10**6} MB a download")
    return bytes(body)


def _check_status(response: httpx2.Response) -> None:
    code = response.status_code
    status = f"HTTP {code} {httpx2.codes.get_reason_phrase(code)}".strip()
    if code in (403, 429) and response.url.host.endswith(WANT_A_CONTACT) and not secret(CONTACT):
        raise TemporaryFailure(
            f"{status}; Wikimedia wants to know whom to reach, so set {CONTACT} to your mail address or site"
        )
    if code == 401:
        raise Unauthorised(f"{status}; if it opens in your browser, save the page and give the file")
    if code in (404, 410):
        raise NoSuchPage(status)
    if code in (408, 429) or response.is_server_error:
        raise TemporaryFailure(f"{status}; try again later")
    if code not in (200, 203):
        raise Unreadable(f"{status}; if it opens in your browser, save the page and give the file")
