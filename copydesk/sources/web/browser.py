"""Runs a page's JavaScript in Chromium. The browser has no network of its own: `fetch` answers each request."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from copydesk.sources.formats.document import Unreadable

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    # These close the ways out that routing does not see, such as WebSockets, preconnects and WebRTC.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]
MAX_REQUESTS = 100
NO_SANDBOX = re.compile("sandboxing failed|No usable sandbox")

Fetch = Callable[[str], Awaitable[tuple[str, bytes]]]  # from a URL to its content type and body


async def render(url: str, fetch: Fetch, chromium: str | None, timeout: float) -> tuple[str, str]:
    """The page's URL and HTML once its scripts have run. Raises Unreadable or TimeoutError."""
    try:
        from playwright import async_api as playwright
    except ImportError:
        raise Unreadable('needs JavaScript; run pip install ".[browser]" and install Chromium') from None
    names = [chromium] if chromium else NAMES
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        raise Unreadable("needs JavaScript, and Chromium was not found; install it, or set `chromium` to its path")
    budget = iter(range(MAX_REQUESTS))

    async def answer(route: Any) -> None:
        request = route.request
        is_text = request.method == "GET" and request.resource_type not in ("image", "media", "font")
        with suppress(playwright.Error):  # the page may have closed meanwhile
            with suppress(Unreadable):
                if is_text and next(budget, None) is not None:
                    kind, body = await fetch(request.url)
                    return await route.fulfill(content_type=kind, body=body)
            await route.abort()

    try:
        async with (
            playwright.async_playwright() as driver,
            asyncio.timeout(timeout),
            await driver.chromium.launch(
                executable_path=program, args=FLAGS, chromium_sandbox=not _is_root()
            ) as browser,
        ):
            context = await browser.new_context(service_workers="block", accept_downloads=False)
            await context.route("**/*", answer)
            page = await context.new_page()
            await page.goto(url, wait_until="domcontentloaded", timeout=0)
            with suppress(playwright.TimeoutError):  # a page that polls is never idle
                await page.wait_for_load_state("networkidle", timeout=1000 * timeout / 3)
            await context.unroute_all(behavior="ignoreErrors")
            if page.url.startswith("http"):
                return page.url, await page.content()
    except playwright.Error as error:
        cause = (
            "Chromium's sandbox cannot start on this system"
            if NO_SANDBOX.search(str(error))
            else "Chromium failed on it"
        )
        raise Unreadable(f"needs JavaScript, and {cause}; save the page and give the file") from None
    raise Unreadable("its script leads to a page that cannot be read")


def _is_root() -> bool:
    """Chromium refuses to start with its sandbox as root."""
    return sys.platform != "win32" and os.geteuid() == 0
