"""Routing: plain code, and a pure function of the state."""

from typing import NamedTuple

from copydesk.code.examples import find_examples
from copydesk.domain.post import Post
from copydesk.domain.text import digest
from copydesk.state.conversation import GateName
from copydesk.state.state import State, Status


class Turn(NamedTuple):
    role: str | None  # "user" at a gate, and None at the end
    gate: GateName | None = None


RESEARCH = Turn("researcher", "research")
OUTLINE = Turn("outliner", "outline")
PREPARATION_OF_A_POST = (RESEARCH, OUTLINE)
PREPARATION_OF_A_REPORT = (OUTLINE, RESEARCH)


def decide_next_agent(state: State) -> str | None:
    """The role that works next: "user" at a gate, and None at the end."""
    return _next_turn(state).role


def open_gate(state: State) -> GateName | None:
    return _next_turn(state).gate


def status_of(state: State) -> Status:
    role, gate = _next_turn(state)
    if state.conversation.unanswered:
        gate = state.conversation.unanswered.gate
    if role is None:
        is_accepted = state.approvals["post"] == "author" or not state.open_points
        return "done" if is_accepted else "needs_human_review"
    if role == "outliner" or gate == "outline":
        return "outlining"
    if role in ("router", "writer", "translator"):
        return "writing"
    if role in ("fact_checker", "examples", "editor", "critic", "reviewer", "updater") or gate == "post":
        return "reviewing"
    return "researching"


def examples_digest(state: State, draft: Post) -> str:
    """Of all that their statuses rest on. Empty for a post that has no examples."""
    examples = [(found.example, found.is_vouched, bool(found.span.example)) for found in find_examples(draft)]
    if not examples:
        return ""
    return digest(examples, [source.id for source in state.documents], bool(state.options.get("run_code")))


def _next_turn(state: State) -> Turn:
    agenda = state.agenda
    if state.conversation.unanswered:
        return Turn("host")
    if "translator" in agenda.redo:
        return Turn("translator")
    if state.sources is None or agenda.unread or agenda.queries:
        return Turn("source_finder")
    if "updater" in agenda.redo:
        return Turn("updater")
    if state.samples and not state.voice_file:
        return Turn("stylist")
    for role, gate in PREPARATION_OF_A_REPORT if state.kind == "report" else PREPARATION_OF_A_POST:
        result = state.research if role == "researcher" else state.outline
        if result is None or role in agenda.redo:
            return Turn(role)
        if gate not in state.approvals:
            return Turn("user", gate)
    if agenda.unrouted:
        return Turn("router")
    if state.draft is None or state.stale or agenda.requests or "writer" in agenda.redo:
        return Turn("writer")
    return _next_on_the_draft(state, state.draft)


def _next_on_the_draft(state: State, draft: Post) -> Turn:
    if "fact_checker" in state.agenda.redo or any(span.verdict is None for span in draft.sentences):
        return Turn("fact_checker")
    if state.examined not in (None, examples_digest(state, draft)):
        return Turn("examples")
    if "editor" in state.agenda.redo:
        return Turn("editor")
    if state.review is None:
        return Turn("critic")
    if "reviewer" in state.agenda.redo:
        return Turn("reviewer")
    if "post" in state.approvals:
        return Turn(None)
    if not state.review.passed and state.may_be_revised:
        return Turn("writer")
    return Turn("user", "post")
