"""What the author asks for, checked and made into the state of a run that has not begun."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from copydesk.domain.errors import BadInput
from copydesk.domain.text import Lang, language_of, one_line
from copydesk.sources.notes import read_notes
from copydesk.sources.reader import located
from copydesk.state.state import LENGTHS, State

Paths = Sequence[str | Path] | str | Path
DEFAULT_LENGTH = {"en": 800, "zh": 750}
LONGEST_TOPIC = 1_000


def new_state(
    topic: str,
    sources: Paths = (),
    notes: str | Path | None = None,
    voice: Paths = (),
    lang: Lang | None = None,
    length: int | None = None,
    kind: Literal["post", "report"] = "post",
) -> State:
    topic = one_line(topic)
    if not 0 < len(topic) <= LONGEST_TOPIC:
        raise BadInput(f'Give a topic of at most {LONGEST_TOPIC} characters, as in: copydesk write "Prompt chaining"')
    if length is not None and length not in LENGTHS:
        raise BadInput(f"--length must be from {LENGTHS[0]} to {LENGTHS[-1]}.")
    lang = lang or language_of(topic)
    state = State(topic=topic, kind=kind, lang=lang, length=length or DEFAULT_LENGTH[lang], samples=locations(voice))
    if notes:
        state.notes, state.notes_encoding = read_notes(notes)
        state.notes_file = located(str(notes))
    for location in locations(sources):
        state.agenda.read(location)
    return state


def locations(paths: Paths) -> list[str]:
    if isinstance(paths, str | Path):
        paths = [paths]
    return [located(str(path)) for path in paths]
