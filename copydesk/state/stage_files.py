"""Each stage's result as Markdown for people. All are functions of the state."""

from collections.abc import Callable, Iterable

from copydesk.citations.references import escape
from copydesk.domain.evidence import TOLD, Fact, Receipt, Source
from copydesk.domain.outline import Outline, render_outline
from copydesk.domain.post import Span
from copydesk.domain.text import fenced
from copydesk.state.state import State

FINDINGS_AT_A_GATE = 5

Quoting = Callable[[Receipt, Source], str]


def stage_views(state: State) -> dict[str, str]:
    """The text of each stage's file, by the stage's name. It is empty for a stage that has no result yet."""
    return {
        "source_finder": _sources(state),
        "researcher": _research(state),
        "outliner": render_outline(state.outline, state.facts) if state.outline else "",
        "writer": state.markdown,
        "fact_checker": _verdicts(state),
        "editor": _listed("# Edits", state.edits),
        "critic": _review(state),
        "reviewer": _errata(state),
    }


def short_view(state: State, stage: str) -> str:
    """What a gate shows of a stage's result, so that it fits one screen. The post is always shown whole."""
    if stage == "researcher":
        return _research_in_short(state)
    if stage == "outliner" and state.outline:
        return _outline_in_short(state.outline)
    return state.markdown


def _research_in_short(state: State) -> str:
    """It leaves out what the author has told the Host, which they know."""
    research = state.research
    if not research:
        return ""
    labels = _labels(state)
    told = {source.id for source in state.documents if source.location == TOLD}
    facts = [fact for fact in research.facts if fact.receipts and fact.receipts[0].source not in told]
    against = [fact for fact in facts if fact.is_against_thesis]
    others = sorted((fact for fact in facts if not fact.is_against_thesis), key=lambda fact: not fact.is_discovery)
    findings = [_finding(fact, labels) for fact in others[:FINDINGS_AT_A_GATE]]
    if len(others) > FINDINGS_AT_A_GATE:
        findings.append(f"and {len(others) - FINDINGS_AT_A_GATE} more")
    parts = [
        _listed("## Against your thesis", [_finding(fact, labels) for fact in against]),
        _listed("## Findings", findings) or "No source has given a finding.\n\n",
        _listed("## Outdated or in conflict", research.conflicts),
        _listed("## Risks", research.risks),
        _share_read(research.share_read) if research.share_read != 1 else "",
    ]
    return "".join(parts)


def _outline_in_short(outline: Outline) -> str:
    sections = [f"**{plan.heading}** ({plan.length}). {plan.point}" for plan in outline.sections]
    numbered = "".join(f"{number}. {section}\n" for number, section in enumerate(sections, 1))
    opening = f"**Opening** ({outline.opening_length}). {outline.opening}" if outline.opening else ""
    blocks = [f"# {outline.title}", outline.answer, opening, numbered, _listed("## Careful", outline.cautions)]
    return "\n\n".join(filter(None, blocks))


def explained(claim: str, receipts: Iterable[Receipt], state: State, quoting: Quoting | None = None) -> str:
    """A claim above the words of its sources: as a model read them, unless `quoting` gives them another way."""
    sources = {source.id: source for source in state.sources or []}
    blocks = [claim]
    for receipt in receipts:
        page = f", p. {receipt.page}" if receipt.page else ""
        source = sources[receipt.source]
        words = quoting(receipt, source) if quoting else receipt.prose
        blocks.append(f"> {escape(words)}\n> — *{escape(source.title)}*{page}")
    return "\n\n".join(blocks)


def explained_sentence(span: Span, state: State, quoting: Quoting | None = None) -> str:
    """A sentence with its verdict, above the passages that the verdict rests on."""
    verdict: str = span.verdict or "unchecked"
    words = span.plain
    if span.example:
        verdict, words = span.verdict or span.example.status, span.example.label
    remarks = ", ".join(filter(None, [span.basis, span.reason]))
    if remarks:
        verdict += f" ({remarks})"
    return explained(f"**{escape(verdict)}**: {escape(words)}", span.receipts or span.nearest, state, quoting)


def _listed(heading: str, items: Iterable[str]) -> str:
    lines = "".join(f"- {item}\n" for item in items)
    return f"{heading}\n\n{lines}\n" if lines else ""


def _sources(state: State, most: int | None = None) -> str:
    numbered = enumerate(state.sources or [], 1)
    read = [f"s{n}: {escape(source.title)}" for n, source in numbered if source.kind != "run"]
    if most and len(read) > most:
        read[most:] = [f"and {len(read) - most:,} more, listed in source_finder.md"]
    unread = [escape(f"{item.location}: {item.reason}") for item in state.skipped]
    return _listed("## Sources", read) + _listed("## Unread", unread)


def _research(state: State) -> str:
    research = state.research
    if not research:
        return ""
    labels = _labels(state)
    groups: dict[str, list[str]] = {"## Against your thesis": [], "## Discoveries": [], "## Findings": []}
    against, discoveries, others = groups.values()
    for fact in research.facts:
        group = against if fact.is_against_thesis else discoveries if fact.is_discovery else others
        group.append(_finding(fact, labels))
    parts = [
        "".join(_listed(heading, lines) for heading, lines in groups.items()) or "No facts were found.\n\n",
        _listed("## Outdated or in conflict", research.conflicts),
        _listed("## Risks", research.risks),
        _listed("## Gaps", research.open_questions),
        _sources(state, most=30),
        _share_read(research.share_read),
    ]
    return "".join(parts)


def _share_read(share: float | None) -> str:
    return "" if share is None else f"The Researchers read {share:.0%} of the sources' text.\n"


def _labels(state: State) -> dict[str, str]:
    numbered = enumerate(state.sources or [], 1)
    return {source.id: "tried" if source.kind == "run" else f"s{n}" for n, source in numbered}


def _finding(fact: Fact, labels: dict[str, str]) -> str:
    sources = sorted({labels[receipt.source] for receipt in fact.receipts})
    return f"**{fact.id}** {' '.join(filter(None, [fact.text, fact.remedy]))} ({', '.join(sources) or 'no source'})"


def _verdicts(state: State) -> str:
    if not state.draft:
        return ""
    checked = [span for span in state.draft.spans if span.verdict or span.example]
    failing_first = sorted(checked, key=lambda span: not span.fails)
    return "".join(f"{explained_sentence(span, state)}\n\n" for span in failing_first)


def _errata(state: State) -> str:
    """Each erratum with its whole proof. Once there has been one, the file also says when none is left."""
    blocks = []
    for erratum in state.open_errata:
        blocks.append(f"**{erratum.label}**: {escape(erratum.summary)}")
        blocks += [f"{escape(item.place)}:\n\n{fenced('text', item.text)}" for item in erratum.evidence]
    if not (state.errata or "reviewer.md" in state.shown):
        return ""
    return "\n\n".join(["# Errata", *(blocks or ["None is open."])]) + "\n"


def _review(state: State) -> str:
    review = state.review
    if not review:
        return ""
    outcome = "Pass" if review.passed else "Revise"
    requests = _listed("## Requests", (f"Section {r.section}: {r.change}" for r in review.requests))
    return f"# {outcome}: {review.score}/10\n\n{requests}{_listed('## Risks', review.risks)}"
