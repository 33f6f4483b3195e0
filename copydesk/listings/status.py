"""Gives every example in a post its status."""

from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.example import EXPERIMENT, Example, Status
from copydesk.domain.post import Post
from copydesk.listings.diagrams import read_diagram
from copydesk.listings.finding import Placed, find_listings
from copydesk.listings.languages import NAMES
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
    all_placed = find_listings(post, added=runner.sandbox.runtimes if runner else ())
    listings = [placed.listing for placed in all_placed if len(placed.listing.code) <= MOST_CHARACTERS]
    examiner = Examiner(sources, Subject(sources, post.title, listings), runner)
    for placed in all_placed:
        await examiner.examine(placed)


class Examiner:
    def __init__(self, sources: list[Source], subject: Subject, runner: Runner | None) -> None:
        self.sources = sources
        self.subject = subject
        self.trials = Trials(runner) if runner else None

    async def examine(self, placed: Placed) -> None:
        listing, span = placed.listing, placed.span
        example = Example(language=listing.language, code=listing.code.rstrip("\n"), shown=listing.shown)
        receipts: list[Receipt] = []
        if placed.is_vouched:
            example.reason = "The author vouches for it."
        elif len(listing.code + listing.shown) > MOST_CHARACTERS:
            example.reason = f"It is longer than {MOST_CHARACTERS:,} characters."
        else:
            receipts = find_quote(listing.code, self.sources)
            example.status, example.reason = await self._status(placed, example, receipts)
        if self.trials:
            self.trials.remember(listing)
        if span.example and span.example.status == "failed":
            return  # a span of an old run can hold several fences
        span.example, span.receipts, span.reason = example, receipts, example.reason
        span.verdict = "vouched" if placed.is_vouched else None

    async def _status(self, placed: Placed, example: Example, receipts: list[Receipt]) -> tuple[Status, str]:
        listing = placed.listing
        is_output_quoted = not listing.shown or bool(self._quoted_output(placed, receipts))
        if receipts and is_output_quoted:
            return await self._status_of_quote(listing, example, receipts)
        fault = self._fault_in(listing)
        if fault and not receipts:
            return "failed", fault

        status, reason = await self._try(listing, example)
        # A runtime that lacks what the sources document is only older than they are.
        if status != "unchecked" and not self.subject.has_what_was_missing(reason):
            return status, reason
        unknown = self.subject.unknown_in(listing)
        if unknown:
            names = ", ".join(f"`{name}`" for name in unknown)
            return "failed", f"No source has {names}."
        if self.sources and not is_output_quoted:
            return "failed", f"{UNREAL_OUTPUT} {reason}"
        return "unchecked", reason

    async def _status_of_quote(self, listing: Listing, example: Example, receipts: list[Receipt]) -> tuple[Status, str]:
        """A quote never fails: it may need the version or the set-up that its source had."""
        if not self.trials or self._is_from_experiment(receipts):
            return "quoted", ""
        status, reason = await self._try(listing, example)
        return ("ran" if status == "ran" else "quoted"), reason

    def _fault_in(self, listing: Listing) -> str:
        """What reading alone shows to be wrong."""
        if listing.language == "output":
            return UNREAL_OUTPUT if self.sources else ""
        reading = read_diagram(listing.code) if listing.language == "mermaid" else read_syntax(listing)
        return f"It does not parse: {reading.fault}." if reading.fault else ""

    async def _try(self, listing: Listing, example: Example) -> tuple[Status, str]:
        """Runs it if that is allowed and possible, and notes on `example` what it printed."""
        is_built_in = listing.language in NAMES
        if read_syntax(listing).is_fragment:
            return "unchecked", "It is a fragment."
        if not self.trials:
            return "unchecked", "It is run only with --run-code." if is_built_in else ""
        runtime = await self.trials.runner.sandbox.version(listing.language)
        if not runtime:
            return "unchecked", f"The sandbox has no runtime for {listing.language}." if is_built_in else ""
        if self.trials.count >= MOST_RUNS:
            return "unchecked", f"Only the first {MOST_RUNS} examples of a post are run."
        outcome = await self.trials.attempt(listing)
        example.output, example.runtime = outcome.execution.output, runtime
        return outcome.status, outcome.reason

    def _quoted_output(self, placed: Placed, code_receipts: list[Receipt]) -> list[Receipt]:
        """A short output, such as `3`, counts only in the source that has the code too."""
        shown = placed.listing.shown
        if code_receipts and not placed.output_span:
            return code_receipts
        quoted = {receipt.source for receipt in code_receipts}
        sources = [source for source in self.sources if source.id in quoted or len(shown) >= TELLING]
        receipts = find_quote(shown, sources)
        if placed.output_span:
            placed.output_span.receipts = receipts
        return receipts

    def _is_from_experiment(self, receipts: list[Receipt]) -> bool:
        """Then it has been run already."""
        experiments = {source.id for source in self.sources if source.location == EXPERIMENT}
        return any(receipt.source in experiments for receipt in receipts)
