"""Keeps the outline and the draft in step when either changes."""

from copydesk.domain.evidence import Fact
from copydesk.domain.outline import Outline, SectionPlan, render_outline
from copydesk.domain.post import Post, Section
from copydesk.edits.importing import deleted_sentences, with_edits
from copydesk.edits.outline_file import parse_outline
from copydesk.pipelines.changes import drop_code_requests, strike_out
from copydesk.state.agenda import Request
from copydesk.state.state import State

Moves = dict[int, int]  # from a section's old number to its new one


def import_edited_file(state: State, name: str, text: str) -> None:
    """Imports `text`, which the author saved as outliner.md, writer.md or final.md."""
    if name == "outliner.md":
        _import_outline(state, text)
    elif state.draft:
        written = state.written[name][-1]
        edited = with_edits(state.draft, written, text, state.sources or [], state.lang)
        strike_out(state, deleted_sentences(state.draft, edited))
        set_draft(state, edited)
        if state.kind == "adopted":
            state.agenda.run_again("reviewer")
    state.history.append(f"Author edited {name}")


def _import_outline(state: State, text: str) -> None:
    outline = parse_outline(text, state.facts)
    written = parse_outline(state.written["outliner.md"][-1], state.facts)
    if state.outline:
        _keep_what_was_not_edited([outline, written], state.outline, state.facts)
        _keep_newer_changes(outline, written, state.outline)
    outline.title = outline.title or state.topic
    state.length = outline.length
    set_outline(state, outline, by_author=True)


def _keep_what_was_not_edited(parsed: list[Outline], current: Outline, facts: list[Fact]) -> None:
    """Restores each plan that only parses differently from how it is stored, since that is no edit of the author's."""
    read_back = parse_outline(render_outline(current, facts), facts)
    if len(read_back.sections) != len(current.sections):
        return
    originals = {copy.digest: plan for copy, plan in zip(read_back.sections, current.sections, strict=True)}
    for outline in parsed:
        for place, plan in enumerate(outline.sections):
            original = originals.get(plan.digest)
            if original and original.digest != plan.digest:
                outline.sections[place] = original.model_copy(update={"heading": plan.heading}, deep=True)


def _keep_newer_changes(edited: Outline, written: Outline, current: Outline) -> None:
    """Applies to `edited` what has happened to the outline since `written`: sections added, removed or renamed."""
    if edited.title in ("", written.title):
        edited.title = current.title
    was = {plan.digest: plan for plan in written.sections}
    now = {plan.digest: plan for plan in current.sections}
    edited.sections = [plan for plan in edited.sections if plan.digest in now or plan not in written.sections]
    for plan in edited.sections:
        if plan in written.sections:
            plan.heading = now[plan.digest].heading
    headings = {plan.heading for plan in written.sections}
    for place, plan in enumerate(current.sections):
        if plan.digest not in was and plan.heading not in headings:
            edited.sections.insert(place, plan)


def set_outline(state: State, outline: Outline, by_author: bool = False) -> None:
    """Stores an outline, and rearranges the draft to match. A section whose plan is unchanged keeps its words."""
    if state.draft and state.outline and not by_author:
        outline = _with_authors_sections(outline, state.outline, state.draft)
    before, state.outline = state.outline, outline
    if state.kind == "report" and state.research and any(not plan.facts for plan in outline.sections):
        state.agenda.run_again("researcher")
    draft = state.draft
    if not draft or before == outline:
        return
    moves = _moves(draft, outline)
    removed = [section for number, section in enumerate(draft.sections) if number not in moves]
    kept = {new: draft.sections[old] for old, new in moves.items()}
    draft.sections[1:] = [kept.get(number, Section()) for number in range(1, len(outline.sections) + 1)]
    for section, plan in zip(draft.sections[1:], outline.sections, strict=True):
        section.heading = plan.heading
    _renumber(state, moves)
    if state.stale or not by_author:  # unless the author simply removed their section
        _keep_authors_words(removed, draft.sections[state.stale[0] if state.stale else -1])
    is_retitled = not before or outline.title != before.title
    if is_retitled and (by_author or not draft.title_pinned or state.kind == "adopted"):
        draft.title, draft.title_pinned = outline.title, by_author
    state.reopen("post")


def _with_authors_sections(outline: Outline, before: Outline, draft: Post) -> Outline:
    """Puts back any section that the Outliner dropped although the author wrote its heading and some of its words."""
    plans, moves = list(outline.sections), _moves(draft, outline)
    for number, section in enumerate(draft.sections):
        plan = before.plan_of(number)
        is_theirs = section.heading_pinned and any(span.pinned for span in section.spans)
        if plan and is_theirs and number not in moves:
            plans.insert(number - 1, plan)
    return outline.model_copy(update={"sections": plans})


def drop_section(state: State, plan: SectionPlan) -> None:
    """Removes a section. Before there is a draft the others share its length; afterwards the post gets shorter."""
    assert state.outline
    kept = [other for other in state.outline.sections if other is not plan]
    outline = state.outline.model_copy(update={"sections": kept})
    if state.draft:
        state.length = outline.length
    else:
        outline = outline.fitted(state.length)
    set_outline(state, outline, by_author=True)


def _moves(draft: Post, outline: Outline) -> Moves:
    """Matches each section to the plan that it was written from, or else to one with its heading."""
    moves = {0: 0}
    for by_heading in (False, True):
        for new, plan in enumerate(outline.sections, 1):
            for old, section in enumerate(draft.sections):
                matches = section.heading == plan.heading if by_heading else section.plan == plan.digest
                if matches and old not in moves and new not in moves.values():
                    moves[old] = new
    return moves


def _keep_authors_words(removed: list[Section], home: Section) -> None:
    """Moves the author's own sentences from the `removed` sections to the end of `home`."""
    for section in removed:
        for block in section.blocks:
            own = [span for span in block.spans if span.pinned]
            if len(own) == len(block.spans):
                home.insert(home.blocks[-1] if home.spans else None, own)
                continue
            for span in own:
                home.add(span, near=len(home.spans))


def _renumber(state: State, moves: Moves) -> None:
    """Gives each request its section's new number, and drops those whose section has gone."""

    def following(requests: list[Request]) -> list[Request]:
        return [r.model_copy(update={"section": moves[r.section]}) for r in requests if r.section in moves]

    state.agenda.request(following(state.agenda.take_requests()))
    state.agenda.lift_limits()
    state.rounds = []
    if state.review:
        state.review.keep_only(following(state.review.requests))


def set_draft(state: State, draft: Post) -> None:
    """Stores a draft that the author shaped. The outline follows, so that nothing they removed is written again."""
    assert state.draft and state.outline
    old_numbers = {section.plan: n for n, section in enumerate(state.draft.sections) if n and section.plan}
    moves, plans = {0: 0}, []
    for number, section in enumerate(draft.sections[1:], 1):
        plan = SectionPlan(heading=section.heading, point=section.heading, length=section.length)
        if section.plan in old_numbers:
            moves[old_numbers[section.plan]] = number
            plan = state.outline.sections[old_numbers[section.plan] - 1].model_copy(update={"heading": section.heading})
        plans.append(plan)
        section.plan = plan.digest
    draft.sections[0].plan = state.draft.sections[0].plan
    state.draft = draft
    state.outline = state.outline.model_copy(update={"title": draft.title, "sections": plans})
    state.agenda.leave_length_to_author()
    _renumber(state, moves)
    drop_code_requests(state)
    if state.approvals.get("post") == "author":  # they have not seen the verdicts on the new words
        state.reopen("post")
