"""The files that go with a post: its charts, its program, and the pictures that the author gave."""

from base64 import b64decode
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from copydesk.domain.evidence import Receipt

ChartKind = Literal["bar", "line"]


class Point(BaseModel):
    """One value of a chart."""

    series: str
    label: str  # of its bar, or of its place along the line
    value: float
    printed: str  # the cell, as the table has it


class Columns(BaseModel):
    """The columns of a table that a chart shows, by their names in its header."""

    x: str
    y: list[str]
    group_by: str = ""  # each of its values makes a series


class Chart(BaseModel):
    """All that is needed to draw a chart again, for a translation or from a table that has changed."""

    kind: ChartKind
    title: str
    x_title: str
    y_title: str
    columns: Columns
    points: list[Point]
    translations: dict[str, str] = {}  # of its `words`

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(point.series for point in self.points))

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(point.label for point in self.points))

    @property
    def words(self) -> list[str]:
        """The texts in it that a translation may change."""
        legend = self.series if len(self.series) > 1 else []
        texts = dict.fromkeys([self.title, self.x_title, self.y_title, *legend, *self.labels])
        return [text for text in texts if any(map(str.isalpha, text))]

    def translated(self) -> "Chart":
        """The chart as a reader sees it. Names that a translation would make the same stay as they are."""
        chart, words = self.model_copy(deep=True), self.translations
        for field in ("title", "x_title", "y_title"):
            setattr(chart, field, words.get(getattr(self, field), getattr(self, field)))
        for field, names in (("series", self.series), ("label", self.labels)):
            renamed = {name: words.get(name, name) for name in names}
            if len(set(renamed.values())) == len(names):
                for point in chart.points:
                    setattr(point, field, renamed[getattr(point, field)])
        return chart


class Asset(BaseModel):
    """A file in the run's assets/. Its path holds a digest of its text, so a new version never replaces an old one."""

    path: str  # relative to the run's folder, as the post links it
    text: str  # in base64 for a picture
    receipt: Receipt  # the table that a chart shows, the program as it was run, or a picture's description
    chart: Chart | None = None
    is_picture: bool = False
    private: list[str] = []  # what a model saw in a picture that the author may not want to publish

    @property
    def kind(self) -> Literal["chart", "picture", "program"]:
        if self.is_picture:
            return "picture"
        return "chart" if self.chart else "program"

    @property
    def data(self) -> bytes:
        return b64decode(self.text) if self.is_picture else self.text.encode()

    @property
    def warning(self) -> str:
        if not self.private:
            return ""
        name = PurePosixPath(self.path).name
        return f"The picture {name} may show something private: {'; '.join(self.private)}. Look before you publish."
