"""Finds the source that made a provider's moderation refuse a prompt, so that the run can go on without it."""

from copydesk.domain.errors import Refused
from copydesk.domain.events import Event
from copydesk.domain.evidence import Source
from copydesk.llm.wire import Call
from copydesk.pipelines.changes import drop_source
from copydesk.pipelines.context import Run
from copydesk.sources.library import Library

REASON = "the provider's moderation refused it"


async def drop_refused_sources(run: Run, stage: str, prompt: str) -> bool:
    """Whether any was dropped. If all are refused, none is."""
    role = stage if stage in run.settings.roles else "researcher"
    library = run.library
    refused = []
    for source in library.sources.values():
        if await _is_refused(run, role, _quoted_in(prompt, source, library)):
            refused.append(source)
    if len(refused) == len(library.sources):
        return False
    for source in refused:
        drop_source(run.state, source.id, REASON)
        run.emit(Event("warning", f"Skipped {source.location}: {REASON}"))
    return bool(refused)


def _quoted_in(prompt: str, source: Source, library: Library) -> str:
    quoted = []
    for passage in library.passages:
        if passage.source != source.id:
            continue
        for sentence in library.sentences(passage):
            if len(sentence.prose) > 20 and (sentence.prose in prompt or sentence.quote in prompt):
                quoted.append(sentence.prose)
    return " ".join(quoted)


async def _is_refused(run: Run, role: str, text: str) -> bool:
    if not text:
        return False
    try:
        await run.door.ask(Call(role, [{"role": "user", "content": text}], 0, 16, may_be_cut=True))
    except Refused:
        return True
    return False
