"""Mermaid blocks as pictures, for platforms that cannot draw them."""

from base64 import b64encode

from copydesk.markdown import Block

CAPTION = {"en": "Diagram", "zh": "图示"}
NOT_DRAWN = (
    "A diagram is shown as its source: it is not valid Mermaid, "
    'or the renderer is missing, which `pip install ".[diagrams]"` adds.'
)


def is_diagram(block: Block) -> bool:
    return block.kind == "code" and block.info.lower().split()[:1] == ["mermaid"]


def picture_of(mermaid: str, warnings: list[str], as_png: bool = False) -> str | None:
    """A `data:` address, which needs no second file."""
    from copydesk.exports.drawing import draw_png, draw_svg  # slow to import

    picture = draw_png(mermaid) if as_png else draw_svg(mermaid)
    if picture is None:
        warnings.append(NOT_DRAWN)
        return None
    if isinstance(picture, str):
        return f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}"
    return f"data:image/png;base64,{b64encode(picture).decode()}"
