"""The author's own post, checked and made into the state of a run that has not begun."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from copydesk.api.briefs import Paths, locations
from copydesk.domain.errors import BadInput
from copydesk.domain.state import State
from copydesk.pipelines.adoption import adoption_of
from copydesk.sources.disk import storable
from copydesk.sources.files import existing, read_text

LONGEST_POST = 500_000  # characters


def adopted_state(post: str | Path, sources: Paths, links: bool) -> tuple[State, bytes]:
    """The state, and the bytes of the post's file."""
    markdown = read_text(post)
    if len(markdown) > LONGEST_POST:
        raise BadInput(f"{post} is over {LONGEST_POST:,} characters. Adopt it in parts.")
    path = existing(post).resolve()
    if path.name in ("final.md", "writer.md") and path.with_name("state.json").is_file():
        raise BadInput(f"{post} belongs to a run already. Go on with: copydesk resume {path.parent}")
    state = adoption_of(markdown, Path(storable(path)))
    state.reads_links = links
    for location in locations(sources):
        state.agenda.read(location)
    return state, path.read_bytes()


def is_encoding_guessed(original: bytes) -> bool:
    is_utf8 = original.decode(errors="ignore").encode() == original
    return not (is_utf8 or original.startswith((BOM_UTF16_LE, BOM_UTF16_BE)))
