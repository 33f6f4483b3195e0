"""The result of `check`: a report on each draft, the problems in it, and its form in JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from copydesk.domain.errata import Erratum
from copydesk.domain.evidence import Receipt, Skipped, Source
from copydesk.domain.post import Post
from copydesk.domain.text import one_line
from copydesk.state.evidence_file import evidence_of
from copydesk.state.state import State

NO_SOURCES = "No source could be read, so nothing was checked. Give some with -s."
MOST_QUOTES = 2  # beside a failing sentence


class DeadLink(NamedTuple):
    line: int
    url: str
    reason: str


class CheckedDraft(BaseModel):
    """All that a check found in a draft. It is stored, and stands for as long as its fingerprint does."""

    post: Post  # whose sentences have their verdicts, and whose examples have their statuses
    sentence_lines: list[int]
    example_lines: list[int]
    dead_links: list[DeadLink]
    errata: list[Erratum]
    is_reviewed: bool  # a small model gives no reading of the whole draft
    fingerprint: str = ""  # a digest of the draft, its sources and the models


class Problem(NamedTuple):
    """Something that fails the check, or a doubt, which does not."""

    file: Path
    line: int
    kind: Literal["sentence", "example", "link", "post", "erratum"]
    label: str  # such as "contradicted"
    text: str  # the sentence, code or address, by which a baseline knows the problem
    reason: str
    quotes: Sequence[tuple[Receipt, Source]] = ()
    erratum: Erratum | None = None


@dataclass
class Report:
    file: Path  # as the author named it
    folder: Path  # where the draft's verdicts are kept
    draft: CheckedDraft
    state: State  # the checked post with its sources, as an export takes it
    text_files: dict[str, str]  # by a source's id, where its text is stored in the folder above `folder`

    @property
    def errata(self) -> list[Erratum]:
        return self.draft.errata

    @property
    def lacks_sources(self) -> bool:
        """Whether it has claims that there was nothing to hold against."""
        return bool(self.draft.post.tally["unchecked"]) and not self.state.sources

    def doubts(self) -> list[Problem]:
        return [self._problem_of(erratum) for erratum in self.errata if not erratum.is_proved]

    def problems(self) -> list[Problem]:
        """In the order of their lines."""
        problems = [*self._failing_sentences(), *self._failing_examples()]
        for link in self.draft.dead_links:
            problems.append(Problem(self.file, link.line, "link", "dead link", link.url, link.reason))
        problems += [self._problem_of(erratum) for erratum in self.errata if erratum.is_proved]
        if self.lacks_sources and not self.draft.is_reviewed:
            problems.append(Problem(self.file, 1, "post", "no sources", "", NO_SOURCES))
        return sorted(problems, key=lambda problem: problem.line)

    def as_json(self) -> dict[str, Any]:
        """The content of evidence.json, with each entry's line and the dead links."""
        read = evidence_of(self.state.model_copy(update={"draft": None}))
        for source in read["sources"]:
            source["text_file"] = f"../{self.text_files[source['id']]}"
        return read | self.entries_as_json() | {"run_dir": str(self.folder)}

    def entries_as_json(self) -> dict[str, list[dict[str, Any]]]:
        found = evidence_of(self.state.model_copy(update={"sources": [], "errata": []}))
        return {
            "sentences": _with_lines(found["sentences"], self.draft.sentence_lines),
            "blocks": _with_lines(found["blocks"], self.draft.example_lines),
            "dead_links": [link._asdict() for link in self.draft.dead_links],
            "errata": [erratum.as_json() for erratum in self.errata],
        }

    def _problem_of(self, erratum: Erratum) -> Problem:
        quote = erratum.shown_quote
        return Problem(self.file, erratum.line, "erratum", erratum.label, quote, erratum.problem, erratum=erratum)

    def _failing_sentences(self) -> Iterator[Problem]:
        sources = {source.id: source for source in self.state.sources or []}
        for span, line in zip(self.draft.post.sentences, self.draft.sentence_lines, strict=True):
            if span.fails and span.verdict:
                quotes = [(receipt, sources[receipt.source]) for receipt in span.nearest[:MOST_QUOTES]]
                yield Problem(
                    self.file, line, "sentence", span.verdict, one_line(span.text), one_line(span.reason), quotes
                )

    def _failing_examples(self) -> Iterator[Problem]:
        for span, line in zip(self.draft.post.examples, self.draft.example_lines, strict=True):
            if span.example and span.example.status == "failed":
                code, reason = one_line(span.example.code), one_line(span.example.reason)
                yield Problem(self.file, line, "example", "example failed", code, reason)


def merged_as_json(reports: list[Report], unread: list[Skipped]) -> dict[str, Any]:
    """One object for several drafts, in which each entry names its file. `unread` are drafts that have no report."""
    sources: dict[str, Source] = {}
    text_files: dict[str, str] = {}
    skipped: dict[tuple[str, str], Skipped] = {}
    for report in reports:
        sources |= {source.id: source for source in report.state.sources or []}
        text_files |= report.text_files
        skipped |= {(item.location, item.reason): item for item in report.state.skipped}

    whole = evidence_of(State(topic="", sources=list(sources.values()), skipped=[*skipped.values(), *unread]))
    whole["dead_links"] = []
    for source in whole["sources"]:
        source["text_file"] = text_files[source["id"]]
    for report in reports:
        whole["run_dir"] = str(report.folder.parent)
        for name, entries in report.entries_as_json().items():
            whole[name] += [entry | {"file": str(report.file)} for entry in entries]
    return whole


def _with_lines(entries: list[dict[str, Any]], lines: list[int]) -> list[dict[str, Any]]:
    return [entry | {"line": line} for entry, line in zip(entries, lines, strict=True)]
