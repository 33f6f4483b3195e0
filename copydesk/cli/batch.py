"""`copydesk batch`: a progress bar, and a closing table."""

import sys
from pathlib import Path
from typing import Any

from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from copydesk.cli.runs import print_table
from copydesk.cli.session import EXIT_CODES, Session, outcome
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event
from copydesk.domain.text import one_line
from copydesk.sources.files import read_text
from copydesk.state.state import State

MOST_TOPICS = 1000


def run_batch(session: Session, file: Path, brief: dict[str, Any]) -> None:
    lines = [one_line(line) for line in read_text(file, session.terminal.emit).split("\n")]
    topics = list(dict.fromkeys(line for line in lines if line))
    if len(topics) > MOST_TOPICS:
        raise BadInput(f"{file} has {len(topics)} topics, and the limit is {MOST_TOPICS}. Split it.")
    terminal, told = session.terminal, set()
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=terminal.console, transient=True, disable=terminal.is_plain) as progress:
        bar = progress.add_task("Writing", total=len(topics))

        def done(state: State) -> None:
            progress.advance(bar)
            reason = f" ({state.stop_reason})" if state.errors else ""
            terminal.say(f"{state.status}: {state.topic}{reason}", "dim")

        def emit(event: Event) -> None:
            if event.kind == "started":  # the bar itself moves only when a post ends
                progress.update(bar, description=f"{escape(event.text):<12}")
            if event.kind in ("note", "warning", "wait") and event.text not in told:
                told.add(event.text)
                terminal.emit(event)

        states = session.do(lambda desk: desk.batch(topics, done, **brief), emit=emit)
    rows = [{"topic": s.topic, "status": s.status, "errors": " ".join(s.errors), "run": s.run_dir} for s in states]
    print_table(terminal, rows)
    session.print_json({"runs": [outcome(state) | {"topic": state.topic} for state in states]})
    sys.exit(max(EXIT_CODES.get(state.status, 0) for state in states))
