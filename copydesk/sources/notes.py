"""The author's notes, which go whole into many prompts."""

from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.sources.files import read_text

LONGEST_NOTES = 20_000


def read_notes(path: str | Path) -> str:
    text = read_text(path)
    if len(text) > LONGEST_NOTES:
        raise BadInput(f"--notes is over {LONGEST_NOTES} characters. Give the long part with --source.")
    return text
