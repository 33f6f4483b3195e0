"""The HTTP client for pages and searches: it says who is asking, and goes through the user's proxy."""

from importlib.metadata import PackageNotFoundError, version
from typing import Any
from urllib.parse import quote

import httpx2
from socksio import SOCKSError

from copydesk.configs.environment import secret

AGENT = "copydesk"
CONTACT = "COPYDESK_CONTACT"
NETWORK_ERRORS = (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError)
PROXY_FIX = "Start ALL_PROXY, HTTPS_PROXY and HTTP_PROXY with http:// or socks5://"


class ProxyError(Exception):
    """A proxy variable holds no address that can be used. Its value is not repeated: it may hold a password."""


def new_client(**options: Any) -> httpx2.AsyncClient:
    headers = {"User-Agent": user_agent(), "Accept-Encoding": "gzip"}
    try:
        return httpx2.AsyncClient(headers=headers, timeout=None, **options)
    except (ValueError, httpx2.InvalidURL):
        raise ProxyError from None


def user_agent() -> str:
    """In the form that Wikimedia asks for: name/version (contact) library/version."""
    try:
        product = f"{AGENT}/{version('copydesk')}"
    except PackageNotFoundError:  # a checkout that is not installed
        product = AGENT
    contact = quote(secret(CONTACT), safe=" @:/;,+?=&%#")
    return f"{product} ({contact or 'a writing tool, run by its user'}) httpx2/{httpx2.__version__}"
