"""What feedback, a rerun, or a change to the facts or sources does to the state: what depends on it runs again."""

from agentscope.message import UserMsg

from copydesk.domain.errata import Erratum
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import TOLD, Fact, Findings, Receipt, Skipped
from copydesk.domain.post import Post, Span
from copydesk.domain.text import one_line
from copydesk.drafts.alignment import wording
from copydesk.drafts.edit_limits import repeats
from copydesk.drafts.patches import digest_of
from copydesk.sources.secrets import mask_secrets
from copydesk.state.agenda import Request
from copydesk.state.conversation import GateName, Turn, Unanswered
from copydesk.state.state import LENGTHS, State

RERUNNABLE = ("researcher", "outliner", "writer", "fact_checker", "editor", "critic", "reviewer")
STAGE_OF = {"browser": "researcher", "planner": "outliner", "summarizer": "writer", "final": "writer"}
STAGE_AT: dict[GateName, str] = {"research": "researcher", "outline": "outliner", "post": "writer"}
GATE_AFTER: dict[str, GateName] = {stage: gate for gate, stage in STAGE_AT.items()}
LONGEST_FEEDBACK = 5_000  # characters; it stays in every later prompt

DROPPED_BY_AUTHOR = "dropped by the author"


def hear(state: State, gate: GateName, line: str, unpin: bool = False) -> None:
    """Stores a line of the author's, for the Host to answer."""
    _check_length(line)
    leave_unanswered(state)
    state.conversation.turns.append(Turn(speaker="author", text=mask_secrets(line)))
    state.conversation.unanswered = Unanswered(gate=gate, unpin=unpin)


def leave_unanswered(state: State) -> None:
    """The line that waits stays in the transcript, but nothing is done about it."""
    if state.conversation.unanswered:
        state.conversation.unanswered = None
        state.conversation.turns.append(Turn(speaker="host", text="", done=["It was stopped before it answered."]))


def close_question(state: State) -> None:
    """The author has approved a gate instead of answering, so a later "yes" is no answer."""
    if state.conversation.open_question:
        state.conversation.turns.append(Turn(speaker="host", text="", done=["They approved the gate instead."]))


def add_order(state: State, stage: str, text: str, requests: list[Request] | None = None) -> None:
    """Feedback that the team hears only until it is carried out. Without `requests`, the Router finds its places."""
    if stage == "writer" and requests is not None:
        _remember(state, stage, text, [request.section for request in requests])
        _open_revision(state)
        state.agenda.request(requests)
    else:
        _remember(state, stage, text, [])
        _send(state, stage, text, None)
    state.feedback[-1]["metadata"]["once"] = True


def add_feedback(state: State, stage: str, text: str, section: int | None = None) -> None:
    """Records feedback on a stage's result. It stays with the run, and every later call hears it."""
    _check_length(text)
    last = len(state.draft.sections) - 1 if state.draft else 0
    if section is not None and state.draft and not last:
        raise BadInput("The post has no ## headings, so leave out --section.")
    if section is not None and not 1 <= section <= last:
        raise BadInput(f"There is no section {section}: the post has {last}, counted from 1.")
    _remember(state, stage, text, [section] if section else [])
    _send(state, stage, text, section)


def _check_length(text: str) -> None:
    if len(text) > LONGEST_FEEDBACK:
        raise BadInput(f"Feedback may have {LONGEST_FEEDBACK:,} characters. Give longer text as a source, with /add.")


def _remember(state: State, stage: str, text: str, sections: list[int]) -> None:
    _forget_orders_carried_out(state)
    metadata = {"stage": stage, "sections": sections}
    state.feedback.append(UserMsg(name="author", content=text, metadata=metadata).model_dump(mode="json"))
    state.history.append(f"Author: {text}")


def _forget_orders_carried_out(state: State) -> None:
    if state.review and not (state.agenda.has_feedback_waiting or state.agenda.redo or state.stale):
        state.feedback = [message for message in state.feedback if not message["metadata"].get("once")]


def _send(state: State, stage: str, text: str, section: int | None) -> None:
    if stage != "writer" or not state.draft:
        if stage != "outliner" or state.outline:
            run_again(state, stage)
        return
    _open_revision(state)
    if section:
        state.agenda.request([Request(section=section, change=text, by="author")])
    else:
        state.agenda.route(text)


