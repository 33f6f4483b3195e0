"""Finds and removes the keys that an endpoint's address may hold, before its host or in its query."""

from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

PUBLIC_PARAMETERS = ("api-version",)  # any other may be a key


def host_of(url: str) -> str:
    """Returns the host with its port, and without any user name or password."""
    return urlsplit(url).netloc.rpartition("@")[2].lower()


def without_keys(url: str) -> str:
    """The address as it may be stored and printed."""
    parts = urlsplit(url)
    public = [(name, value) for name, value in parse_qsl(parts.query) if name in PUBLIC_PARAMETERS]
    return parts._replace(netloc=host_of(url), query=urlencode(public), fragment="").geturl()


def keys_in(url: str) -> list[str]:
    """All that `without_keys` hides, in each spelling that a server might echo."""
    parts = urlsplit(url)
    hidden = [unquote(parts.username or ""), unquote(parts.password or "")]
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if name not in PUBLIC_PARAMETERS:
            hidden.append(value or name)

    spellings = []
    for key in filter(None, hidden):
        spellings += [key, quote(key, safe=""), key.replace(" ", "+")]
    return spellings
