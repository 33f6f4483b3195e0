"""`copydesk check`: the FactChecker alone, on a draft that anyone wrote."""

from pathlib import Path
from typing import Any

from copydesk.agents.together import together
from copydesk.domain.citations import AUTHORS_NOTES
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Source
from copydesk.domain.evidence_file import evidence_of
from copydesk.domain.example import EXPERIMENT
from copydesk.domain.post import Post
from copydesk.domain.render import FLAG
from copydesk.drafts import parse_post
from copydesk.pipelines.checking import check_sentences
from copydesk.pipelines.cited import read_cited
from copydesk.pipelines.context import Run
from copydesk.pipelines.examples import check_examples
from copydesk.store.folder import Folder


async def audit(run: Run, markdown: str, path: Path | None = None) -> dict[str, Any]:
    """evidence.json's content, with each entry's line and the dead links. `path` is where the draft is."""
    state = run.state
    post = parse_post(markdown, marks=FLAG, headings=True)
    try:
        await _read_given(run, path)
        cited = await read_cited(run, post, markdown, path)
    finally:
        run.reader.forget()  # the next check must see the pages as they are then

    await check_sentences(run, post, earlier=state.draft)
    await check_examples(run, post)
    cited.excuse_unread()
    state.draft = post
    run.folder.save_sources(state)
    run.folder.save_state(state)

    result = evidence_of(state)
    for sentence, line in zip(result["sentences"], post.sentence_lines(), strict=True):
        sentence["line"] = line
    for block, line in zip(result["blocks"], post.example_lines(), strict=True):
        block["line"] = line
    result["dead_links"] = [link._asdict() for link in cited.dead_links]
    result["run_dir"] = str(run.folder.path)
    return result


def lines_of(post: Post, markdown: str) -> list[int]:
    """The released name of `Post.sentence_lines`."""
    return post.sentence_lines()


async def _read_given(run: Run, draft: Path | None) -> None:
    """The sources given with -s. A draft is no source for itself, though it may lie in their folder."""
    state = run.state
    given = await together(run.reader.given(location) for location in state.agenda.unread)
    state.sources = []
    state.skipped = []
    itself = str(draft.resolve()) if draft else None
    for found, skipped in given:
        run.add_sources([source for source in found if source.location != itself], skipped)
    if given and not any(found for found, _ in given):
        raise BadInput("None of the sources given with -s could be read. Fix or replace them.")

    stored = _sources_of_its_run(draft)
    if given:  # these may be newer
        stored = [source for source in stored if source.location in (AUTHORS_NOTES, EXPERIMENT)]
    run.add_sources(stored, [])


def _sources_of_its_run(draft: Path | None) -> list[Source]:
    """A run's final.md names its sources by title alone, but their text lies beside it."""
    if not draft or draft.name not in ("final.md", "writer.md") or not draft.with_name("state.json").is_file():
        return []
    return Folder(draft.parent).load().sources or []
