"""The tools that make a post's assets. Code takes a chart's values and a program's text from the evidence."""

import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, Literal

from agentscope.tool import ToolChunk

from copydesk.code.languages import SHELL, nodes_in, text_of, tree_of
from copydesk.domain.assets import Asset, Chart, Columns, Point
from copydesk.domain.events import Event
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.figures import missing_figures
from copydesk.domain.text import digest, one_line, unescaped
from copydesk.markdown import Block, parse_blocks
from copydesk.sources.formats import READERS
from copydesk.sources.formats.code import read_code, read_python
from copydesk.sources.formats.csv_table import read_table
from copydesk.tools.charts import chart_asset
from copydesk.tools.running import LONGEST_FILE, RunningTools
from copydesk.tools.tables import find_table, points_in
from copydesk.tools.toolbox import Tools, result

NUMBER = re.compile(r"\d+(?:\.\d+)?")
FILE_NAME = re.compile(r"[A-Za-z\d][\w.-]*", re.A)
# These commands take a file without running it.
NOT_RUNNERS = {"cat", "chmod", "cp", "diff", "echo", "grep", "head", "ls", "mv", "printf", "sed", "tail", "tee", "wc"}


class AssetTools(Tools):
    """`running` are the same role's tools for commands, whose folder and runs these draw on."""

    def __init__(self, running: RunningTools) -> None:
        self.running = running
        self.context = running.context
        self.dossier = running.dossier

    def offered(self) -> list[Callable[..., Any]]:
        if self.context.workbench:
            return [self.chart, self.attach]
        suffixes = {PurePath(source.location).suffix.lower() for source in self.dossier.library.sources.values()}
        return [self.chart] if read_table in map(READERS.get, suffixes) else []

    def chart(
        self,
        table: str,
        kind: Literal["bar", "line"],
        x: str,
        y: list[str],
        title: str,
        alt: str,
        y_title: str = "",
        x_title: str = "",
        group_by: str = "",
    ) -> ToolChunk:
        """For the Writer: draws a chart of a table that a run printed, or of a CSV source, and gives its Markdown.

        Args:
            table: The id of the run, or of a passage of the table.
            x: The column of labels, as the header names it.
            y: The columns of numbers.
            alt: What it shows, for a reader who cannot see it.
            y_title: What the numbers are, with their unit.
            group_by: A column whose values each make a series.
        """
        columns = Columns(x=unescaped(x), y=list(map(unescaped, y)), group_by=unescaped(group_by))
        titles = {"title": title, "x_title": x_title or x, "y_title": y_title or ", ".join(y)}
        titles = {name: one_line(unescaped(text)) for name, text in titles.items()}
        try:
            points, receipt = self._points(table.strip("[] "), columns)
            self._check_figures(" ; ".join(titles.values()), receipt)
            chart = Chart.model_validate({"kind": kind, "columns": columns, "points": points, **titles})
            asset = chart_asset(chart, receipt)
        except ValueError as error:
            return result(f"No chart was drawn. {error}")
        self.context.emit(Event("note", f"{self.running.name} draws a chart: {chart.title}"))
        alt = re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(alt) or chart.title)
        line = f"![{alt}]({asset.path}) [{self.dossier.key_of(receipt)}]"
        return result(
            f"It shows {len(points)} values. Give it a paragraph of its own:\n{line}", asset=asset.model_dump()
        )

    def attach(self, file: str) -> ToolChunk:
        """For the Writer: publishes the one self-contained program that readers can rerun, and gives its address.

        Args:
            file: A file in your folder, which you have run as it stands.
        """
        try:
            asset = self._program(file)
        except ValueError as error:
            return result(f"Nothing was attached. {error}")
        self.context.emit(Event("note", f"{self.running.name} attaches {PurePath(asset.path).name}"))
        return result(f"Link it as [{PurePath(asset.path).name}]({asset.path})", asset=asset.model_dump())

    async def keep(self, record: dict[str, Any]) -> None:
        if "asset" in record:
            self.context.add_asset(Asset.model_validate(record["asset"]))

    def _source(self, receipt: Receipt) -> Source:
        return self.dossier.runs.get(receipt.source) or self.dossier.library.sources[receipt.source]

    def _points(self, key: str, columns: Columns) -> tuple[list[Point], Receipt]:
        """The values, and the receipt for the table that holds them."""
        named = self.dossier.named([key])
        if not named:
            raise ValueError(f"No run or passage has the id {key}.")
        source = self._source(named[0])
        parts = _parts_of(source) if source.kind == "run" else {}
        output = parts.pop("Output", None)
        start, end = _inside(output) if output else (0, len(source.text))
        if output and "characters left out …]" in output.content:
            raise ValueError("Its output was cut. Print a shorter table.")
        table = find_table(source.text, start, end, columns, near=named[0].start)
        points = points_in(table, columns)
        _check_not_typed(points, "\n".join(part.content for part in parts.values()))
        return points, source.receipt(table.start, table.end)

    def _check_figures(self, words: str, table: Receipt) -> None:
        """The Fact-checker reads the alt text, but not the words inside a picture."""
        source = self._source(table)
        invented = missing_figures(words, f"{source.title}\n{source.text}")
        if invented:
            raise ValueError(f"Its titles have the figure {invented[0]}, which the source lacks.")

    def _program(self, file: str) -> Asset:
        folder = self.running.folder.resolve()
        path = (folder / file).resolve()
        if not (path.is_relative_to(folder) and FILE_NAME.fullmatch(path.name) and path.is_file()):
            raise ValueError("Your folder has no such file. Its name may have letters, digits, dots, - and _.")
        if READERS.get(path.suffix) not in (read_python, read_code):
            raise ValueError("Only a program can be attached, with its language's suffix.")
        if path.stat().st_size > LONGEST_FILE:
            raise ValueError(f"A program for readers may have {LONGEST_FILE:,} bytes.")
        text = path.read_text(encoding="utf-8")
        if re.search(r"(?<![\w/.-])(\./)?sources/", text):
            raise ValueError("It reads sources/, which a reader does not have.")
        for run in self.dossier.runs.values():
            block = run.location == self.running.location and _block_that_ran(run, path.relative_to(folder), text)
            if block:
                receipt = run.receipt(*_inside(block))
                return Asset(path=f"assets/{digest(text)[:6]}/{path.name}", text=text, receipt=receipt)
        raise ValueError("No command has run it as it stands and ended without an error. Run it first.")


