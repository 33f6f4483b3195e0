"""Tries a post's examples one after another, so that a later one can build on an earlier one."""

from copydesk.listings.listing import Listing
from copydesk.listings.outcomes import Outcome, outcome_of
from copydesk.listings.quotes import GAP
from copydesk.listings.runner import Runner
from copydesk.listings.sandbox import Execution

GO_DECLARATIONS = ("func ", "type ", "const ", "var ")


class Trials:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.files: dict[str, str] = {}  # the examples so far that have a file name
        self.earlier: list[Listing] = []  # those that a later one can follow
        self.count = 0

    async def attempt(self, listing: Listing) -> Outcome:
        """Alone, as a reader would first try it. If that goes wrong, after the examples above it."""
        self.count += 1
        outcome = self._outcome(listing, await self.runner.run_alone(listing, self.files), [])
        earlier = [other for other in self.earlier if other.language == listing.language]
        if outcome.status != "ran" and earlier and not outcome.execution.cap:
            execution = await self.runner.run_after(earlier, listing, self.files)
            if execution:
                outcome = _likelier(outcome, self._outcome(listing, execution, earlier))
        if outcome.execution.succeeded and listing.language != "go":
            self.earlier.append(listing)
        return outcome

    def remember(self, listing: Listing) -> None:
        """Keeps what later examples may need of this one, whether or not it was run."""
        if listing.file and not GAP.search(listing.code):  # an excerpt is not the file
            self.files[listing.file] = listing.program
        lines = [line for line in listing.program.split("\n") if line.strip() and not line.startswith("//")]
        is_declaration = bool(lines) and lines[0].startswith(GO_DECLARATIONS)
        if listing.language == "go" and is_declaration and "func main(" not in listing.program:
            self.earlier.append(listing)

    def _outcome(self, listing: Listing, execution: Execution, earlier: list[Listing]) -> Outcome:
        used_files = [text for name, text in self.files.items() if name.split(".")[0] in listing.program]
        involved = "\n".join([listing.program, *used_files, *(other.program for other in earlier)])
        return outcome_of(listing, execution, involved, self.runner.sandbox.limits)


def _likelier(alone: Outcome, after_others: Outcome) -> Outcome:
    """The second run counts if it does better than the first, or if that only lacked something."""
    is_as_shown = after_others.status == "ran" and not after_others.reason
    needs_them = not alone.execution.succeeded or after_others.execution.stdout != alone.execution.stdout
    if is_as_shown or (after_others.status == "ran" and needs_them) or alone.status == "unchecked":
        return after_others
    return alone
