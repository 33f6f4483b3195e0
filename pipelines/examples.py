"""Gives a post's examples and diagrams their status, for every command that checks a post."""

from copydesk.agents.together import together
from copydesk.configs.settings import Settings
from copydesk.domain.post import Post, Section, Span
from copydesk.listings.diagrams import read_diagram
from copydesk.listings.runner import Runner
from copydesk.listings.sandbox import Sandbox, open_sandbox
from copydesk.listings.status import examine
from copydesk.pipelines.checking import check_sentences
from copydesk.pipelines.context import Run

MOST_CLAIMS = 40  # of one diagram
ABOUT_ARROWS = (
    "(Each line below is an arrow or a note of a diagram that stands here in the post, put into words by a program. "
    "Judge what it tells a reader, not its wording. Steps that only play out the post's own example claim nothing.)"
)


async def sandbox_for(settings: Settings) -> Sandbox | None:
    """With --run-code and no sandbox, refuses while nothing has been spent."""
    return await open_sandbox(settings.runtimes) if settings.run_code else None


def runner_for(run: Run) -> Runner | None:
    return Runner(run.sandbox, run.door.journal) if run.sandbox else None


async def check_examples(run: Run, post: Post) -> None:
    """Works every status out afresh. Whatever was run or judged before comes from the journal."""
    await examine(post, run.state.sources or [], runner_for(run))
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
