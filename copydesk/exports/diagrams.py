"""Draws Mermaid blocks as pictures, offline, for platforms that cannot draw them."""

import json
from base64 import b64encode
from importlib.util import find_spec
from typing import NamedTuple

from lxml import etree

from copydesk.domain.text import Lang, digest, one_line
from copydesk.markdown import Block

ALT = {"en": ("Diagram: ", ", "), "zh": ("图示：", "、")}
LONGEST_ALT = 300  # characters
NOT_DRAWN = (
    "A diagram is shown as its source: it is not valid Mermaid, "
    'or the renderer is missing, which `pip install ".[diagrams]"` adds.'
)

MOST_CHARACTERS = 10_000
LONGEST_SIDE = 4000  # pixels
SVG = "{http://www.w3.org/2000/svg}"


def is_diagram(block: Block) -> bool:
    return block.kind == "code" and block.info.lower().split()[:1] == ["mermaid"]


class Picture(NamedTuple):
    address: str  # a `data:` address, which needs no second file
    alt: str


def picture_of(mermaid: str, lang: Lang, warnings: list[str], as_png: bool = False) -> Picture | None:
    """None, with a warning, if the diagram cannot be drawn."""
    svg = draw_svg(mermaid)
    if svg is None:
        warnings.append(NOT_DRAWN)
        return None
    png = png_of(svg) if as_png else None
    kind, data = ("png", png) if png else ("svg+xml", svg.encode())
    return Picture(f"data:image/{kind};base64,{b64encode(data).decode()}", alt_text_of(svg, lang))


def alt_text_of(svg: str, lang: Lang) -> str:
    """The diagram's `accTitle` and `accDescr` if it has them, or else its labels."""
    picture = etree.fromstring(svg)
    elements = picture.findall(f"{SVG}title") + picture.findall(f"{SVG}desc") or picture.iter(f"{SVG}text")
    labels = dict.fromkeys(one_line(" ".join(element.itertext())) for element in elements)
    opener, separator = ALT[lang]
    return (opener + separator.join(filter(None, labels)))[:LONGEST_ALT]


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
    picture.set("style", "background-color: white")  # its lines are dark, and the page may be too
    return etree.tostring(picture, encoding="unicode")


def png_of(svg: str) -> bytes | None:
    """An SVG on white, at twice its size. None without the extra `diagrams`, or if it could not be drawn safely."""
    if not find_spec("resvg_py"):
        return None
    import resvg_py

    try:
        picture = etree.fromstring(svg.encode(), etree.XMLParser(resolve_entities=False))
        size = picture.get("viewBox", "").split()[2:] or [picture.get("width", ""), picture.get("height", "")]
        zoom = min(2, LONGEST_SIDE / max(map(float, size)))
        if picture.find(f".//{SVG}image") is not None or picture.find(f".//{SVG}feImage") is not None:
            return None  # resvg would read the file that it names
        # The boxes are measured for Arial, which Linux seldom has. Liberation Sans has the same widths.
        svg = svg.replace("arial,", "arial,Liberation Sans,")
        drawn = resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom, background="white", sans_serif_family="DejaVu Sans")
    except (etree.XMLSyntaxError, ValueError, ZeroDivisionError):
        return None
    return bytes(drawn)
