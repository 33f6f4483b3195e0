"""What a change does to the state: exactly what depends on it is marked to run again."""

import re

from agentscope.message import UserMsg

from copydesk.domain.editing import repeats
from copydesk.domain.edits import take_up
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Fact, Research, Skipped
from copydesk.domain.outline import Outline, Plan, parse_outline
from copydesk.domain.post import Post, Section
from copydesk.domain.state import Gate, Request, State
from copydesk.domain.text import one_line, words_of

STAGES = ("researcher", "outliner", "writer", "fact_checker", "editor", "critic")
STAGE_OF = {"browser": "researcher", "planner": "outliner", "summarizer": "writer"}  # where the names differ
ALIASES = STAGE_OF | {"final": "writer"}
STAGE_AT: dict[Gate, str] = {"research": "researcher", "outline": "outliner", "post": "writer"}
NUMBER = r"(?:\d+|[一二三四五六七八九])"
SECTIONS = re.compile(
    r"\bsections? \d+(?:(?:, and |, | and | ?[-–] ?| to )\d+\b(?! words))*"
    rf"|第 ?{NUMBER} ?(?:[和、与到至]第? ?{NUMBER} ?)*(?:节|部分|小节)",
    re.I,
)
ABOUT_STRUCTURE = re.compile(
    r"\b(remove|drop|delete|rename|merge|swap|reorder|move) (the (\w+ )?)?(sections?|headings?)\b"
    r"|\badd (an?|another|one) (\w+ )?section|\b(the|new|better|shorter) (title|headings?)\b"
    r"|(删除|删掉|去掉|合并)第.节$|(增加|添加|加)一[节章]|标题",
    re.I,
)


def steer(state: State, stage: str, text: str, section: int | None = None) -> None:
    """Feedback on a stage's result. It stays with the run, and every later call hears it."""
    scope = _sections_named(state, text, section) if stage == "writer" else []
    message = UserMsg(name="author", content=text, metadata={"stage": stage, "sections": scope})
    state.feedback.append(message.model_dump(mode="json"))
    state.history.append(f"Author: {text}")
    if stage != "writer" or not state.draft:
        return run_again(state, stage)
    state.steered, state.rounds = True, []
    state.approvals.pop("post", None)
    if section is None and ABOUT_STRUCTURE.search(text):  # the Writer cannot change a heading, or add a section
        state.feedback[-1]["metadata"]["sections"] = []
        state.redo.append("outliner")
    else:
        numbers = scope or [n for n, s in enumerate(state.draft.sections) if s.sentences]
        state.requests += [Request(section=number, change=text, by="author") for number in numbers]


def _sections_named(state: State, text: str, section: int | None) -> list[int]:
    headings = [s.heading.lower() for s in state.draft.sections[1:]] if state.draft else []
    if section is not None:
        if not 1 <= section <= len(headings):
            raise BadInput(f"There is no section {section}: the post has {len(headings)}, counted from 1.")
        return [section]
    named = {n for n, heading in enumerate(headings, 1) if len(words_of(heading)) > 2 and heading in text.lower()}
    for mention in SECTIONS.findall(text):
        numbers = [int(n) if n.isdigit() else " 一二三四五六七八九".find(n) for n in re.findall(NUMBER, mention)]
        is_range = re.search(r"[-–到至]| to ", mention)
        named.update(range(numbers[0], min(numbers[-1], len(headings)) + 1) if is_range else numbers)
    return sorted(n for n in named if 1 <= n <= len(headings))


def rerun(state: State, stage: str, feedback: str | None) -> None:
    stage = ALIASES.get(name := stage.removesuffix(".md"), name)
    if stage not in STAGES:
        raise BadInput(f"There is no stage {name!r}. The stages are {', '.join(STAGES)}.")
    state.takes[stage] = state.takes.get(stage, 0) + 1
    state.scope, state.rounds = [], []
    if feedback:
        steer(state, stage, feedback)
    else:
        run_again(state, stage)


def run_again(state: State, stage: str) -> None:
    state.approvals.pop(next((gate for gate, name in STAGE_AT.items() if name == stage), "post"), None)
    if stage == "critic":
        state.review = None
    elif stage == "fact_checker":
        for span in state.draft.sentences if state.draft else []:
            span.verdict = None
    elif stage not in state.redo:
        state.redo.append(stage)


def set_research(state: State, research: Research, merge: bool = True) -> None:
    """A fact that was there before keeps its key, so that the sections made from it can stay."""
    keys = {fact.text: fact.id for fact in state.facts}
    last = max((int(key[1:]) for key in keys.values()), default=0)
    facts: list[Fact] = []
    for fact in research.facts:
        if merge and fact.text not in keys and any(repeats(fact.text, other.text) for other in facts):
            continue
        if all(fact.text != other.text for other in facts):
            last += fact.text not in keys
            facts.append(fact.model_copy(update={"id": keys.get(fact.text, f"F{last}")}))
    if state.kind != "report" and state.outline and {fact.text for fact in facts} != keys.keys():
        run_again(state, "outliner")
    state.research = research.model_copy(update={"facts": facts})


