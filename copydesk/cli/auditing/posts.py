"""Finds the posts that `check` was asked about, and has each checked."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copydesk.configs.settings import load_settings
from copydesk.domain.errors import BadInput
from copydesk.domain.state import State
from copydesk.store.listing import is_a_run

if TYPE_CHECKING:
    from copydesk.api.desk import Desk

Checked = tuple[State, dict[str, Any]]

POSTS_AT_ONCE = 8
SUFFIXES = (".md", ".markdown", ".mdx")
NOT_THE_AUTHORS = ("node_modules", "site-packages")


def posts_in(named: list[Path], leave_out: list[Path]) -> list[Path]:
    """Each post once, in order. Inside a folder, whatever is hidden or in `leave_out` is passed over."""
    left_out = {os.path.realpath(path) for path in leave_out}
    posts: dict[str, Path] = {}
    for path in named:
        refuse_url(path)
        if not os.path.exists(path):  # noqa: PTH110  (Path's raises on a name that is too long)
            raise BadInput(f"There is no file or folder {str(path)!r}. Check the path.")
        found = list(_markdown_files(path, left_out)) if path.is_dir() else [path]
        if not found:
            raise BadInput(f"{path} holds no Markdown file ({', '.join(SUFFIXES)}). Name the folder of your posts.")
        for post in found:
            posts.setdefault(os.path.realpath(post), post)
    return list(posts.values())


def refuse_url(post: Path) -> None:
    if post.parts and post.parts[0].lower() in ("http:", "https:"):
        raise BadInput("A post must be a Markdown file on this machine, not a URL. Give that page's file.")


def _markdown_files(folder: Path, left_out: set[str]) -> Iterator[Path]:
    if is_a_run(folder):  # its other files are about the post
        yield from folder.glob("final.md")
        return
    for entry in sorted(folder.iterdir()):
        is_passed_over = entry.name.startswith(".") or entry.name in NOT_THE_AUTHORS or entry.is_symlink()
        if is_passed_over or os.path.realpath(entry) in left_out:
            continue
        if entry.is_dir():
            yield from _markdown_files(entry, left_out)
        elif entry.suffix.lower() in SUFFIXES and entry.is_file() and entry.read_bytes().strip():
            yield entry


async def check_each(desk: "Desk", posts: list[Path], sources: list[str]) -> list[Checked | str]:
    """Several at a time, under one set of limits. A post that cannot be checked gives why, and stops no other."""
    from copydesk.agents.together import together
    from copydesk.llm.door import Models
    from copydesk.sources.reader import located

    for source in sources:
        located(source)  # a mistyped source is one error, not one a post
    models = Models(load_settings(**desk.flags), desk.emit)
    turns = asyncio.Semaphore(POSTS_AT_ONCE)

    async def check(post: Path) -> Checked | str:
        async with turns:
            try:
                return await desk.check(post, sources, models=models, siblings=posts)
            except BadInput as error:
                return str(error)

    try:
        models.ledger.check_prices()
        return await together(check(post) for post in posts)
    finally:
        await models.aclose()
