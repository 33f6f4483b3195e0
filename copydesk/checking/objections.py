"""What code alone can hold against a claim. Only a judge too weak to be asked is bound by it."""

from typing import NamedTuple

from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import Figure, missing_figures, missing_names, statistics_in
from copydesk.domain.span import Verdict
from copydesk.domain.text import language_of
from copydesk.sources.library import Library

LEAST_OVERLAP = 0.15  # below this, no model's word makes a passage a receipt
SAME_SUBJECT = 0.6


class Objection(NamedTuple):
    verdict: Verdict
    reason: str


def objection_to(claim: str, evidence: list[Receipt], library: Library) -> Objection | None:
    if not evidence:
        return Objection("unsupported", "no passage was found for it")
    said = " ".join(receipt.prose for receipt in evidence)
    with_titles = library.with_titles(evidence)
    overlap = library.coverage(claim, with_titles)

    lacking = missing_figures(claim, with_titles)
    if lacking:
        return _to_a_figure(lacking[0], missing_figures(said, claim), overlap)
    ours, theirs = statistics_in(claim), statistics_in(with_titles)
    if ours and theirs and not ours & theirs:
        return Objection("contradicted", f"the source gives the {theirs.pop()}, not the {ours.pop()}")

    if language_of(claim) != language_of(said):  # names and words change in translation
        return None
    sources = [library.sources[source] for source in dict.fromkeys(receipt.source for receipt in evidence)]
    names = missing_names(claim, " ".join(f"{source.title} {source.text}" for source in sources))
    if names:
        return Objection("unsupported", f"the source never names {names[0]}")
    if overlap < LEAST_OVERLAP:
        return Objection("unsupported", "the passage is about something else")
    return None


def _to_a_figure(figure: Figure, others: list[Figure], overlap: float) -> Objection:
    rivals = [str(other) for other in others if other.kind == figure.kind]
    if rivals and overlap > SAME_SUBJECT:
        return Objection("contradicted", f"the source has {' and '.join(rivals[:3])}, not {figure}")
    return Objection("unsupported", f"the passage does not give {figure}")