def _open_revision(state: State) -> None:
    state.rounds = []
    state.reopen("post")
    state.agenda.leave_length_to_author()


def rerun(state: State, stage: str, feedback: str | None) -> None:
    name = stage.removesuffix(".md")
    stage = STAGE_OF.get(name, name)
    if stage == "source_finder":
        raise BadInput("To read a run's sources again, use `copydesk refresh RUN`.")
    if stage == "experimenter":
        raise BadInput("The Researchers run the experiments. Use `copydesk rerun RUN researcher --run-code`.")
    if stage not in RERUNNABLE:
        raise BadInput(f"There is no stage {name!r}. The stages are {', '.join(RERUNNABLE)}.")
    _forget_orders_carried_out(state)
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


def unpin_for(post: Post, requests: list[Request]) -> None:
    """Lets the Writer change the author's own sentences in the places that they have asked about."""
    for request in requests:
        for block in post.sections[request.section].blocks:
            if not request.blocks or digest_of(block) in request.blocks:
                for span in block.sentences:
                    span.pinned = False


def numbered_failures(state: State) -> dict[int, Span]:
    """The failing sentences, by the numbers that they had when they were last listed."""
    failing = state.draft.failing if state.draft else []
    if not state.conversation.numbered:
        return dict(enumerate(failing, 1))
    numbered = {}
    for number, words in enumerate(state.conversation.numbered, 1):
        place = next((place for place, span in enumerate(failing) if wording(span) == words), None)
        if place is not None:
            numbered[number] = failing.pop(place)
    return numbered


def numbered_errors(state: State) -> dict[int, Erratum]:
    """The same for the proved errors, which are listed after them."""
    errors = {erratum.summary: erratum for erratum in state.proved_errors}
    return {number: errors[words] for number, words in enumerate(state.conversation.numbered, 1) if words in errors}


def vouch(state: State, numbers: list[int]) -> str:
    """Vouches for the open points `numbers`, and returns a line that says so."""
    failing, numbers = numbered_failures(state), list(dict.fromkeys(numbers))
    errors = numbered_errors(state)
    unknown = [number for number in numbers if number not in failing and number not in errors]
    if unknown or not (numbers and state.draft):
        named = f"is numbered '{unknown[0]}'" if unknown else "is left"
        raise BadInput(f"No failing sentence {named}. /points lists them.")
    for number in numbers:
        if number in errors:
            state.note_answer(errors[number], "dismissed")
            state.history.append(f"Author vouched for: {errors[number].shown_quote}")
        else:
            state.draft.vouch(failing[number])
            state.history.append(f"Author vouched for: {failing[number].plain}")
    drop_code_requests(state)
    left = [str(number) for number in [*failing, *errors] if number not in numbers]
    still_open = f" Still open: {', '.join(left)}." if left else ""
    return f"You vouch for {', '.join(map(str, numbers))}.{still_open}"


def set_title(state: State, title: str) -> None:
    post = state.draft
    if state.outline:
        state.outline.title = title
    if not post:
        state.conversation.chosen_title = title
    elif post.title or not post.front_matter:
        post.title, post.title_pinned = title, True
    else:
        from copydesk.exports.metadata import fields_of, front_matter  # slow to import, and seldom needed

        fields = (fields_of(post.front_matter) or {}) | {"title": title}
        post.front_matter = front_matter(fields, post.front_matter).rstrip("\n")


def set_length(state: State, length: int) -> None:
    """The post is held to it again, even if the author has changed the draft."""
    if length not in LENGTHS:
        raise BadInput(f"The length must be from {LENGTHS[0]} to {LENGTHS[-1]}.")
    state.length = length
    if state.draft:
        state.agenda.steered = False
        state.draft.title_pinned = True  # or the Editor would take the result for a first draft, and retitle it
    elif state.outline:
        state.outline = state.outline.fitted(length)


def follow_draft(state: State) -> None:
    """After words of the draft were replaced: the outline takes its headings, and its length is the author's."""
    assert state.draft and state.outline
    state.outline.title = state.draft.title or state.outline.title
    for plan, section in zip(state.outline.sections, state.draft.sections[1:], strict=True):
        is_current = section.plan == plan.digest
        plan.heading = section.heading
        section.plan = plan.digest if is_current else section.plan
    _open_revision(state)
    drop_code_requests(state)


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
    if source.location == TOLD:
        state.conversation.statements = []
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
