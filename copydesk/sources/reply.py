"""What a server answered, or why the answer is of no use."""

import zlib
from typing import NamedTuple

import httpx2

from copydesk.configs.environment import secret
from copydesk.sources.client import CONTACT
from copydesk.sources.formats.document import Unreadable

MAX_DOWNLOAD_BYTES = 50_000_000
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
WANT_A_CONTACT = ("wikipedia.org", "wikimedia.org", "wiktionary.org", "wikidata.org", "wikibooks.org", "mediawiki.org")


class Dead(Unreadable):
    """There is no such page."""


class Passing(Unreadable):
    """The failure may pass."""


class Unauthorised(Unreadable):
    """The server wants a password."""


class Refused(Unreadable):
    """The address rule does not pass the host."""


class Reply(NamedTuple):
    url: httpx2.URL
    kind: str
    body: bytes


async def body_of(response: httpx2.Response) -> bytes:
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
        raise Passing(f"{status}; Wikimedia wants to know whom to reach, so set {CONTACT} to your mail address or site")
    if code == 401:
        raise Unauthorised(f"{status}; if it opens in your browser, save the page and give the file")
    if code in (404, 410):
        raise Dead(status)
    if code in (408, 429) or response.is_server_error:
        raise Passing(f"{status}; try again later")
    if code not in (200, 203):
        raise Unreadable(f"{status}; if it opens in your browser, save the page and give the file")
