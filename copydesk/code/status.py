"""Gives every example in a post its status."""

import re

from copydesk.code.diagrams import can_check_diagrams, read_diagram
from copydesk.code.examples import GAP, CodeExample, PlacedExample, find_examples
from copydesk.code.languages import NAMES
from copydesk.code.names import DocumentedNames
from copydesk.code.outcomes import DEPENDS_ON_MACHINE
from copydesk.code.runner import PostRunner, Runner
from copydesk.code.syntax import is_fragment, syntax_fault
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.post import Example, Post, Status

TELLING = 20  # characters. Shorter text is in most sources by chance, unless it stands on lines of its own

MOST_CHARACTERS = 20_000
MOST_RUNS = 40  # examples of one post
OUTPUT_OF_A_RUN = "\n## Output\n"  # the heading under which a source of the kind `run` has what was printed
UNREAL_OUTPUT = "The output shown is in no source, and no run has printed it."


def find_quote(text: str, sources: list[Source], as_output: bool = False) -> list[Receipt]:
    """A receipt for each stretch between gaps, all from one source and in order. None if `text` is no quote.

    A run backs output only with what it printed, and not with what was typed into it.
    """
    stretches = [stretch for stretch in GAP.split(text) if stretch.strip()]
    is_telling = len("".join(stretches).strip()) >= TELLING
    patterns = [_pattern(stretch, is_telling) for stretch in stretches]
    for source in sources:
        start = source.text.rfind(OUTPUT_OF_A_RUN) if as_output and source.kind == "run" else 0
        receipts = _find_in(source, patterns, max(start, 0))
        if receipts:
            return receipts
    return []


def _pattern(stretch: str, is_telling: bool) -> re.Pattern[str]:
    words = r"\s+".join(re.escape(word) for word in stretch.split())
    if is_telling and stretch.rstrip()[-1].isalnum():
        return re.compile(rf"(?<!\w)({words})(?![ \t]*\w|\.\d)")  # its last line is not cut short
    if is_telling:
        return re.compile(rf"(?<!\w)({words})")
    return re.compile(rf"(?:^[ \t]*(?:\$ |>>> )?|`)({words})(?:[ \t]*$|`)", re.M)


def _find_in(source: Source, patterns: list[re.Pattern[str]], position: int) -> list[Receipt]:
    receipts = []
    for pattern in patterns:
        found = pattern.search(source.text, position)
        if not found:
            return []
        receipts.append(source.receipt(*found.span(1)))
        position = found.end()
    return receipts


async def set_statuses(
    post: Post, sources: list[Source], runner: Runner | None = None, by_author: bool = False
) -> None:
    """Sets `example` on the span of each example. Without a runner, nothing is run.

    The team may show only output that it has seen. In a post `by_author`, and where the author typed it, output that
    nobody here has seen is unchecked.
    """
    for section in post.all_sections:
        for span in section.spans:
            span.example = None
    all_placed = find_examples(post, added=runner.sandbox.runtimes if runner else ())
    examples = [placed.example for placed in all_placed if len(placed.example.code) <= MOST_CHARACTERS]
    checker = ExampleChecker(sources, DocumentedNames(sources, examples), runner)
    for placed in all_placed:
        await checker.check(placed, by_author or placed.is_authors)


