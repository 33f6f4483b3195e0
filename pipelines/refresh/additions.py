"""The files that have come into a run's folders and repositories since it read them."""

from copydesk.agents.together import together
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.state import State
from copydesk.markdown import plain_text
from copydesk.pipelines.changes import DROPPED_BY_AUTHOR
from copydesk.pipelines.context import Run
from copydesk.pipelines.moderation import REASON as REFUSED
from copydesk.sources.reader import Found

COPIED = 0.5  # the share of a post's sentences that a copy of it has


async def files_now(run: Run) -> Found:
    """All that is now in the folders and repositories that the author gave."""
    files: list[Source] = []
    skipped: list[Skipped] = []
    for read, unread in await together(map(run.reader.files_in, run.state.given)):
        files += read
        skipped += unread
    return files, skipped


def new_among(files: list[Source], state: State, known_ids: set[str]) -> Found:
    """A text that the run has had is not new under another name, and a source that was dropped stays out."""
    known_locations = {source.location for source in state.sources or []}
    known_locations |= {item.location for item in state.skipped if item.reason in (DROPPED_BY_AUTHOR, REFUSED)}
    new: dict[str, Source] = {}
    copies = []
    for file in files:
        if file.id in known_ids or file.location in known_locations or file.location == state.original_file:
            continue
        if _is_copy_of_the_post(file, state):
            copies.append(Skipped(location=file.location, reason="a copy of the post; /add it to have it read"))
        else:
            new.setdefault(file.id, file)
    return list(new.values()), copies


def newly_unread(skipped: list[Skipped], state: State) -> list[Skipped]:
    """Without the run's own sources, which keep their stored text."""
    known = {source.location for source in state.sources or []} | set(state.given)
    return [item for item in skipped if item.location not in known]


def _is_copy_of_the_post(file: Source, state: State) -> bool:
    """A post is no source for itself, though it may be exported into their folder."""
    assert state.draft
    words = " ".join(plain_text(paragraph) for paragraph in file.text.split("\n\n"))
    sentences = state.draft.sentences
    copied = sum(span.plain in words for span in sentences)
    return copied > COPIED * len(sentences)
