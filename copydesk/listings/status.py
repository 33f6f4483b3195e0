"""Gives every example in a post its status."""

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.example import EXPERIMENT, Example, Status
from copydesk.domain.post import Post
from copydesk.listings.diagrams import read_diagram
from copydesk.listings.finding import Exhibit, find_exhibits
from copydesk.listings.languages import RUNNABLE
from copydesk.listings.listing import Listing
from copydesk.listings.names import Subject
from copydesk.listings.quotes import TELLING, find_quote
from copydesk.listings.runner import Runner
from copydesk.listings.syntax import read_syntax
from copydesk.listings.trials import Trials

MOST_CHARACTERS = 20_000
MOST_RUNS = 40  # examples of one post
UNREAL_OUTPUT = "The output shown is in no source, and no run has printed it."


async def examine(post: Post, sources: list[Source], runner: Runner | None = None) -> None:
    """Sets `example` on the span of each. Without a runner, nothing is run."""
    for section in post.all_sections:
        for span in section.spans:
            span.example = None
    exhibits = find_exhibits(post, added=runner.sandbox.runtimes if runner else ())
    listings = [exhibit.listing for exhibit in exhibits if len(exhibit.listing.code) <= MOST_CHARACTERS]
    examiner = Examiner(sources, Subject(sources, post.title, listings), runner)
    for exhibit in exhibits:
        await examiner.examine(exhibit)


class Examiner:
    def __init__(self, sources: list[Source], subject: Subject, runner: Runner | None) -> None:
        self.sources = sources
        self.subject = subject
        self.trials = Trials(runner) if runner else None
        self.runs = 0

    async def examine(self, exhibit: Exhibit) -> None:
        listing, span = exhibit.listing, exhibit.span
        example = Example(language=listing.language, code=listing.code.rstrip("\n"), shown=listing.shown)
        receipts: list[Receipt] = []
        if exhibit.is_vouched:
            example.reason = "The author vouches for it."
        elif len(listing.code + listing.shown) > MOST_CHARACTERS:
            example.reason = f"It is longer than {MOST_CHARACTERS:,} characters."
        else:
            receipts = find_quote(listing.code, self.sources)
            example.status, example.reason = await self._status(exhibit, example, receipts)
        if self.trials:
            self.trials.remember(listing)
        if span.example and span.example.status == "failed":
            return  # a span of an old run can hold several fences
        span.example, span.receipts, span.reason = example, receipts, example.reason
        span.verdict = "vouched" if exhibit.is_vouched else None

    async def _status(self, exhibit: Exhibit, example: Example, receipts: list[Receipt]) -> tuple[Status, str]:
        listing = exhibit.listing
        if example.is_diagram and not receipts:
            fault = read_diagram(listing.code).fault
            return ("failed", f"The diagram does not parse: {fault}") if fault else ("unchecked", "")
        if listing.language == "output" and not receipts and self.sources:
            return "failed", UNREAL_OUTPUT
        syntax = read_syntax(listing)
        if syntax.fault and not receipts:
            return "failed", f"It does not parse: {syntax.fault}."

        output_receipts = self._quoted_output(exhibit, receipts)
        is_output_quoted = bool(output_receipts) or not listing.shown
        is_whole_quote = bool(receipts) and is_output_quoted
        has_run = is_whole_quote and self._is_from_experiment(receipts)
        why_not_run = "It is a fragment." if syntax.is_fragment or syntax.fault else await self._why_not_run(listing)
        if self.trials and not why_not_run and not has_run:
            self.runs += 1
            outcome = await self.trials.attempt(listing)
            example.output = outcome.execution.output
            example.runtime = await self.trials.runner.sandbox.version(listing.language)
            # What a source shows, and yet fails here, may need the version or the set-up that the source had.
            is_sourced = is_whole_quote or self.subject.has_what_was_missing(outcome.reason)
            if outcome.status == "ran" or (outcome.status == "failed" and not is_sourced):
                return outcome.status, outcome.reason
            why_not_run = outcome.reason

        if is_whole_quote:
            return "quoted", why_not_run if example.runtime else ""
        unknown = [] if receipts else self.subject.unknown_in(listing)
        if unknown:
            return "failed", f"No source has {', '.join(f'`{name}`' for name in unknown)}."
        if self.sources and not is_output_quoted:
            return "failed", f"{UNREAL_OUTPUT} {why_not_run}"
        return "unchecked", why_not_run

    def _quoted_output(self, exhibit: Exhibit, code_receipts: list[Receipt]) -> list[Receipt]:
        """A short output, such as `3`, counts only in the source that has the code too."""
        shown = exhibit.listing.shown
        if not shown:
            return []
        if code_receipts and not exhibit.output_span:
            return code_receipts
        quoted = {receipt.source for receipt in code_receipts}
        sources = [source for source in self.sources if source.id in quoted or len(shown) >= TELLING]
        receipts = find_quote(shown, sources)
        if exhibit.output_span:
            exhibit.output_span.receipts = receipts
        return receipts

    def _is_from_experiment(self, receipts: list[Receipt]) -> bool:
        """Then it has been run already."""
        experiments = {source.id for source in self.sources if source.location == EXPERIMENT}
        return any(receipt.source in experiments for receipt in receipts)

    async def _why_not_run(self, listing: Listing) -> str:
        if not self.trials:
            is_program = any(listing.language == language.name for language in RUNNABLE)
            return "It is run only with --run-code." if is_program else ""
        if not await self.trials.runner.sandbox.version(listing.language):
            return f"The sandbox has no runtime for {listing.language or 'a fence with no language'}."
        if self.runs >= MOST_RUNS:
            return f"Only the first {MOST_RUNS} examples of a post are run."
        return ""
