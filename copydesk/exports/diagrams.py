"""Draws Mermaid blocks as pictures, offline, for platforms that cannot draw them."""

import json
from base64 import b64encode
from importlib.util import find_spec

from lxml import etree

from copydesk.domain.text import digest
from copydesk.markdown import Block

CAPTION = {"en": "Diagram", "zh": "图示"}
NOT_DRAWN = (
    "A diagram is shown as its source: it is not valid Mermaid, "
    'or the renderer is missing, which `pip install ".[diagrams]"` adds.'
)

MOST_CHARACTERS = 10_000
LONGEST_SIDE = 4000  # pixels
SVG = "{http://www.w3.org/2000/svg}"


def is_diagram(block: Block) -> bool:
    return block.kind == "code" and block.info.lower().split()[:1] == ["mermaid"]


def picture_of(mermaid: str, warnings: list[str], as_png: bool = False) -> str | None:
    """The diagram as a `data:` address, which needs no second file. None, with a warning, if it cannot be drawn."""
    picture = draw_png(mermaid) if as_png else draw_svg(mermaid)
    if picture is None:
        warnings.append(NOT_DRAWN)
        return None
    if isinstance(picture, str):
        return f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}"
    return f"data:image/png;base64,{b64encode(picture).decode()}"


def draw_svg(mermaid: str) -> str | None:
    """A picture that links to nothing. None if the diagram does not parse, or the extra `diagrams` is missing."""
    if len(mermaid) > MOST_CHARACTERS or not find_spec("merman"):
        return None
    import merman

    options = {"svg": {"pipeline": "resvg-safe", "diagram_id": f"diagram-{digest(mermaid)[:8]}"}}
    try:
        drawn = merman.Merman().render_svg(mermaid, json.dumps(options))
    except merman.MermanError:
        return None
    # Merman names a shadow that it never defines, and resvg hides whatever has such a filter.
    picture = etree.fromstring(drawn.replace("filter:url(#drop-shadow)", "filter:none"))
    etree.strip_tags(picture, f"{SVG}a")
    etree.strip_elements(picture, f"{SVG}image")  # it could name one of the author's files
    _, _, width, height = picture.attrib["viewBox"].split()
    picture.set("width", width)  # an <img> has no size without these
    picture.set("height", height)
    return etree.tostring(picture, encoding="unicode")


def draw_png(mermaid: str) -> bytes | None:
    """The diagram on white, at twice the size of its SVG."""
    svg = draw_svg(mermaid)
    if svg is None:
        return None
    import resvg_py

    size = etree.fromstring(svg).attrib
    zoom = min(2, LONGEST_SIDE / max(float(size["width"]), float(size["height"])))
    # The boxes are measured for Arial, which Linux seldom has. Liberation Sans has the same widths.
    svg = svg.replace("arial,", "arial,Liberation Sans,")
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom, background="white", sans_serif_family="DejaVu Sans"))
