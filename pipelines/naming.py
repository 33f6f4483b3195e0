"""Has the Bibliographer name the works that a post cites, during another role's call, so that nobody waits for it."""

from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

from copydesk.agents.bibliographer import Bibliographer
from copydesk.citations.works import needs_naming
from copydesk.domain.concurrency import together
from copydesk.domain.errors import Stopped
from copydesk.domain.post import Post
from copydesk.pipelines.run import Run

T = TypeVar("T")


async def while_naming_works(run: Run, post: Post, other_call: Awaitable[T]) -> T:
    """Returns the result of `other_call`, once the works that `post` cites have their names too."""
    both: list[Awaitable[Any]] = [other_call, _name_works(run, post)]
    result, _ = await together(both)
    return result


async def _name_works(run: Run, post: Post) -> None:
    if post.adopted or run.settings.endpoint(Bibliographer.role).small:
        return
    cited = {receipt.source for span in post.spans for receipt in span.receipts}
    sources = [source for source in run.state.sources or [] if source.id in cited and needs_naming(source)]
    if not sources:
        return
    bibliographer = await run.hire(Bibliographer)
    with suppress(Stopped):  # the titles that the files declare will do, and are no reason to stop a post
        for source, work in zip(sources, await bibliographer.name_works(sources), strict=True):
            source.work = work
