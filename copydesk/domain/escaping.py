"""Text in a prompt must not close the tag around it, end the turn, or pass for a patch."""

import re

TAGS = (
    "passages?|evidence|facts|notes|draft|outline|voice|sentences?|links|samples|keep|text|glossary|topic"
    "|dossier|handoff|requests|task|patch"
)
TAG_OR_CONTROL_TOKEN = rf"(?=\s*/?\s*(?:{TAGS})\s*>|task for=|patch\s|\|)"
OPENING = re.compile(f"<{TAG_OR_CONTROL_TOKEN}", re.I)
ESCAPED_OPENING = re.compile(f"‹{TAG_OR_CONTROL_TOKEN}", re.I)


def escaped(value: object) -> str:
    return OPENING.sub("‹", str(value))


def unescaped(answer: str) -> str:
    """A model copies code as it was shown, so an SVG's `<text>` or Mermaid's `<|--` has to be put back."""
    return ESCAPED_OPENING.sub("<", answer)
