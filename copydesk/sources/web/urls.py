"""Rules for URLs: which addresses a link may reach, and which parts of a URL may be stored or published."""

import re
from collections.abc import Collection, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote_plus, urlsplit

from copydesk.domain.text import digest, one_line

NAT64 = ip_network("64:ff9b::/96")
# In fake-IP mode, a proxy such as Clash or sing-box answers each look-up from these, and then routes by the name.
FAKE_IPV4 = ip_network("198.18.0.0/15")
FAKE_IPV6 = [ip_network("fdfe:dcba:9876::/48"), ip_network("fc00::/18"), ip_network("2001:2::/48")]
LOCAL_ENDINGS = (".local", ".localhost", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".arpa")

LOGIN = re.compile(r"^([^/@]*//)?([^/?]*)@")
# No list of the names that keys go by can be whole, so a part of a query is kept only if it is known to be harmless.
HARMLESS = re.compile(
    r"(p|page|id|oldid|curid|abstract_id)=\d{1,10}"
    r"|(v|version|view|lang|hl|locale|tab|plain|ref_type|display|title)=[\w.%:-]{1,24}"
)
TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|spm)=|$")  # the page is the same without these
# These are taken for keys even in an address that a page gives as its own, since some pages repeat the request.
NAMED_LIKE_A_KEY = re.compile(
    r"[^=]*(token|key|secret|sig|signature|auth|pass|password|pwd|jwt|session|credential)=", re.I
)
REDACTION = re.compile(r"//…@|[?&]…[0-9a-f]{6}(#|$)")

_WHOLE_URLS: dict[str, str] = {}  # by their redacted form; a key lives only as long as the process


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def is_web_url(value: object) -> bool:
    """Whether a value from a page, a search engine or the author is a well-formed, absolute http(s) URL."""
    return isinstance(value, str) and bool(re.fullmatch(r"(?i)https?://[!-~\u00a1-\ud7ff]+", value))


def web_url(value: object) -> str | None:
    """An address that is given for readers, without its fragment. None if it is no URL, or holds a login or a key."""
    if not is_web_url(value):
        return None
    url = str(value).partition("#")[0]
    return None if keys_in(url) or is_redacted(url) else url


def redacted(url: str) -> str:
    """The URL as it may be stored and shown, with … in place of a login and of a query that may hold a key.

    A short digest follows the … of a query, so that two pages do not become one. `whole` gives the URL back for as
    long as the process lives. Malformed URLs are taken too, since messages name them.
    """
    url = one_line(url).partition("#")[0]
    if is_redacted(url):
        return url
    base, _, query = LOGIN.sub(r"\1…@", url).partition("?")
    pairs = [pair for pair in query.split("&") if not TRACKING.match(pair)]
    kept = [pair for pair in pairs if HARMLESS.fullmatch(pair)]
    if kept != pairs:
        kept.append(f"…{digest(pairs)[:6]}")
    location = f"{base}?{'&'.join(kept)}" if kept else base
    if is_redacted(location):
        _WHOLE_URLS[location] = url
    return location


def is_redacted(url: str) -> bool:
    """Whether the URL has lost a part, so that it must be neither linked nor fetched."""
    return bool(REDACTION.search(url))


def whole(url: str) -> str | None:
    """The URL to fetch. None if it was redacted by an earlier process, so that only the author knows the rest."""
    return _WHOLE_URLS.get(url) if is_redacted(url) else url


def keys_in(url: str) -> list[str]:
    """The password of a URL and the values that are named like keys, both as typed and decoded."""
    login = LOGIN.match(url)
    keys = [login[2].rpartition(":")[2]] if login else []
    pairs = url.partition("#")[0].partition("?")[2].split("&")
    keys += [pair.partition("=")[2] for pair in pairs if NAMED_LIKE_A_KEY.match(pair)]
    return [spelling for key in keys for spelling in (key, unquote_plus(key))]


def refusal(url: str, addresses: Sequence[str], allowed: Collection[str]) -> str | None:
    """Why a URL whose host resolves to these addresses may not be fetched, or None if it may."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    names = {host, f"[{host}]", parts.netloc.rpartition("@")[2].lower()}
    if names & {name.lower() for name in allowed}:
        return None
    if addresses and all(map(_is_global, addresses)):
        return None
    if is_public_name(host) and _are_fake(addresses):
        return None
    return f"{host} is a private or local address; pass --allow-host {host} to let links reach it"


def is_public_name(host: str) -> bool:
    """Whether it is a name, not an address in any spelling, and of a kind that is used beyond one network."""
    host = host.lower().rstrip(".")
    _, dot, ending = host.rpartition(".")
    return bool(dot) and ending[:1].isalpha() and ":" not in host and not host.endswith(LOCAL_ENDINGS)


def _are_fake(texts: Sequence[str]) -> bool:
    addresses = [ip_address(text) for text in texts]
    others = [address for address in addresses if address not in FAKE_IPV4]
    return len(others) < len(addresses) and all(any(other in fake for fake in FAKE_IPV6) for other in others)


def _is_global(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):  # some IPv6 addresses are an IPv4 address in a wrapper
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    is_site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or is_site_local)
