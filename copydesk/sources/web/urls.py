"""Which addresses a link may reach, and how a URL is shown."""

import re
from collections.abc import Collection, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

NAT64 = ip_network("64:ff9b::/96")
# In fake-IP mode, a proxy such as Clash or sing-box answers each look-up from these, and then routes by the name.
FAKE_IPV4 = ip_network("198.18.0.0/15")
FAKE_IPV6 = [ip_network("fdfe:dcba:9876::/48"), ip_network("fc00::/18"), ip_network("2001:2::/48")]
LOCAL_ENDINGS = (".local", ".localhost", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".arpa")
SECRET = re.compile(r"password=|(.*[_-])?(api_?key|token|secret|sig|signature|credential)=|key=.{16}", re.I)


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


def shown(url: str) -> str:
    """The URL without its password, keys and fragment. It takes malformed URLs too, since messages name them."""
    without_password = re.sub(r"^([^/@]*//)?[^/?]*@", r"\1", url.strip())
    base, _, query = without_password.partition("#")[0].partition("?")
    query = "&".join(pair for pair in query.split("&") if not SECRET.match(pair))
    return f"{base}?{query}" if query else base


def web_url(value: object) -> str | None:
    """The value as a URL to show, if it is an absolute http(s) one."""
    if isinstance(value, str) and re.fullmatch(r"(?i)https?://[!-~\u00a1-\ud7ff]+", value):
        return shown(value)
    return None


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))