def set_outline(state: State, outline: Outline, by_author: bool = False) -> None:
    """A section whose plan is unchanged keeps its words."""
    before, state.outline = state.outline, outline
    if state.kind == "report" and state.research and any(not plan.facts for plan in outline.sections):
        state.redo += ["researcher"] * ("researcher" not in state.redo)
    if not (draft := state.draft) or before == outline:
        return
    spare = dict(enumerate(draft.sections[1:], 1))
    moved = {0: 0}  # each old section's new number
    for matches in (lambda s, p: s.plan == p.digest, lambda s, p: s.heading == p.heading):
        for number, plan in enumerate(outline.sections, 1):
            found = [old for old, section in spare.items() if matches(section, plan)]
            if found and number not in moved.values():
                moved[found[0]] = number
                del spare[found[0]]
    kept = {new: draft.sections[old] for old, new in moved.items()}
    draft.sections[1:] = [kept.get(number, Section()) for number in range(1, len(outline.sections) + 1)]
    for section, plan in zip(draft.sections[1:], outline.sections, strict=True):
        section.heading = plan.heading
    _renumber(state, moved)
    orphans = [span for section in spare.values() for span in section.spans if span.pinned]
    home = draft.sections[(state.stale or [-1])[0]]
    for span in orphans if state.stale or not by_author else []:  # unless the author simply removed their section
        home.add(span, near=len(home.spans))
    if (not before or outline.title != before.title) and (by_author or not draft.title_pinned):
        draft.title, draft.title_pinned = outline.title, by_author
    state.approvals.pop("post", None)


def _renumber(state: State, moved: dict[int, int]) -> None:
    """Requests follow their sections, and go with one that has gone."""

    def following(requests: list[Request]) -> list[Request]:
        return [r.model_copy(update={"section": moved[r.section]}) for r in requests if r.section in moved]

    state.requests, state.scope, state.rounds = following(state.requests), [], []
    if review := state.review:
        review.requests = following(review.requests)
        review.passed = review.passed or not review.requests


def take_up_edit(state: State, name: str, text: str) -> None:
    """`text` is what the author saved as outliner.md, writer.md or final.md."""
    if name == "outliner.md":
        outline = parse_outline(text, state.facts)
        outline.title = outline.title or (state.outline.title if state.outline else state.topic)
        state.length = sum(plan.length for plan in outline.sections)
        set_outline(state, outline, by_author=True)
    elif state.draft:
        set_draft(state, take_up(state.draft, state.written[name][-1], text, state.sources or []))
    state.history.append(f"Author edited {name}")


def set_draft(state: State, draft: Post) -> None:
    """A draft as the author shaped it. The outline follows, so that nothing they removed is written again."""
    assert state.draft and state.outline
    old = {section.plan: number for number, section in enumerate(state.draft.sections) if section.plan}
    moved, plans = {0: 0}, []
    for number, section in enumerate(draft.sections[1:], 1):
        plan = Plan(heading=section.heading, point=section.heading, length=section.length)
        if section.plan in old:
            moved[old[section.plan]] = number
            plan = state.outline.sections[old[section.plan] - 1].model_copy(update={"heading": section.heading})
        plans.append(plan)
        section.plan = plan.digest
    state.draft, state.outline, state.steered = draft, Outline(title=draft.title, sections=plans), True
    _renumber(state, moved)
    forget_measures(state)
    if state.approvals.get("post") == "author":  # they have not seen the verdicts on the new words
        del state.approvals["post"]


def forget_measures(state: State) -> None:
    """What code held against the draft may be out of date. What the Critic asked for still stands."""
    if review := state.review:
        review.requests = [request for request in review.requests if request.by == "critic"]
        review.passed = review.passed or not review.requests


def drop_facts(state: State, keys: set[str]) -> None:
    if state.research:
        state.research.facts = [fact for fact in state.facts if fact.id not in keys]
    for plan in state.outline.sections if state.outline else []:
        plan.facts = [key for key in plan.facts if key not in keys]
    state.research_key = ""


def drop_source(state: State, id: str, reason: str) -> None:
    """What rested on it is checked again against the others."""
    source = next(source for source in state.sources or [] if source.id == id)
    state.sources = [other for other in state.sources or [] if other is not source]
    state.skipped.append(Skipped(location=source.location, reason=one_line(reason)))
    drop_facts(state, {fact.id for fact in state.facts if {r.source for r in fact.receipts} == {id}})
    for fact in state.facts:
        fact.receipts = [receipt for receipt in fact.receipts if receipt.source != id]
    for span in state.draft.sentences if state.draft else []:
        if any(receipt.source == id for receipt in span.receipts + span.nearest):
            span.verdict, span.receipts, span.nearest = None, [], []
    state.rounds = []


def unpin(state: State) -> None:
    for section in state.draft.sections if state.draft else []:
        for span in section.spans:
            span.pinned = False
