"""Draws a chart as an SVG that needs no script, font file or style sheet."""

import math
import re
from datetime import datetime
from itertools import pairwise

from lxml import etree
from rich.cells import cell_len

from copydesk.domain.assets import Asset, Chart
from copydesk.domain.evidence import Receipt
from copydesk.domain.text import HAN, digest, slugify

SVG = "http://www.w3.org/2000/svg"
FONTS = "Helvetica, Arial, Liberation Sans, PingFang SC, Microsoft YaHei, Noto Sans CJK SC, sans-serif"
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]  # colour-blind readers can tell them apart
INK, GREY, GRID = "#1f2328", "#59636e", "#e3e6ea"

# In pixels
WIDTH, MARGIN = 640, 24
TITLE_SIZE, TEXT_SIZE, LINE_HEIGHT = 19, 14, 18
BAR, BAR_GAP, GROUP_GAP = 22, 3, 12
WIDEST_LABEL = 200
PLOT_HEIGHT = 260

MOST_POINTS = {"bar": 40, "line": 2000}
MOST_DOTS = 30  # a line through more points than these shows none of them
WORD = re.compile(rf"{HAN.pattern}[，。、：；！？）]*|(?:(?!{HAN.pattern})\S){{1,24}}\s*|\s+")


def chart_asset(chart: Chart, receipt: Receipt) -> Asset:
    """Raises ValueError if the chart would be too crowded to read."""
    shown = chart.translated()
    svg = draw_chart(shown)
    name = slugify(re.sub(r"[^ -~]", " ", f"chart {shown.title}"), limit=36)
    return Asset(path=f"assets/{name}-{digest(svg)[:6]}.svg", text=svg, receipt=receipt, chart=chart)


def draw_chart(chart: Chart) -> str:
    if len(chart.series) > len(COLOURS):
        raise ValueError(f"A chart shows at most {len(COLOURS)} series.")
    if len(chart.points) > MOST_POINTS[chart.kind]:
        raise ValueError(f"A {chart.kind} chart shows at most {MOST_POINTS[chart.kind]:,} values.")
    canvas = Canvas(chart.title)
    canvas.paragraph(chart.title, TITLE_SIZE, font_weight="bold")
    canvas.paragraph(chart.y_title, TEXT_SIZE, fill=GREY)
    if len(chart.series) > 1:
        _draw_legend(canvas, chart.series)
    canvas.top += 14
    if chart.kind == "bar":
        _draw_bars(canvas, chart)
    else:
        _draw_lines(canvas, chart)
    return canvas.finished()


class Canvas:
    """A picture that grows downwards from `top`. It is white, so that it can be read on a dark page too."""

    def __init__(self, title: str) -> None:
        self.top: float = MARGIN
        self.root = etree.Element(f"{{{SVG}}}svg", {"role": "img", "font-family": FONTS}, nsmap={None: SVG})
        self.add("title", title)
        self.add("rect", width="100%", height="100%", rx=6, fill="white")

    def add(self, tag: str, text: str | None = None, **attributes: str | float) -> None:
        element = etree.SubElement(self.root, f"{{{SVG}}}{tag}")
        element.text = text
        for name, value in attributes.items():
            element.set(name.replace("_", "-"), value if isinstance(value, str) else f"{round(value, 1):g}")

    def text(self, text: str, x: float, y: float, size: int = TEXT_SIZE, fill: str = INK, **style: str) -> None:
        """Writes one line, whose middle is at the height `y`."""
        self.add("text", text, x=x, y=y + 0.35 * size, font_size=size, fill=fill, **style)

    def paragraph(self, text: str, size: int, **style: str) -> None:
        for line in _wrapped(text, WIDTH - 2 * MARGIN, size):
            self.text(line, MARGIN, self.top + size / 2, size, **style)
            self.top += 1.4 * size

    def finished(self) -> str:
        height = round(self.top + MARGIN)
        self.root.attrib.update({"width": str(WIDTH), "height": str(height), "viewBox": f"0 0 {WIDTH} {height}"})
        return etree.tostring(self.root, encoding="unicode", pretty_print=True)


class Scale:
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    def __init__(self, low: float, high: float, start: float, end: float) -> None:
        self.low, self.start = low, start
        self.factor = (end - start) / ((high - low) or 1)

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) * self.factor


def _draw_legend(canvas: Canvas, series: list[str]) -> None:
    left: float = MARGIN
    for name, colour in zip(series, COLOURS, strict=False):
        if left > MARGIN and left + 18 + _width(name) > WIDTH - MARGIN:
            left, canvas.top = MARGIN, canvas.top + LINE_HEIGHT
        canvas.add("rect", x=left, y=canvas.top + 6, width=12, height=12, rx=2, fill=colour)
        canvas.text(name, left + 18, canvas.top + 12)
        left += _width(name) + 36
    canvas.top += LINE_HEIGHT + 4


