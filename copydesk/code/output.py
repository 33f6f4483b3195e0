"""Compares the output that a post shows with what a program prints. Only what varies between real runs may differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from doctest import ELLIPSIS, OutputChecker
from itertools import zip_longest

from copydesk.code.sandbox import Execution

GAP = "..."
ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?:(?:[ \t].*|\.\.\.)\n)*", re.M)

SECONDS_IN = {"ns": 1e-9, "nsec": 1e-9, "µs": 1e-6, "μs": 1e-6, "us": 1e-6, "usec": 1e-6, "微秒": 1e-6}
SECONDS_IN |= {"ms": 1e-3, "msec": 1e-3, "毫秒": 1e-3, "s": 1, "sec": 1, "seconds": 1, "秒": 1}
RATIO_SIGNS = ("x", "×", "倍")
NUMBER = re.compile(
    r"(?:(?P<minutes>\d+)m)?(?P<digits>(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.(?P<decimals>\d+))?(?:e[-+]?\d{1,2})?)"
    rf"(?: ?(?P<unit>{'|'.join([*SECONDS_IN, *RATIO_SIGNS])}))?(?![A-Za-z\d_])"
)
TOKEN = re.compile(rf"{NUMBER.pattern}|[A-Za-z\d_]+|\S")
# How many times larger or smaller a measurement may be on another machine.
TIMING_TOLERANCE = 10
RATIO_TOLERANCE = 5


def is_same_output(shown: str, execution: Execution) -> bool:
    """Spacing, memory addresses and a traceback's frames may differ, and `...` stands for anything."""
    wanted = lines_of(shown)
    stdout, stderr = lines_of(execution.stdout), lines_of(execution.stderr)
    candidates = [stdout, stdout + stderr, stderr + stdout]
    if any(_matches("\n".join(wanted), "\n".join(real)) for real in candidates):
        return True
    return _is_interleaved(wanted, stdout, stderr)


def first_difference(shown: str, execution: Execution) -> str:
    for wanted, real in zip_longest(lines_of(shown), lines_of(execution.output), fillvalue=""):
        if wanted != real:
            return f"it prints {quoted(real)} where the post shows {quoted(wanted)}"
    return "it prints something other than the post shows"


def lines_of(output: str) -> list[str]:
    """The lines that are compared: without blank ones, extra spaces, addresses or the frames of a traceback."""
    lines = ADDRESS.sub("0x0", TRACEBACK.sub("", output)).replace("…", GAP).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


def quoted(line: str) -> str:
    return f"`{line[:120]}`" if line else "nothing"


@dataclass
class Runs:
    """Several runs of one program, which show what varies in its output."""

    normal: list[Execution]
    slowed: list[Execution]  # these were paused now and then, so that even a steady timing comes out different
    reads_clock: bool

    def could_print(self, shown: str) -> bool:
        if any(is_same_output(shown, run) for run in self.normal):
            return True
        wanted = lines_of(shown)
        runs = self.normal + self.slowed
        only_stdout = [lines_of(run.stdout) for run in runs]
        both_streams = [lines_of(run.output) for run in runs]
        return self._fits(wanted, only_stdout) or self._fits(wanted, both_streams)

    def first_unprinted(self, lines: list[str], in_order: bool) -> str:
        """The first of some single lines, each taken from a comment, that no run could have printed."""
        outputs = [lines_of(run.output) for run in self.normal + self.slowed]
        printed = list(zip_longest(*outputs, fillvalue=""))
        start = 0
        for line in lines:
            wanted = " ".join(lines_of(line))
            places = (at for at in range(start, len(printed)) if self._is_described(wanted, printed[at]))
            place = next(places, None)
            if place is None:
                return line
            if in_order:
                start = place + 1
        return ""

    def _is_described(self, comment: str, versions: Sequence[str]) -> bool:
        """A comment may quote a value in its own way, and may go on with a remark."""
        wanted = _bare(comment)
        for real in map(_bare, versions):
            if real and re.match(rf"{re.escape(real)}(?:$|[,;(，（—]|--)", wanted):
                return True
        return self._line_fits(comment, versions)

    def _fits(self, wanted: list[str], outputs: list[list[str]]) -> bool:
        if len(set(map(len, outputs))) > 1:
            return _fits_any_length(wanted, outputs)
        if GAP not in wanted and _is_only_reordered(outputs) and sorted(wanted) == sorted(outputs[0]):
            return True
        printed = list(zip(*outputs, strict=True))  # for each line, its version in each run
        ends = {0}  # how many printed lines the wanted lines so far can account for
        for line in wanted:
            if line == GAP and ends:
                ends = set(range(min(ends), len(printed) + 1))
            else:
                ends = {at + 1 for at in ends if at < len(printed) and self._line_fits(line, printed[at])}
        return len(printed) in ends

    def _line_fits(self, line: str, versions: Sequence[str]) -> bool:
        if any(_matches(line, version) for version in versions[: len(self.normal)]):
            return True
        wanted = _tokens(line)
        tokens = [_tokens(version) for version in versions]
        if len(set(map(len, tokens))) > 1:
            return _has_steady_ends(wanted, tokens)
        if _is_only_reordered(tokens):
            return sorted(wanted) == sorted(tokens[0])
        if len(wanted) != len(tokens[0]):
            return False
        return all(self._token_fits(token, seen) for token, *seen in zip(wanted, *tokens, strict=True))

    def _token_fits(self, token: str, seen: list[str]) -> bool:
        normal = seen[: len(self.normal)]
        if token in normal:
            return True
        varies = len(set(seen)) > 1
        measured = [number for number in map(Number.of, normal) if number]
        if len(measured) < len(normal) or not self.reads_clock:
            return varies
        shown = Number.of(token)
        # A time that is too short to show, such as 0.000s, stays the same even in a slowed run.
        is_too_short = measured[0].value == 0 and measured[0].unit in SECONDS_IN
        return bool(shown and (varies or is_too_short) and shown.is_of_the_order_of(measured))


