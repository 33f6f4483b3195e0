"""Reads a first draft while it is still streaming in."""

from contextlib import suppress

from copydesk.agents.assignment import Assignment
from copydesk.agents.conversation import OnText
from copydesk.domain.escaping import unescaped
from copydesk.domain.section import Section
from copydesk.drafts.answers import read_post


def listener_for(job: Assignment, known: str, before: list[Section]) -> OnText:
    """Tells the assignment of each finished paragraph. `before` are the sections of the earlier parts."""
    heard = 0

    def hear(text: str) -> None:
        nonlocal heard
        finished = text.rpartition("\n\n")[0]
        is_inside_a_fence = finished.count("```") % 2 == 1
        if len(finished) == heard or is_inside_a_fence:
            return
        heard = len(finished)
        with suppress(ValueError):  # too little has come to tell it from chatter
            sections = read_post(unescaped(finished), known).sections
            job.dossier.resolve_keys(sections)
            job.on_draft([*before, *sections[1:]] if before else sections)

    return hear
