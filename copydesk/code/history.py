"""Reads the history of the repositories among the sources. It needs no sandbox, since it runs none of their code."""

import asyncio
import re
import subprocess
from pathlib import Path

from copydesk.code.clean_history import clean_git
from copydesk.code.source_copies import SourceCopy, copy_sources, may_have_history
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Emit, ignore
from copydesk.domain.text import printable

MOST_COMMITS = 60  # in one answer
MOST_CHARACTERS = 20_000
REVISION = re.compile(r"\w[\w./+-]*(?:[~^]\d*)*")


def has_history(given: list[str]) -> bool:
    """Whether a repository may be among the author's paths and URLs. It is quick, and builds nothing."""
    return any(map(may_have_history, given))


async def history(
    given: list[str], cache: Path, path: str = "", containing: str = "", commit: str = "", emit: Emit = ignore
) -> str:
    """The log of each repository, with real commit ids and without secrets. Raises BadInput for an unknown commit.

    The log can be narrowed to the commits that changed a `path`, or that added or removed the text `containing`.
    With a `commit` or a tag, the answer is its message and diff instead.
    """
    if "\0" in path + containing or (commit and not REVISION.fullmatch(commit)):
        raise BadInput("Give a commit by its id or its tag, and a path or a text in plain characters.")
    copies = await copy_sources(list(filter(may_have_history, given)), cache, emit)
    repositories = [copy for copy in copies if copy.commits]
    answers = []
    for copy in repositories:
        answer = await asyncio.to_thread(_ask, copy, path, containing, commit)
        if answer:
            answers.append(f"{copy.name}:\n{answer}" if len(repositories) > 1 else answer)
    if commit and not answers:
        raise BadInput(f"The history has no commit {commit}. Take an id from the log.")
    return printable("\n\n".join(answers))[:MOST_CHARACTERS] or "No commit matches."


def _ask(copy: SourceCopy, path: str, containing: str, commit: str) -> str:
    if commit:
        arguments = ["show", "--diff-merges=first-parent", "--date=short", "--format=%H %ad %an%n%n%B", commit]
    else:
        arguments = ["log", f"-{MOST_COMMITS}", "--no-merges", "--date=short", "--format=%h %ad %s%d"]
        arguments += ["--decorate-refs=refs/tags/", *([f"-S{containing}"] if containing else [])]
    if not (copy.path / path[:255]).exists():  # the path may be given as the sandbox or a title shows it
        path = path.removeprefix("sources/").removeprefix(f"{copy.name}/")
    if not commit and (copy.path / path[:255]).is_file():
        arguments.append("--follow")
    try:
        return copy.with_real_ids(clean_git(copy.path, *arguments, "--", path or ".")).strip()
    except subprocess.CalledProcessError:  # the commit or the path is not this repository's
        return ""
