"""What code makes of a ruling: the doubt that it has, if any, and the verdict if that doubt is never met."""

from typing import NamedTuple

from copydesk.checking import figure_checks
from copydesk.checking.claims import (
    Case,
    gives_a_cause,
    is_labelled_as_made_up,
    linked_sources,
    may_carry_an_example,
    ruled,
    spans_before,
)
from copydesk.checking.evidence import with_setting
from copydesk.checking.rulings import NO_CLAIM, PASSES, Ruling
from copydesk.domain.evidence import Receipt
from copydesk.domain.figures import Figure, figures_in, names_in
from copydesk.domain.post import Span, Verdict
from copydesk.sources.library import Library

SAME_SUBJECT = 0.6  # the share of a sentence's words that a source's must have to be about the same thing
NEAREST = 3
ABOUT_A_FIGURE = (
    "Code cannot find {figure} in the evidence that you gave. Point to it, account for it in the note "
    "(for things that you counted: 3 = 1 + 1 + 1; for the end of a scale that it defines: 1 = scale), "
    "or fail the sentence."
)
ABOUT_A_CREDIT = (
    "It cites “{cited}”, and your evidence is from elsewhere. Point to where the cited source says it, or "
    "fail it and name the right source. If the link credits nothing and only names a thing, note `mention`."
)
ABOUT_NO_CLAIM = (
    "It has a figure, a name or a cause in it. If any part of it could be looked up, rule on that part. "
    "If none could, say why in the note."
)


class Outcome(NamedTuple):
    judged: Span  # a copy of the sentence, with its verdict
    question: str = ""  # worth putting to the judge before the verdict stands


class Scrutiny:
    def __init__(self, case: Case, ruling: Ruling, library: Library) -> None:
        self.case = case
        self.ruling = ruling
        self.library = library
        self.sentence = case.claim
        self.evidence = self._closest_first(ruling.evidence)

    def outcome(self) -> Outcome:
        if self.ruling.finding in PASSES:
            return self._of_a_pass()
        if self.ruling.finding == NO_CLAIM:
            return self._of_no_claim()
        verdict: Verdict = "contradicted" if self.ruling.finding == "contradicted" else "unsupported"
        return Outcome(self._failed(verdict, self.ruling.note))

    def _of_a_pass(self) -> Outcome:
        if not self.evidence:
            return Outcome(self._failed("unsupported", "no passage was found for it"), "Point to its evidence.")
        setting = with_setting(self.evidence, self.library)
        lacking = self._figures_not_in(setting)
        worked_out = self._worked_out(lacking, setting)
        for figure in lacking:
            if figure not in worked_out and not self._is_explained(figure, setting):
                return Outcome(self._failed_for(figure, self.evidence), ABOUT_A_FIGURE.format(figure=figure))
        if self._credits_the_wrong_source():
            return self._of_a_wrong_credit()

        basis = "stated" if self.ruling.finding == "stated" else "inferred"
        if worked_out:
            basis = "computed"
        below_headings = [receipt for receipt in self.evidence if not receipt.quote.startswith("#")]
        return Outcome(ruled(self.case.span, "supported", below_headings or self.evidence, basis=basis))

    def _figures_not_in(self, setting: str) -> list[Figure]:
        titles = "\n".join(title for title in self.library.titles.values() if self._is_named(title))
        return figure_checks.figures_not_in(f"{setting}\n{titles}", self.sentence)

    def _is_named(self, title: str) -> bool:
        """Whether the sentence calls a source by the start of its title, as in "PEP 703"."""
        return " ".join(title.split()[:2]).strip(":,") in self.sentence

    def _worked_out(self, lacking: list[Figure], setting: str) -> list[Figure]:
        """A sum may start from the evidence, from made-up inputs, and from what the draft has just said."""
        made_up = [figure.value for figure in lacking if self._is_made_up(figure)]
        just_said = [span.plain for span in spans_before(self.case)]
        inputs = " ; ".join([setting, *made_up, *just_said])
        return [figure for figure in lacking if figure_checks.is_worked_out(figure, self.ruling.note, inputs)]

    def _is_explained(self, figure: Figure, setting: str) -> bool:
        note = self.ruling.note
        if self._is_made_up(figure) or figure_checks.is_called_a_scales_end(figure, note):
            return True
        return figure_checks.is_pointed_out(figure, note, setting, self.sentence)

    def _is_made_up(self, figure: Figure) -> bool:
        return figure_checks.is_called_an_example(figure, self.ruling.note) and may_carry_an_example(self.case)

    def _credits_the_wrong_source(self) -> bool:
        linked = linked_sources(self.case.span, self.library)
        if not linked or "mention" in self.ruling.note.lower():
            return False
        return not any(receipt.source in linked for receipt in self.evidence)

    def _of_a_wrong_credit(self) -> Outcome:
        cited = self.library.titles[linked_sources(self.case.span, self.library)[0]]
        actual = self.library.titles[self.evidence[0].source]
        reason = f"it cites “{cited}”, but it is “{actual}” that says this"
        return Outcome(self._failed("unsupported", reason), ABOUT_A_CREDIT.format(cited=cited))

    def _of_no_claim(self) -> Outcome:
        """A figure or a cause always gets a second look, and a name unless the judge gave its reason."""
        no_claim = ruled(self.case.span, "not_a_claim", [])
        has_figure_or_cause = bool(figures_in(self.sentence, small_words=False)) or gives_a_cause(self.sentence)
        has_unexplained_name = bool(names_in(self.sentence)) and not self.ruling.note
        if not (has_figure_or_cause or has_unexplained_name):
            return Outcome(no_claim)

        closest = self._nearest()[:1]
        setting = with_setting(closest, self.library)
        lacking = [figure for figure in self._figures_not_in(setting) if not self._is_made_up(figure)]
        is_same_subject = self.library.coverage(self.sentence, setting) > SAME_SUBJECT
        looks_like_a_fact = is_same_subject and not is_labelled_as_made_up(self.case)
        if lacking and (looks_like_a_fact or not self.ruling.note):
            return Outcome(self._failed_for(lacking[0], closest), ABOUT_NO_CLAIM)
        return Outcome(no_claim, ABOUT_NO_CLAIM)

    def _failed_for(self, figure: Figure, evidence: list[Receipt]) -> Span:
        said = " ".join(receipt.prose for receipt in evidence)
        rivals = figure_checks.rivals_of(figure, said, self.sentence)
        if rivals and self.library.coverage(self.sentence, self.library.with_titles(evidence)) > SAME_SUBJECT:
            return self._failed("contradicted", f"the source has {' and '.join(rivals[:3])}, not {figure}")
        return self._failed("unsupported", f"its evidence does not give {figure}")

    def _failed(self, verdict: Verdict, reason: str) -> Span:
        return ruled(self.case.span, verdict, self.evidence or self._nearest(), reason=reason)

    def _nearest(self) -> list[Receipt]:
        sentences = []
        for passage in self.case.evidence:
            sentences += self.library.whole_sentences(passage)
        closest = self._closest_first(list(dict.fromkeys(sentences)))[:NEAREST]
        return [receipt for receipt in closest if self._closeness(receipt) >= self._closeness(closest[0]) * 2 / 3]

    def _closest_first(self, sentences: list[Receipt]) -> list[Receipt]:
        return sorted(sentences, key=self._closeness, reverse=True)

    def _closeness(self, receipt: Receipt) -> float:
        return self.library.coverage(self.sentence, receipt.prose)
