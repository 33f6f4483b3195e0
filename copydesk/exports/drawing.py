"""Mermaid diagrams as pictures, drawn offline."""

import json
from importlib.util import find_spec

from lxml import etree

from copydesk.domain.text import digest

MOST_CHARACTERS = 10_000
LONGEST_SIDE = 4000  # pixels
SVG = "{http://www.w3.org/2000/svg}"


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
    """The same picture on white, at twice the size."""
    svg = draw_svg(mermaid)
    if svg is None:
        return None
    import resvg_py

    size = etree.fromstring(svg).attrib
    zoom = min(2, LONGEST_SIDE / max(float(size["width"]), float(size["height"])))
    # The boxes are measured for Arial, which Linux seldom has. Liberation Sans has the same widths.
    svg = svg.replace("arial,", "arial,Liberation Sans,")
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom, background="white", sans_serif_family="DejaVu Sans"))