def _draw_bars(canvas: Canvas, chart: Chart) -> None:
    """The bars lie on their sides, which leaves room for long labels. Each starts at zero, and has its value."""
    labels = {label: _wrapped(label, WIDEST_LABEL) for label in chart.labels}
    left = MARGIN + max((_width(line) for lines in labels.values() for line in lines), default=0) + 10
    right = WIDTH - MARGIN - max(_width(point.printed) for point in chart.points) - 6
    values = [0, *(point.value for point in chart.points)]
    x = Scale(min(values), max(values), left, right)
    first_top = canvas.top
    for label, lines in labels.items():
        points = [point for point in chart.points if point.label == label]
        points.sort(key=lambda point: chart.series.index(point.series))
        height = max(len(points) * (BAR + BAR_GAP), len(lines) * LINE_HEIGHT)
        middle = canvas.top + height / 2
        for number, line in enumerate(lines):
            canvas.text(line, left - 10, middle + (number - (len(lines) - 1) / 2) * LINE_HEIGHT, text_anchor="end")
        for number, point in enumerate(points):
            y = middle + (number - (len(points) - 1) / 2) * (BAR + BAR_GAP)
            start, end = sorted([x(0), x(point.value)])
            colour = COLOURS[chart.series.index(point.series)]
            canvas.add("rect", x=start, y=y - BAR / 2, width=end - start, height=BAR, rx=2, fill=colour)
            canvas.text(point.printed, end + 6, y)
        canvas.top += height + GROUP_GAP
    canvas.top -= GROUP_GAP
    canvas.add("line", x1=x(0), x2=x(0), y1=first_top - 4, y2=canvas.top + 4, stroke=GREY)


def _draw_lines(canvas: Canvas, chart: Chart) -> None:
    ticks = _ticks([0, *(point.value for point in chart.points)])
    names = [f"{tick:,.12g}" for tick in ticks]
    places = _places(chart.labels)
    labels = sorted(places, key=places.__getitem__)
    first, last = labels[0], labels[-1]
    left = MARGIN + max(max(map(_width, names)) + 8, _width(first) / 2)
    right = WIDTH - MARGIN - _width(last) / 2
    bottom = canvas.top + PLOT_HEIGHT
    x = Scale(places[first], places[last], left, right)
    y = Scale(ticks[0], ticks[-1], bottom, canvas.top)

    for tick, name in zip(ticks, names, strict=True):
        canvas.add("line", x1=left, x2=right, y1=y(tick), y2=y(tick), stroke=GRID if tick else GREY)
        canvas.text(name, left - 8, y(tick), fill=GREY, text_anchor="end")
    free_from = -math.inf
    for label in labels:
        middle = x(places[label])
        if middle - _width(label) / 2 >= free_from:  # a label that would touch the last is left out
            canvas.add("line", x1=middle, x2=middle, y1=bottom, y2=bottom + 5, stroke=GREY)
            canvas.text(label, middle, bottom + 17, fill=GREY, text_anchor="middle")
            free_from = middle + _width(label) / 2 + 16
    canvas.text(chart.x_title, (left + right) / 2, bottom + 42, fill=GREY, text_anchor="middle")
    canvas.top = bottom + 46

    for series, colour in zip(chart.series, COLOURS, strict=False):
        points = [point for point in chart.points if point.series == series]
        spots = sorted((x(places[point.label]), y(point.value)) for point in points)
        path = " ".join(f"{across:.1f},{down:.1f}" for across, down in spots)
        canvas.add("polyline", points=path, fill="none", stroke=colour, stroke_width=2.5, stroke_linejoin="round")
        for across, down in spots if len(spots) <= MOST_DOTS else []:
            canvas.add("circle", cx=across, cy=down, r=4, fill=colour, stroke="white", stroke_width=1.5)


def _places(labels: list[str]) -> dict[str, float]:
    """Numbers and dates are spaced by their values. Names, versions, and steps of one ratio are spaced evenly."""
    evenly: dict[str, float] = {label: number for number, label in enumerate(labels)}
    try:
        values = [_as_number(label) for label in labels]
    except ValueError:
        return evenly
    are_decimals = any("." in label for label in labels)
    are_versions = are_decimals and values not in (sorted(values), sorted(values, reverse=True))  # 3.9, 3.10
    if are_versions or len(set(values)) < len(values) or not all(map(math.isfinite, values)):
        return evenly
    if min(values) > 0 and len({round(high / low, 6) for low, high in pairwise(sorted(values))}) == 1:
        values = [math.log(value) for value in values]
    return dict(zip(labels, values, strict=True))


def _as_number(label: str) -> float:
    if re.match(r"\d{4}-\d\d-\d\d", label):
        return datetime.fromisoformat(label).timestamp()
    return float(re.sub(r",(?=\d{3}\b)", "", label))


def _ticks(values: list[float]) -> list[float]:
    """About five round numbers that enclose the values."""
    low, high = min(values), max(values)
    rough = (high - low) / 5 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [number * step for number in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _wrapped(text: str, width: float, size: int = TEXT_SIZE) -> list[str]:
    lines: list[str] = []
    for word in WORD.findall(text):
        if lines and _width(lines[-1] + word.rstrip(), size) <= width:
            lines[-1] += word
        else:
            lines.append(word)
    return [line.strip() for line in lines]


def _width(text: str, size: int = TEXT_SIZE) -> float:
    """An estimate on the wide side, since the reader's font is not known."""
    return 0.57 * size * cell_len(text)
