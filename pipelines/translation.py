"""A translation is a new run that starts from a finished one's post and receipts."""

from copydesk.domain.state import Brief, State
from copydesk.domain.text import Lang

READING = ("given", "notes_file", "sources", "skipped", "replaced")
WORK = ("research", "outline", "experiment", "draft", "examined", "review")
CARRIED = READING + WORK


def translation_of(original: State, lang: Lang) -> State:
    carried = {name: getattr(original, name) for name in (*Brief.model_fields, *CARRIED)}
    state = State.model_validate(carried | {"kind": "translation", "lang": lang})
    state.approvals = {"research": "auto", "outline": "auto"}
    state.agenda.run_again("translator")
    return state
