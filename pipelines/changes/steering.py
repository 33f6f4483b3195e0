"""The author's feedback, and their orders to run a stage again."""

from agentscope.message import UserMsg

from copydesk.domain.errors import BadInput
from copydesk.state.agenda import Request
from copydesk.state.state import GateName, State

RERUNNABLE = ("researcher", "outliner", "experimenter", "writer", "fact_checker", "editor", "critic")
STAGE_OF = {"browser": "researcher", "planner": "outliner", "summarizer": "writer", "final": "writer"}
STAGE_AT: dict[GateName, str] = {"research": "researcher", "outline": "outliner", "post": "writer"}
GATE_AFTER: dict[str, GateName] = {stage: gate for gate, stage in STAGE_AT.items()} | {"experimenter": "outline"}
LONGEST_FEEDBACK = 5_000  # characters; it stays in every later prompt


def steer(state: State, stage: str, text: str, section: int | None = None) -> None:
    """Feedback on a stage's result. It stays with the run, and every later call hears it."""
    if len(text) > LONGEST_FEEDBACK:
        raise BadInput(f"Feedback may have {LONGEST_FEEDBACK:,} characters. Give longer text as a source, with /add.")
    last = len(state.draft.sections) - 1 if state.draft else 0
    if section is not None and state.draft and not last:
        raise BadInput("The post has no ## headings, so leave out --section.")
    if section is not None and not 1 <= section <= last:
        raise BadInput(f"There is no section {section}: the post has {last}, counted from 1.")
    metadata = {"stage": stage, "sections": [section] if section else []}
    state.feedback.append(UserMsg(name="author", content=text, metadata=metadata).model_dump(mode="json"))
    state.history.append(f"Author: {text}")
    if stage != "writer" or not state.draft:
        run_again(state, stage)
        return
    state.rounds = []
    state.reopen("post")
    state.agenda.leave_length_to_author()
    if section:
        state.agenda.request([Request(section=section, change=text, by="author")])
    else:
        state.agenda.route(text)


def rerun(state: State, stage: str, feedback: str | None) -> None:
    name = stage.removesuffix(".md")
    stage = STAGE_OF.get(name, name)
    if stage == "source_finder":
        raise BadInput("To read a run's sources again, use `copydesk refresh RUN`.")
    if stage not in RERUNNABLE:
        raise BadInput(f"There is no stage {name!r}. The stages are {', '.join(RERUNNABLE)}.")
    if stage == "experimenter" and state.kind != "post":
        raise BadInput("Only a post that the team planned has an experiment to run again.")
    if feedback:
        steer(state, stage, feedback)
    else:
        run_again(state, stage)
    state.agenda.ask_afresh(stage)
    state.agenda.lift_limits()
    state.rounds = []


def run_again(state: State, stage: str) -> None:
    state.reopen(GATE_AFTER.get(stage, "post"))
    if stage == "critic":
        state.review = None
    elif stage != "fact_checker":
        state.agenda.run_again(stage)
    elif state.draft:
        for span in state.draft.sentences:
            span.verdict = None
        state.examined = ""


def unpin(state: State) -> None:
    if not state.draft:
        return
    for section in state.draft.sections:
        for span in section.spans:
            span.pinned = False
