"""The Python API."""

import asyncio
from typing import Any

from copydesk.api.briefs import Paths
from copydesk.api.desk import Desk
from copydesk.domain.state import State

__all__ = ["Desk", "Paths", "arun_blog_team", "run_blog_team"]

BRIEF_OPTIONS = ("notes", "voice", "lang", "length", "kind")


async def arun_blog_team(topic: str, sources: Paths = (), **options: Any) -> State:
    """Writes a post. `options` are those of `Desk.brief` and of `Desk`, such as `length` and `model`."""
    asked = {name: options.pop(name) for name in BRIEF_OPTIONS if name in options}
    desk = Desk(**options)
    return await desk.start(desk.brief(topic, sources, **asked))


def run_blog_team(topic: str, sources: Paths = (), **options: Any) -> State:
    return asyncio.run(arun_blog_team(topic, sources, **options))