@dataclass(frozen=True)
class Number:
    value: float  # in seconds, if it is a time
    step: float  # the value of its last digit
    unit: str

    @classmethod
    def of(cls, token: str) -> "Number | None":
        found = NUMBER.fullmatch(token)
        if not found:
            return None
        scale = SECONDS_IN.get(found["unit"], 1)
        value = 60 * float(found["minutes"] or 0) + abs(float(found["digits"].replace(",", ""))) * scale
        return cls(value, scale * 10 ** -len(found["decimals"] or ""), found["unit"] or "")

    def is_of_the_order_of(self, measured: list["Number"]) -> bool:
        tolerance = RATIO_TOLERANCE if self.unit in RATIO_SIGNS else TIMING_TOLERANCE
        least = min(number.value for number in measured)
        most = max(number.value or number.step / 2 for number in measured)
        return least / tolerance <= (self.value or self.step) and self.value <= most * tolerance


def _matches(wanted: str, real: str) -> bool:
    return OutputChecker().check_output(wanted, real, ELLIPSIS)


def _is_interleaved(wanted: list[str], stdout: list[str], stderr: list[str]) -> bool:
    """A terminal shows the lines of both streams as they come."""
    errors = list(stderr)
    others = []
    for line in wanted:
        if errors and line == errors[0]:
            del errors[0]
        else:
            others.append(line)
    return not errors and others == stdout


def _tokens(line: str) -> list[str]:
    return [token[0] for token in TOKEN.finditer(line)]


def _bare(value: str) -> str:
    return re.sub(r"""[\s'"`]""", "", value)


def _is_only_reordered(versions: list[list[str]]) -> bool:
    """Whether the runs differ, but only in order, as a set's members and the lines of several threads do."""
    first, *others = versions
    return any(other != first for other in others) and all(sorted(other) == sorted(first) for other in others)


def _has_steady_ends(wanted: list[str], versions: list[list[str]]) -> bool:
    """Whether a line begins and ends with whatever all its versions begin and end with."""
    for step in (1, -1):
        for token, *seen in zip_longest(wanted[::step], *(version[::step] for version in versions)):
            if len(set(seen)) > 1:
                break
            if token != seen[0]:
                return False
    return True


def _fits_any_length(wanted: list[str], outputs: list[list[str]]) -> bool:
    """For output whose length varies: the steady lines are all shown, and the others look like real ones."""
    steady = set(outputs[0]).intersection(*outputs)
    shapes = {NUMBER.sub("0", line) for output in outputs for line in output}
    has_steady_lines = GAP in wanted or steady <= set(wanted)
    return has_steady_lines and all(line == GAP or NUMBER.sub("0", line) in shapes for line in wanted)