def _parts_of(run: Source) -> dict[str, Block]:
    """The files, command and output of a run, by their headings."""
    blocks = parse_blocks(run.text, front_matter=False)
    return {above.content: block for above, block in zip(blocks, blocks[1:], strict=False) if block.kind == "code"}


def _inside(fence: Block) -> tuple[int, int]:
    return fence.start + fence.text.index("\n") + 1, fence.start + fence.text.rindex("\n")


def _check_not_typed(points: list[Point], program: str) -> None:
    """A program that only prints its own constants has measured nothing."""
    typed = set(NUMBER.findall(program))
    for series in dict.fromkeys(point.series for point in points):
        if all(typed.issuperset(NUMBER.findall(point.printed)) for point in points if point.series == series):
            raise ValueError(f"The values of {series} are typed in the program. Chart what a run measures.")


def _block_that_ran(run: Source, file: PurePath, text: str) -> Block | None:
    """The part of a run that holds `text`, if the run started it as `file` and ended well."""
    parts = _parts_of(run)
    if "Command" not in parts or run.text[parts["Output"].end :].strip():
        return None
    holder = next((part for name, part in parts.items() if PurePath(name.removeprefix("File ")) == file), None)
    if holder and holder.content.rstrip() != text.rstrip():
        holder = None
    for node in nodes_in(tree_of(SHELL.name, parts["Command"].content)):
        if node.type == "heredoc_body" and text_of(node).strip() == text.strip():
            holder = parts["Command"]
        elif node.type == "command" and holder:
            words = [text_of(word).strip("'\"") for word in node.children]
            if words[0] not in NOT_RUNNERS and file in map(PurePath, words):
                return holder
    return None
