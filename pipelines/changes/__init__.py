"""What a change does to the state: exactly what depends on it is marked to run again."""

from copydesk.pipelines.changes.material import DROPPED_BY_AUTHOR, drop_facts, drop_source, set_research
from copydesk.pipelines.changes.steering import STAGE_AT, STAGE_OF, rerun, run_again, steer, unpin
from copydesk.pipelines.changes.structure import (
    drop_section,
    forget_measures,
    forget_measures_if_met,
    set_draft,
    set_outline,
    take_up_edit,
)

__all__ = [
    "DROPPED_BY_AUTHOR",
    "STAGE_AT",
    "STAGE_OF",
    "drop_facts",
    "drop_section",
    "drop_source",
    "forget_measures",
    "forget_measures_if_met",
    "rerun",
    "run_again",
    "set_draft",
    "set_outline",
    "set_research",
    "steer",
    "take_up_edit",
    "unpin",
]
