"""Code's check of the errors that a model reports: each quote is verbatim, and each run really happened."""

import re

from pydantic import BaseModel

from copydesk.code.examples import CodeExample
from copydesk.code.syntax import syntax_fault
from copydesk.domain.errata import PARSER, Erratum, Evidence, Proof, line_at, with_fixes
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.post import without_accept_mark
from copydesk.domain.text import one_line, printable
from copydesk.markdown import parse_blocks, walk
from copydesk.sources.dossier import Dossier

SURROUNDINGS = 20  # characters on either side of a quote, by which it is found again


class ErrorReport(BaseModel):
    """An error as a model reports it."""

    line: int = 0
    quote: str
    problem: str
    fix: str
    proof: Proof = "none"
    failing_run: str = ""
    passing_run: str = ""
    contradicted_by: str = ""


class ProofChecker:
    """Turns the reports of one conversation into errata. `dossier` has the sources, and gains the role's runs."""

    def __init__(self, markdown: str, dossier: Dossier) -> None:
        self.markdown = markdown
        self.dossier = dossier
        self.may_send_back = True

    def errata(self, reports: list[ErrorReport]) -> list[Erratum]:
        """Raises ValueError the first time that a report does not hold, so that the model can mend it.

        After that, a report whose proof fails is a doubt, and one whose quote is not in the draft is dropped.
        """
        errata: dict[tuple[int, str], Erratum] = {}
        faults = []
        for number, report in enumerate(reports, 1):
            try:
                place = self._place_of(report)
                erratum = errata.setdefault((place.start(), place[0]), self._doubt(report, place))
                fault_mended = self._syntax_fault_mended_by(erratum, place.start())
                if fault_mended:
                    erratum.evidence, erratum.proof = [Evidence(place=PARSER, text=fault_mended)], "ran"
                elif report.proof != "none":
                    erratum.evidence = self._evidence(report, place)
                    erratum.proof = report.proof
            except ValueError as fault:
                faults.append(f"in error {number}, {fault}")
        if faults and self.may_send_back:
            self.may_send_back = False
            raise ValueError("; ".join(faults))
        return [errata[key] for key in sorted(errata)]

    def _place_of(self, report: ErrorReport) -> re.Match[str]:
        """Models miscount lines, so a quote that the draft has only once needs no right number."""
        places = _places_of(report.quote, self.markdown)
        if not places:
            raise ValueError("the draft does not have the quote, character for character")
        if len(places) > 1:
            places = [place for place in places if line_at(self.markdown, place.start()) == report.line]
        if len(places) != 1:
            raise ValueError("the quote stands in several places, so quote more words")
        return places[0]

    def _doubt(self, report: ErrorReport, place: re.Match[str]) -> Erratum:
        start, end = place.span()
        fix = printable(report.fix if place[0] == report.quote else report.fix.strip())
        return Erratum(
            line=line_at(self.markdown, start),
            quote=place[0],
            problem=one_line(report.problem),
            fix=without_accept_mark(fix),
            prefix=self.markdown[max(start - SURROUNDINGS, 0) : start],
            suffix=self.markdown[end : end + SURROUNDINGS],
        )

    def _syntax_fault_mended_by(self, erratum: Erratum, start: int) -> str:
        """A parser proves a slip in an example without running anything: it rejects the quote, and takes the fix."""
        fault = _syntax_fault_at(self.markdown, start)
        is_mended = fault and not _syntax_fault_at(with_fixes(self.markdown, [erratum]), start)
        return fault if is_mended else ""

    def _evidence(self, report: ErrorReport, place: re.Match[str]) -> list[Evidence]:
        if report.proof == "ran":
            return self._runs(report)
        if report.proof == "post":
            return [self._other_place(report.contradicted_by, place)]
        return [self._passage(report.contradicted_by)]

    def _runs(self, report: ErrorReport) -> list[Evidence]:
        failing, passing = self._run(report.failing_run), self._run(report.passing_run)
        if _has_passed(failing):
            raise ValueError("failing_run exited with 0")
        if not _has_passed(passing):
            raise ValueError("passing_run did not exit with 0")
        if _squeezed(report.quote) not in _squeezed(failing.text):
            raise ValueError("failing_run does not contain the quote")
        if _squeezed(report.fix) not in _squeezed(passing.text):
            raise ValueError("passing_run does not contain the fix")
        return [Evidence(place="As written", text=failing.text), Evidence(place="With the fix", text=passing.text)]

    def _run(self, key: str) -> Source:
        for receipt in self.dossier.named([key.strip("[] ")]):
            if receipt.source in self.dossier.runs:
                return self.dossier.runs[receipt.source]
        raise ValueError(f"no run has the id {key!r}")

    def _other_place(self, words: str, place: re.Match[str]) -> Evidence:
        for other in _places_of(words, self.markdown):
            if other.end() <= place.start() or place.end() <= other.start():
                return Evidence(place=f"Line {line_at(self.markdown, other.start())}", text=other[0])
        raise ValueError("the draft does not have contradicted_by in another place, character for character")

    def _passage(self, words: str) -> Evidence:
        for source in self.dossier.library.sources.values():
            places = _places_of(words, source.text) if source.kind != "run" else []
            if places:
                receipt = source.receipt(*places[0].span())
                return Evidence(place=place_in(source, receipt), text=receipt.quote, source=source.id)
        raise ValueError("no source has contradicted_by, character for character")


def place_in(source: Source, receipt: Receipt) -> str:
    """The source's title, with the page or the line of the quote."""
    if receipt.page:
        return f"{source.title}, p. {receipt.page}"
    return f"{source.title}, line {receipt.line}" if receipt.line else source.title


def _places_of(words: str, text: str) -> list[re.Match[str]]:
    """Where `text` has the words: exactly, or else wrapped or indented in another way."""
    pattern = re.escape(words) if words in text else r"\s+".join(map(re.escape, words.split()))
    return list(re.finditer(pattern, text)) if words.strip() else []


def _syntax_fault_at(markdown: str, offset: int) -> str:
    for block in walk(parse_blocks(markdown)):
        if block.kind == "code" and block.start <= offset < block.end:
            return syntax_fault(CodeExample.of(block.info.partition(" ")[0], block.content))
    return ""


def _has_passed(run: Source) -> bool:
    """The text of a run ends with the fence of its output, unless an exit code or a limit follows it."""
    return run.text.rstrip().endswith("```")


def _squeezed(text: str) -> str:
    """A program may lay the draft's words out differently, and has no need of Markdown's backticks."""
    return re.sub(r"[\s`]", "", text)
