"""What feedback, a rerun, or a change to the facts or sources does to the state: what depends on it runs again."""

from agentscope.message import UserMsg

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Fact, Findings, Receipt, Skipped
from copydesk.domain.post import Post
from copydesk.domain.text import one_line
from copydesk.drafts.edit_limits import repeats
from copydesk.state.agenda import Request
from copydesk.state.state import GateName, State

RERUNNABLE = ("researcher", "outliner", "writer", "fact_checker", "editor", "critic", "reviewer")
STAGE_OF = {"browser": "researcher", "planner": "outliner", "summarizer": "writer", "final": "writer"}
STAGE_AT: dict[GateName, str] = {"research": "researcher", "outline": "outliner", "post": "writer"}
GATE_AFTER: dict[str, GateName] = {stage: gate for gate, stage in STAGE_AT.items()}
LONGEST_FEEDBACK = 5_000  # characters; it stays in every later prompt

DROPPED_BY_AUTHOR = "dropped by the author"


def add_feedback(state: State, stage: str, text: str, section: int | None = None) -> None:
    """Records feedback on a stage's result. It stays with the run, and every later call hears it."""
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
    if stage == "experimenter":
        raise BadInput("The Researchers run the experiments. Use `copydesk rerun RUN researcher --run-code`.")
    if stage not in RERUNNABLE:
        raise BadInput(f"There is no stage {name!r}. The stages are {', '.join(RERUNNABLE)}.")
    if feedback:
        add_feedback(state, stage, feedback)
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


def set_research(state: State, research: Findings, merge: bool = True) -> None:
    """Stores new findings. A fact that was there before keeps its key, so that the sections made from it can stay."""
    keys = {fact.text: fact.id for fact in state.facts}
    dropped = state.research.dropped if state.research else []
    last = max((int(key[1:]) for key in keys.values()), default=0)
    facts: dict[str, Fact] = {}
    for fact in research.facts:
        is_new = fact.text not in keys
        is_repeat = merge and is_new and any(repeats(fact.text, other) for other in facts)
        if is_repeat or fact.text in facts or fact.text in dropped:
            continue
        if is_new:
            last += 1
        facts[fact.text] = fact.model_copy(update={"id": keys.get(fact.text, f"F{last}")})
    if state.kind != "report" and state.outline and facts.keys() != keys.keys():
        run_again(state, "outliner")
    state.research = research.model_copy(update={"facts": list(facts.values()), "dropped": dropped})


def strike_out(state: State, statements: list[str]) -> None:
    """Records what the author removed. The Writer is told to leave it out, since it is still in the sources."""
    if state.research and statements:
        state.research.dropped += statements
        state.research_key = ""


def cut_struck_out(state: State, before: Post, post: Post) -> None:
    """Cuts from `post` each sentence with which the Writer has brought back what the author removed."""
    struck_out = state.research.dropped if state.research else []
    old_words = {span.plain for span in before.sentences}
    for section in post.sections:
        for span in section.sentences:
            is_new = not span.pinned and span.plain not in old_words
            if is_new and any(repeats(span.plain, statement) for statement in struck_out):
                section.cut(span)


def drop_facts(state: State, keys: set[str], by_author: bool = False) -> None:
    """Removes facts from the research and the outline."""
    if by_author:
        strike_out(state, [fact.text for fact in state.facts if fact.id in keys])
    if state.research:
        state.research.facts = [fact for fact in state.facts if fact.id not in keys]
    if state.outline:
        for plan in state.outline.sections:
            plan.facts = [key for key in plan.facts if key not in keys]
    state.research_key = ""


def drop_source(state: State, id: str, reason: str) -> None:
    """Removes a source. The sentences that rested on it are checked again against the others."""

    def others(receipts: list[Receipt]) -> list[Receipt]:
        return [receipt for receipt in receipts if receipt.source != id]

    source = next(source for source in state.sources or [] if source.id == id)
    state.sources = [other for other in state.sources or [] if other is not source]
    state.skipped.append(Skipped(location=source.location, reason=one_line(reason)))
    drop_facts(state, {fact.id for fact in state.facts if fact.receipts and not others(fact.receipts)})
    for fact in state.facts:
        fact.receipts = others(fact.receipts)
    for section in state.draft.all_sections if state.draft else []:
        for span in section.spans:
            span.cited = others(span.cited)
            if any(receipt.source == id for receipt in span.receipts + span.nearest):
                span.verdict, span.example, span.receipts, span.nearest = None, None, [], []
    state.rounds = []


def drop_code_requests(state: State) -> None:
    """Drops what code added to the review, such as the length, since the draft has changed. The Critic's stay."""
    if state.review:
        state.review.keep_only([request for request in state.review.requests if request.by == "critic"])


def drop_code_requests_if_met(state: State, post: Post) -> None:
    if not post.failing and state.is_on_length:
        drop_code_requests(state)
