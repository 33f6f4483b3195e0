"""One server: its HTTP client, the SDK clients that use it, and the models that it lists."""

import logging
from base64 import b64encode
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

import httpx2

from copydesk.configs.addresses import host_of, keys_in, without_keys
from copydesk.configs.endpoints import NEED_A_KEY, Endpoint
from copydesk.configs.environment import secret
from copydesk.domain.errors import BadInput, Stopped
from copydesk.llm.call import Json
from copydesk.llm.providers.errors import ErrorReply, Transient, sdk_errors

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from openai import AsyncOpenAI

LOOPBACK = ("localhost", "127.0.0.1", "::1")
CONNECT_SECONDS, LISTING_SECONDS = 15, 10
# Headers that name an account, and the variables that hold them. They go only where that provider's key goes.
ACCOUNT_HEADERS = {
    "OPENAI_API_KEY": {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
    "ANTHROPIC_API_KEY": {"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"},
}
# The SDKs add keys and headers from the environment, whatever the host. Only these of their headers are sent.
SDK_HEADERS = ("accept", "accept-encoding", "content-type", "content-length", "user-agent", "anthropic-version")
SDK_RAW_RESPONSE = "x-stainless-raw-response"  # the SDK reads it back from the request
URL_LOGGERS = ("httpx2", "anthropic._base_client")


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        address, key = endpoint.address.get_secret_value(), endpoint.key.get_secret_value()
        is_loopback = urlsplit(address).hostname in LOOPBACK
        if not (key or keys_in(address) or is_loopback) and endpoint.provider in NEED_A_KEY:
            raise Stopped(
                "provider_auth",
                f"{endpoint.model} at {endpoint.base_url} needs a key. Set {endpoint.key_env or '`api_key_env`'}, "
                "or name another provider's model, as in --model anthropic:claude-sonnet-5-6.",
            )
        if not (key.isascii() and key.isprintable()):
            raise Stopped("provider_auth", f"{endpoint.key_env} holds a character that no key has. Copy the key again.")
        if keys_in(address):
            for name in URL_LOGGERS:
                logging.getLogger(name).addFilter(_hide_keys)
        self.endpoint = endpoint
        self._credentials, self._query = _credentials(endpoint), urlsplit(address).query
        try:
            self.http = httpx2.AsyncClient(
                event_hooks={"request": [self._sign]},
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
                trust_env=not is_loopback,  # so that no proxy sees a local call
            )
        except (ValueError, httpx2.InvalidURL):  # their messages quote the proxy's password
            fix = "Start ALL_PROXY, HTTPS_PROXY and HTTP_PROXY with http:// or socks5://."
            raise BadInput(f"A proxy's address is not understood. {fix}") from None
        self._sdk_options: Json = {
            "base_url": base_url_of(endpoint),
            "api_key": "unused",  # without one, the SDKs would look for credentials of their own
            "http_client": self.http,
            "max_retries": 0,
        }

    @cached_property
    def openai(self) -> "AsyncOpenAI":
        from openai import AsyncOpenAI

        return AsyncOpenAI(**self._sdk_options)

    @cached_property
    def openai_root(self) -> "AsyncOpenAI":
        """The client for all but chat completions, which are the only thing that Azure serves under a deployment."""
        root, deployments, _ = str(self.openai.base_url).partition("/openai/deployments/")
        return self.openai.copy(base_url=f"{root}/openai") if deployments else self.openai

    @cached_property
    def anthropic(self) -> "AsyncAnthropic":
        from anthropic import AsyncAnthropic

        return AsyncAnthropic(**self._sdk_options)

    async def served_models(self) -> dict[str, Json]:
        """The server's entry for each model that is not retired, by name. It is empty if the server does not say."""
        sdk = "anthropic" if self.endpoint.provider == "anthropic" else "openai"
        try:
            with sdk_errors(sdk, self.endpoint):
                client = self.anthropic if sdk == "anthropic" else self.openai_root
                entries = [model.to_dict(warnings=False) async for model in client.models.list(timeout=LISTING_SECONDS)]
                return {str(entry["id"]).removeprefix("models/"): entry for entry in entries if not _is_retired(entry)}
        except (ErrorReply, Transient):
            return {}

    async def _sign(self, request: httpx2.Request) -> None:
        """Gives a request this endpoint's credentials, and takes away any that the SDK found."""
        kept = {name: request.headers[name] for name in (*SDK_HEADERS, SDK_RAW_RESPONSE) if name in request.headers}
        request.headers = httpx2.Headers({"host": request.url.netloc.decode()} | kept | self._credentials)
        if self._query:
            query = "&".join(filter(None, [self._query, request.url.query.decode()]))
            request.url = request.url.join(f"?{query}")


def base_url_of(endpoint: Endpoint) -> str:
    """The address as the SDK wants it, without any key or query."""
    address = endpoint.address.get_secret_value()
    parts = urlsplit(address)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    if endpoint.provider == "anthropic":
        path = path.removesuffix("/v1")
    if endpoint.provider == "azure" and path in ("", "/openai"):
        is_dated = "api-version=2" in parts.query
        path = f"/openai/deployments/{quote(endpoint.model, safe='')}" if is_dated else "/openai/v1"
    return f"{parts.scheme}://{host_of(address)}{path}"


def _credentials(endpoint: Endpoint) -> dict[str, str]:
    key, address = endpoint.key.get_secret_value(), urlsplit(endpoint.address.get_secret_value())
    account = ACCOUNT_HEADERS.get(endpoint.key_env or "", {})
    headers = {header: secret(variable) for header, variable in account.items() if secret(variable)}
    if endpoint.provider == "anthropic":
        headers["x-api-key"] = key
    elif endpoint.provider == "azure":
        headers["api-key"] = key
    else:
        headers["Authorization"] = f"Bearer {key or 'none'}"
    if address.username or address.password:
        login = unquote(f"{address.username or ''}:{address.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    return headers


def _hide_keys(record: logging.LogRecord) -> bool:
    """Libraries log each request's whole address, and a host program may keep that log."""
    if isinstance(record.args, tuple):
        record.args = tuple(without_keys(str(arg)) if isinstance(arg, httpx2.URL) else arg for arg in record.args)
    return True


def _is_retired(entry: Json) -> bool:
    shutdown = entry.get("shutdown_date")
    return entry.get("lifecycle") == "retired" or bool(shutdown and str(shutdown)[:10] <= date.today().isoformat())
