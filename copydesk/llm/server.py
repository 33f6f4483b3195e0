"""The way to one server: its address, the headers that carry its key, and the models that it lists."""

import logging
from datetime import date
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2
from socksio import SOCKSError

from copydesk.configs.addresses import keys_in
from copydesk.configs.environment import secret
from copydesk.configs.settings import Endpoint
from copydesk.domain.errors import BadInput, Stopped

ANTHROPIC_VERSION = "2026-10-21"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
CONNECT_SECONDS, LISTING_SECONDS = 15, 10
OPENAI_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
NEED_A_KEY = ("openai", "anthropic", "gemini", "deepseek", "azure", "dashscope", "openrouter")
NETWORK_ERRORS = (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError)


def connect(endpoint: Endpoint, address: str, key: str) -> httpx2.AsyncClient:
    """A client for the server, which sends nothing yet."""
    is_loopback = urlsplit(address).hostname in LOOPBACK
    if not (key or keys_in(address) or is_loopback) and endpoint.provider in NEED_A_KEY:
        raise Stopped(
            "provider_auth",
            f"{endpoint.model} at {endpoint.base_url} needs a key. Set {endpoint.key_env or '`api_key_env`'}, "
            "or name another provider's model, as in --model anthropic:claude-sonnet-5-5.",
        )
    if not (key.isascii() and key.isprintable()):
        raise Stopped("provider_auth", f"{endpoint.key_env} holds a character that no key has. Copy the key again.")
    _keep_out_of_logs(keys_in(address))
    try:
        return httpx2.AsyncClient(
            headers=_headers(endpoint, key),
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
            trust_env=not is_loopback,  # so that no proxy sees it
        )
    except (ValueError, httpx2.InvalidURL):  # their messages quote the proxy's password
        raise BadInput(
            "A proxy's address is not understood. Start ALL_PROXY, HTTPS_PROXY and HTTP_PROXY with http:// or socks5://."
        ) from None


def _keep_out_of_logs(keys: list[str]) -> None:
    """httpx2 logs each request's whole address, and a host program may keep that log."""
    if keys:
        logging.getLogger("httpx2").addFilter(lambda record: not any(key in record.getMessage() for key in keys))


def _headers(endpoint: Endpoint, key: str) -> dict[str, str]:
    if endpoint.provider == "anthropic":
        return {"x-api-key": key, "anthropic-version": ANTHROPIC_VERSION}
    if endpoint.provider == "azure":
        return {"api-key": key}
    headers = {"Authorization": f"Bearer {key or 'none'}"}
    if endpoint.key_env == "OPENAI_API_KEY":
        headers |= {header: secret(variable) for header, variable in OPENAI_ACCOUNT.items() if secret(variable)}
    return headers


def url_of(endpoint: Endpoint, address: str, path: str) -> str:
    """`path` under the base URL, whose query stays."""
    parts = urlsplit(address)
    base = parts.path.rstrip("/").removesuffix("/chat/completions")
    if endpoint.provider == "anthropic":
        base = base.removesuffix("/v1") + "/v1"
    if endpoint.provider == "azure" and base in ("", "/openai"):
        is_dated = "api-version=2" in parts.query
        base = f"/openai/deployments/{quote(endpoint.model, safe='')}" if is_dated else "/openai/v1"
    if "/openai/deployments/" in base and path != "chat/completions":  # Azure has only that under a deployment
        base = base.partition("/deployments/")[0]
    return parts._replace(path=f"{base}/{path}").geturl()


async def served_models(client: httpx2.AsyncClient, url: str) -> dict[str, dict[str, Any]]:
    """Each living model's entry, by its name. None are known if the server does not say."""
    try:
        reply = await client.get(url, timeout=LISTING_SECONDS)
        entries = reply.raise_for_status().json()["data"]
        return {entry["id"].removeprefix("models/"): entry for entry in entries if not _is_retired(entry)}
    except (*NETWORK_ERRORS, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _is_retired(entry: dict[str, Any]) -> bool:
    shutdown = entry.get("shutdown_date")
    return entry.get("lifecycle") == "retired" or bool(shutdown and str(shutdown)[:10] <= date.today().isoformat())