class ExampleChecker:
    def __init__(self, sources: list[Source], names: DocumentedNames, runner: Runner | None) -> None:
        self.sources = sorted(sources, key=lambda source: source.kind == "run")  # a document is the better receipt
        self.runs = {source.id: source for source in sources if source.kind == "run"}
        self.names = names
        self.post_runner = PostRunner(runner) if runner else None

    async def check(self, placed: PlacedExample, by_author: bool) -> None:
        example, span = placed.example, placed.span
        result = Example(language=example.language, code=example.code.rstrip("\n"), shown=example.shown)
        receipts: list[Receipt] = []
        if placed.is_vouched:
            result.reason = "The author vouches for it."
        elif len(example.code + example.shown) > MOST_CHARACTERS:
            result.reason = f"It is longer than {MOST_CHARACTERS:,} characters."
        else:
            receipts = find_quote(example.code, self.sources, as_output=bool(example.steps and example.shown))
            result.status, result.reason = await self._status(placed, result, receipts)
            if by_author and result.reason.startswith(UNREAL_OUTPUT):
                result.status = "unchecked"
        if self.post_runner:
            self.post_runner.remember(example)
        if span.example and span.example.status == "failed":
            return  # a span of an old run can hold several fences
        span.example, span.receipts, span.reason = result, receipts, result.reason
        span.verdict = "vouched" if placed.is_vouched else None

    async def _status(self, placed: PlacedExample, result: Example, receipts: list[Receipt]) -> tuple[Status, str]:
        example = placed.example
        is_output_quoted = self._is_output_quoted(placed, receipts)
        if receipts and is_output_quoted:
            return await self._status_of_quote(example, result, receipts)
        fault = self._fault_in(example)
        if fault and not receipts:
            return "failed", fault

        status, reason = await self._try(example, result)
        # A runtime that lacks what the sources document is only older than they are.
        if status != "unchecked" and not self.names.has_what_was_missing(reason):
            return status, reason
        unknown = self.names.unknown_calls(example)
        if unknown:
            names = ", ".join(f"`{name}`" for name in unknown)
            return "failed", f"No source has {names}."
        if self.sources and not is_output_quoted and not reason.startswith(DEPENDS_ON_MACHINE):
            return "failed", f"{UNREAL_OUTPUT} {reason}"
        return "unchecked", reason

    async def _status_of_quote(
        self, example: CodeExample, result: Example, receipts: list[Receipt]
    ) -> tuple[Status, str]:
        """A quote never fails, since it may need the version or the set-up that its source had.

        But code that was only typed into a run proves nothing, unless that run printed the output shown.
        """
        if not self.post_runner:
            return "quoted", ""
        status, reason = await self._try(example, result)
        is_only_typed = not example.shown and receipts[0].source in self.runs
        return (status if status == "ran" or (status == "failed" and is_only_typed) else "quoted"), reason

    def _fault_in(self, example: CodeExample) -> str:
        """What reading alone shows to be wrong."""
        if example.language == "output":
            return UNREAL_OUTPUT if self.sources else ""
        fault = read_diagram(example.code).fault if example.language == "mermaid" else ""
        return f"It does not parse: {fault}." if fault else ""

    async def _try(self, example: CodeExample, result: Example) -> tuple[Status, str]:
        """Runs it if that is allowed and possible, and notes on `result` what it printed."""
        if example.language == "mermaid" and not can_check_diagrams():
            return "unchecked", "Diagrams are checked only with the extra `diagrams` installed."
        is_built_in = example.language in NAMES
        fault = syntax_fault(example)
        if fault:
            return "unchecked", f"It cannot be run as it stands, since it does not parse: {fault}."
        if is_fragment(example):
            return "unchecked", "It is a fragment, which cannot be run as it stands."
        if not self.post_runner:
            return "unchecked", "It is run only with --run-code." if is_built_in else ""
        runtime = await self.post_runner.runner.sandbox.version(example.language)
        if not runtime:
            return "unchecked", f"The sandbox has no runtime for {example.language}." if is_built_in else ""
        if self.post_runner.count >= MOST_RUNS:
            return "unchecked", f"Only the first {MOST_RUNS} examples of a post are run."
        outcome = await self.post_runner.run(example)
        result.output, result.runtime = outcome.execution.output, runtime
        return outcome.status, outcome.reason

    def _is_output_quoted(self, placed: PlacedExample, code_receipts: list[Receipt]) -> bool:
        """Whether a source has all the output that the example shows. True if it shows none."""
        example = placed.example
        if example.shown:
            return bool(self._quoted_output(placed, code_receipts)) or self._is_session_of_runs(example)
        commented = example.comments.output
        return bool(code_receipts) or all(find_quote(line, self.sources, as_output=True) for line in commented)

    def _is_session_of_runs(self, example: CodeExample) -> bool:
        """Whether the commands of a session were run, perhaps one by one, and those runs printed each line shown."""
        runs = [run for run in self.runs.values() if any(step in run.text for step in example.steps)]
        lines = [line for line in example.shown.split("\n") if line.strip() and not GAP.match(line)]
        return bool(runs) and all(find_quote(line, runs, as_output=True) for line in lines)

    def _quoted_output(self, placed: PlacedExample, code_receipts: list[Receipt]) -> list[Receipt]:
        """A short output, such as `3`, counts only in the source that has the code too."""
        shown = placed.example.shown
        if code_receipts and not placed.output_span:
            return code_receipts
        quoted = {receipt.source for receipt in code_receipts}
        quoted.update(key for key, run in self.runs.items() if find_quote(placed.example.program, [run]))
        sources = [source for source in self.sources if source.id in quoted or len(shown) >= TELLING]
        receipts = find_quote(shown, sources, as_output=True)
        if placed.output_span:
            placed.output_span.receipts = receipts
        return receipts
