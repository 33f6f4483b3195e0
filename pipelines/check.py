"""`copydesk check`: the FactChecker alone, on a draft that anyone wrote."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from copydesk.citations.rendering import FLAG, NO_SOURCES
from copydesk.domain.concurrency import together
from copydesk.domain.errors import BadInput
from copydesk.domain.post import Post
from copydesk.drafts.parsing import parse_post
from copydesk.pipelines.cited_sources import read_cited
from copydesk.pipelines.run import Run
from copydesk.pipelines.verdicts import check_examples, check_sentences
from copydesk.state.evidence_file import evidence_of
from copydesk.state.state import State
from copydesk.store.folder import Folder


async def audit(run: Run, markdown: str, path: Path | None = None, siblings: Iterable[Path] = ()) -> dict[str, Any]:
    """evidence.json's content, with each entry's line and the dead links.

    `path` is where the draft is, and `siblings` are the drafts that are being checked with it.
    """
    state = run.state
    for notice in NO_SOURCES.values():  # ours, and no claim of the draft
        markdown = markdown.replace(notice, "")
    post = parse_post(markdown, marks=FLAG, headings=True)
    its_run = _run_of(path)
    try:
        await _read_given(run, [path, *siblings] if path else [], its_run)
        cited = await read_cited(run, post, markdown, path)
    finally:
        run.reader.forget()  # the next check must see the pages as they are then

    await check_sentences(run, post, earlier=state.draft)
    await check_examples(run, post, by_author=True)
    if its_run and its_run.draft and not run.settings.run_code:
        _recall_what_ran(its_run.draft, post)
    state.draft = post
    run.folder.renew_sources(state)
    run.folder.save_state(state)
    cited.excuse_unread()

    result = evidence_of(state)
    for sentence, line in zip(result["sentences"], post.sentence_lines(), strict=True):
        sentence["line"] = line
    for block, line in zip(result["blocks"], post.example_lines(), strict=True):
        block["line"] = line
    result["dead_links"] = [link._asdict() for link in cited.dead_links]
    result["run_dir"] = str(run.folder.path)
    return result


async def _read_given(run: Run, drafts: list[Path], its_run: State | None) -> None:
    """The sources given with -s. The drafts back neither themselves nor each other, though they may lie among them."""
    state = run.state
    given = await together(run.reader.given(location) for location in state.agenda.unread)
    state.sources = []
    state.skipped = []
    under_check = {str(draft.resolve()) for draft in drafts}
    for found, skipped in given:
        run.add_sources([source for source in found if source.location not in under_check], skipped)
    if given and not any(found for found, _ in given):
        raise BadInput("None of the sources given with -s could be read. Fix or replace them.")

    if not its_run:
        return
    stored = its_run.sources or []
    if given:  # these may be newer
        stored = [source for source in stored if source.kind != "document"]
    run.add_sources(stored, [])


def _run_of(draft: Path | None) -> State | None:
    """A run's final.md names its sources by title alone, but their text lies beside it."""
    if not draft or draft.name not in ("final.md", "writer.md") or not draft.with_name("state.json").is_file():
        return None
    return Folder(draft.parent).load()


def _recall_what_ran(stored: Post, post: Post) -> None:
    """The run's results hold up to the first example that has changed, since later ones may build on it."""
    results = [span.example for span in stored.spans if span.example]
    spans = [span for span in post.spans if span.example]
    for span, result in zip(spans, results, strict=False):
        assert span.example
        if (span.example.code, span.example.shown) != (result.code, result.shown):
            return
        if result.runtime and span.verdict != "vouched":
            span.example, span.reason = result, result.reason
