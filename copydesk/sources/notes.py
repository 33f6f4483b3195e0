"""The author's notes, which go whole into many prompts."""

from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Source
from copydesk.sources.files import read_text_and_encoding
from copydesk.sources.formats.document import WHOLE_FILE
from copydesk.sources.secrets import mask_secrets

LONGEST_NOTES = 20_000


def read_notes(path: str | Path) -> tuple[str, str]:
    """Returns the notes, and the encoding that they were read as."""
    text, encoding = read_text_and_encoding(path)
    if len(text) > LONGEST_NOTES:
        raise BadInput(f"--notes is over {LONGEST_NOTES} characters. Give the long part with --source.")
    return mask_secrets(text), encoding


def notes_as_source(text: str, title: str) -> Source:
    source = Source.of(text, title, "notes", kind="author")
    source.lines = list(WHOLE_FILE)
    return source
