"""Finds a post's verdicts, the statuses of its examples, and its errata, for every command that needs them."""

from dataclasses import replace
from functools import partial

from copydesk.agents.fact_checker import FactChecker
from copydesk.agents.reviewer import Reviewer
from copydesk.agents.translator import Translator
from copydesk.checking.checker import SectionChecker
from copydesk.checking.verdict_cache import VerdictCache
from copydesk.code.diagrams import read_diagram
from copydesk.code.examples import find_examples
from copydesk.code.runner import Runner
from copydesk.code.sandbox import Sandbox, open_sandbox
from copydesk.code.status import set_statuses
from copydesk.configs.settings import Settings
from copydesk.domain.concurrency import together
from copydesk.domain.errata import Erratum
from copydesk.domain.evidence import Fact
from copydesk.domain.post import Post, Section, Span
from copydesk.domain.text import language_of
from copydesk.pipelines.run import Run
from copydesk.sources.dossier import Dossier
from copydesk.sources.library import Library
from copydesk.state.state import State

MOST_CLAIMS = 40  # of one diagram
ABOUT_ARROWS = (
    "(Each line below is an arrow or a note of a diagram that stands here in the post, put into words by a program. "
    "Judge what it tells a reader, not its wording. Steps that only play out the post's own example claim nothing.)"
)


async def in_source_languages(run: Run, texts: list[str]) -> list[str]:
    """Each text with its translation after it, if some source is in the other language."""
    queries = {text: text for text in texts}
    for lang in sorted(run.library.languages):
        foreign = [text for text in queries if language_of(text) != lang]
        translator = await run.hire(Translator)
        translations = await translator.translate(foreign, lang, exact=False)
        for text, translation in zip(foreign, translations, strict=True):
            queries[text] = f"{text} {translation}"
    return [queries[text] for text in texts]


async def check_sentences(run: Run, post: Post, same_evidence: bool = False, earlier: Post | None = None) -> None:
    """Gives a verdict to each sentence that has none.

    With `same_evidence`, a sentence is held against the receipts that it has. Verdicts in `earlier` are reused.
    """
    library = run.library
    checker = SectionChecker(
        judge=await run.hire(FactChecker),
        library=library,
        cache=VerdictCache(earlier.sentences if earlier else [], library),
        translate=partial(in_source_languages, run),
        facts=run.state.facts,
    )
    if same_evidence:
        await together(checker.check_against_receipts(section) for section in post.all_sections)
    else:
        await together(checker.check(section, _planned_facts(run.state, section)) for section in post.all_sections)
    if not run.state.documents:  # that no run shows a thing says nothing, unless the sentence cites one
        for span in post.sentences:
            if span.verdict == "unsupported" and not span.cited:
                span.verdict, span.nearest, span.reason = "unchecked", [], ""


def _planned_facts(state: State, section: Section) -> list[Fact]:
    facts = []
    for plan in state.outline.sections if state.outline else []:
        if plan.digest == section.plan:
            facts += [fact for fact in state.facts if fact.id in plan.facts]
    return facts


def has_reviewer(settings: Settings) -> bool:
    """A small model cannot tell an error from what it does not know, so it gives no such reading."""
    return not settings.endpoint(Reviewer.role).small


async def find_errata(run: Run, markdown: str, post: Post, with_sources: bool = True) -> list[Erratum]:
    """The Reviewer's reading of `markdown`, which is the text of `post`."""
    if not has_reviewer(run.settings):
        return []
    reviewer = await _hire_reviewer(run)
    dossier = Dossier(run.library if with_sources else Library([]))
    if dossier.tokens > reviewer.reading_limit:
        dossier = dossier.favouring(hit for span in post.spans for hit in run.library.search(span.plain, 1))
    return await reviewer.review(markdown, dossier)


async def not_refuted(run: Run, errata: list[Erratum], post: Post) -> list[Erratum]:
    """The Critic's errata, after the Reviewer has tried to refute them. Without that reading they are doubts."""
    if not (errata and has_reviewer(run.settings)):
        return [erratum.as_doubt() for erratum in errata]
    reviewer = await _hire_reviewer(run)
    dossier = Dossier(run.library).favouring(receipt for span in post.spans for receipt in span.receipts)
    return await reviewer.not_refuted(errata, post.join(), dossier)


async def _hire_reviewer(run: Run) -> Reviewer:
    """Its runs stay in its errata. As sources they would back the very words that they show to be wrong."""
    reviewer = await run.hire(Reviewer)
    assert reviewer.tool_context
    reviewer.tool_context = replace(reviewer.tool_context, add_source=lambda source: None)
    return reviewer


async def sandbox_for(settings: Settings) -> Sandbox | None:
    """With --run-code and no sandbox, refuses while nothing has been spent."""
    return await open_sandbox(settings.runtimes) if settings.run_code else None


async def runner_for(run: Run) -> Runner | None:
    workbench = await run.workbench()
    return Runner(workbench, run.gateway.journal) if workbench else None


async def check_examples(run: Run, post: Post, by_author: bool = False) -> None:
    """Works every status out afresh. Whatever was run or judged before comes from the journal."""
    runner = await runner_for(run) if find_examples(post) else None
    await set_statuses(post, run.state.sources or [], runner, by_author)
    await together(_judge_diagrams(run, section) for section in post.all_sections)


async def _judge_diagrams(run: Run, section: Section) -> None:
    introduction = None
    for span in section.spans:
        if not span.literal:
            introduction = span
        elif span.example and span.example.is_diagram and span.example.status == "unchecked" and not span.verdict:
            await _judge_diagram(run, span, section.heading, introduction)


async def _judge_diagram(run: Run, diagram: Span, heading: str, introduction: Span | None) -> None:
    assert diagram.example
    hints = diagram.cited + (introduction.cited if introduction else [])
    sentences = read_diagram(diagram.example.code).claims
    claims = [Span(lead="\n", text=sentence, cited=hints) for sentence in sentences[:MOST_CLAIMS]]
    context = [Span(text=ABOUT_ARROWS, literal=True)]
    if introduction:
        context.insert(0, Span(text=introduction.plain + "\n", literal=True))
    await check_sentences(run, Post(title="", sections=[Section(heading=heading, spans=context + claims)]))

    failing = [claim for claim in claims if claim.fails]
    receipts = list(dict.fromkeys(receipt for claim in claims for receipt in claim.receipts))
    diagram.nearest = list(dict.fromkeys(receipt for claim in failing for receipt in claim.nearest))
    if failing:
        faults = [f"{claim.text} This is {claim.verdict}. {claim.reason}".strip() for claim in failing]
        diagram.example.status = "failed"
        diagram.reason = diagram.example.reason = f"The diagram says: {' '.join(faults)}"
    elif len(sentences) > MOST_CLAIMS:
        diagram.example.reason = f"Only its first {MOST_CLAIMS} arrows were judged."
    elif receipts:
        diagram.example.status = "quoted"
        diagram.receipts = receipts
