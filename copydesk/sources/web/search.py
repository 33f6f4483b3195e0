"""Web search. A hit is only a lead: its page has to be read before it is a source."""

import asyncio
from typing import Any

import httpx2
from pydantic import BaseModel

from copydesk.configs.environment import secret
from copydesk.domain.errors import BadInput, Stopped
from copydesk.domain.text import one_line
from copydesk.sources.web.download import NETWORK_ERRORS, PROXY_FIX, ProxyError, new_client
from copydesk.sources.web.urls import is_web_url, redacted

TIMEOUT = 30
VARIABLES = {"ddgs": "", "searxng": "SEARXNG_URL", "tavily": "TAVILY_API_KEY"}
FIXES = {
    ("searxng", 403): "Add json to search.formats in the instance's settings.yml",
    ("searxng", 404): "Check SEARXNG_URL",
    ("searxng", 429): "Wait, or turn off the instance's limiter",
    ("tavily", 401): "Check TAVILY_API_KEY",
    ("tavily", 432): "The plan's limit is used up: raise it in Tavily's dashboard",
    ("tavily", 433): "The pay-as-you-go limit is used up: raise it in Tavily's dashboard",
}


class Hit(BaseModel):
    url: str
    title: str
    snippet: str


def check_backend(backend: str) -> None:
    if backend not in VARIABLES:
        raise BadInput(f"There is no search back end {backend!r}. Use one of {', '.join(VARIABLES)}.")
    variable = VARIABLES[backend]
    if variable and not secret(variable):
        raise BadInput(f"--search {backend} needs {variable}. Set it in the environment or .env, or use --search ddgs.")
    if backend == "searxng" and not is_web_url(secret(variable)):
        raise BadInput("SEARXNG_URL is not a URL. Set it to the instance's address, such as http://localhost:8080.")


async def search(backend: str, query: str, limit: int = 5) -> list[Hit]:
    check_backend(backend)
    query = one_line(query)[:400]  # Tavily refuses a longer one
    if not query:
        return []
    try:  # the libraries' own messages are left out, since they can hold a key or a URL's password
        async with asyncio.timeout(TIMEOUT):
            if backend == "ddgs":
                rows = await asyncio.to_thread(_ddgs, query, limit)
            else:
                rows = await _ask(backend, query, limit)
        return _hits(rows)[:limit]
    except ProxyError:
        raise _failed("the proxy's address is not understood", PROXY_FIX) from None
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        raise _failed(f"{backend} answered HTTP {status}", FIXES.get((backend, status))) from None
    except (*NETWORK_ERRORS, TimeoutError) as error:
        cause = f"{backend} could not be reached ({type(error).__name__})"
        raise _failed(cause, "Check the network, any proxy, and its address") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _failed(f"{backend} did not answer with search results", "Check its address and key") from None


def _hits(rows: list[dict[str, Any]]) -> list[Hit]:
    hits: dict[str, Hit] = {}
    for row in rows:
        url = row.get("url") or row.get("href") or ""
        title, snippet = row.get("title") or "", row.get("content") or row.get("body") or ""
        if is_web_url(url):
            url = redacted(url)
            hits.setdefault(url, Hit(url=url, title=one_line(title), snippet=one_line(snippet)))
    return list(hits.values())


def _failed(cause: str, fix: str | None = None) -> Stopped:
    return Stopped("search_failed", f"{cause}. {fix or 'Try again later, or use another --search back end'}.")


async def _ask(backend: str, query: str, limit: int) -> list[dict[str, Any]]:
    async with new_client(follow_redirects=True) as client:
        if backend == "searxng":
            base = secret("SEARXNG_URL").rstrip("/").removesuffix("/search")
            response = await client.get(f"{base}/search", params={"q": query, "format": "json"})
        else:
            response = await client.post(
                f"{(secret('TAVILY_BASE_URL') or 'https://api.tavily.com').rstrip('/')}/search",
                json={"query": query, "max_results": min(limit, 20)},
                headers={"Authorization": f"Bearer {secret('TAVILY_API_KEY')}"},
            )
    reply = response.raise_for_status().json()
    engines = reply.get("unresponsive_engines")
    if engines and not reply["results"]:  # SearXNG says 200 all the same
        raise _failed(f"searxng's engines failed ({one_line(', '.join(': '.join(pair) for pair in engines))})")
    return reply["results"]


def _ddgs(query: str, limit: int) -> list[dict[str, Any]]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        return DDGS().text(query, max_results=limit)
    except DDGSException as error:
        if str(error) == "No results found.":  # ddgs raises for an empty reply too
            return []
        raise _failed("ddgs got no answer from its engines: the network is down, or they limit this address") from None
