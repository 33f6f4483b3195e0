"""The FactChecker's stage, which every command that needs a verdict shares."""

from copydesk.agents.fact_checker import Case, FactChecker
from copydesk.agents.together import together
from copydesk.domain.evidence import Receipt
from copydesk.domain.post import Post, Section, Span
from copydesk.pipelines.changes import forget_measures
from copydesk.pipelines.planning import in_source_languages
from copydesk.pipelines.run import Run
from copydesk.pipelines.stage import Stage


async def check_sentences(run: Run, post: Post, same_evidence: bool = False, earlier: Post | None = None) -> None:
    """Gives a verdict to each sentence that has none.

    With `same_evidence`, a sentence is held against the receipts that it has. Verdicts in `earlier` are reused.
    """
    library, checker = run.library, await run.hire(FactChecker)
    known = {span.fingerprint: span for span in (earlier.sentences if earlier else [])}

    async def check(section: Section) -> None:
        spans = [span for span in section.sentences if span.verdict is None]
        claims = [span.plain for span in spans]
        queries = claims if same_evidence else await in_source_languages(run, claims)
        cases = []
        for span, query in zip(spans, queries, strict=True):
            evidence = (
                span.receipts if same_evidence else checker.gather(library, query, _hints(run, section, span, query))
            )
            case, quotes = Case(span, evidence, section.header_of(span)), {receipt.quote for receipt in evidence}
            if not library.sources:
                span.verdict = "unchecked"
            elif (before := known.get(checker.basis(case))) and all(
                r.quote in quotes for r in before.receipts + before.nearest
            ):
                _adopt(span, before, evidence)
            else:
                cases.append(case)
        for case, ruled in zip(cases, await checker.check(cases, library), strict=True):
            _adopt(case.span, ruled, case.evidence)

    await together(map(check, post.sections))


def _hints(run: Run, section: Section, span: Span, query: str) -> list[Receipt]:
    """Where its evidence probably is: in what it cited or linked, or else in its section's facts."""
    facts = [fact for fact in run.state.facts if fact.id in span.keys]
    plans = [plan for plan in (run.state.outline.sections if run.state.outline else []) if plan.digest == section.plan]
    facts = facts or [fact for plan in plans for fact in run.state.facts if fact.id in plan.facts]
    linked = [key for key in span.keys if key in run.library.sources]
    passages = run.library.search(query, 4, among=linked) if linked else []
    return [*(receipt for fact in facts for receipt in fact.receipts), *span.nearest, *span.receipts, *passages]


def _adopt(span: Span, ruled: Span, evidence: list[Receipt]) -> None:
    current = {receipt.quote: receipt for receipt in evidence}  # a source that was edited has new offsets
    span.verdict, span.reason, span.fingerprint = ruled.verdict, ruled.reason, ruled.fingerprint
    span.receipts, span.nearest = ([current.get(r.quote, r) for r in own] for own in (ruled.receipts, ruled.nearest))


def tally_of(post: Post) -> list[str]:
    return [f"{count} {verdict.replace('_', ' ')}" for verdict, count in post.tally.most_common()]


class Check(Stage):
    name = "fact_checker"

    async def work(self) -> list[str]:
        assert self.state.draft
        await check_sentences(self.run, self.state.draft)
        if not self.state.draft.failing and self.state.is_on_length:
            forget_measures(self.state)
        return tally_of(self.state.draft)
