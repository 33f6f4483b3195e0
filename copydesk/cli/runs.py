"""Tables and listings: runs, one run, and a batch."""

import json
from pathlib import Path
from typing import Any

from rich.table import Table
from rich.text import Text

from copydesk.cli.terminal import Terminal
from copydesk.domain.text import one_line
from copydesk.store.runs import read_journal

CALL_FIELDS = {"role", "input_tokens", "cached_input_tokens", "output_tokens", "cost", "seconds", "ended"}


def print_table(terminal: Terminal, rows: list[dict[str, Any]]) -> None:
    """Prints `rows` under their keys. Plain output is never wrapped, so that an id can be copied from it."""
    table = Table(box=None, header_style="bold", pad_edge=False)
    for name, value in rows[0].items():
        table.add_column(name, justify="right" if isinstance(value, int | float) else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row.values()))
    if terminal.is_plain:
        terminal.console.width = 400
    terminal.console.print(table)


def _cell(value: object) -> Text:
    text = f"{value:,}" if isinstance(value, int | float) else str(value)
    return Text(one_line(text))


def run_summary(path: Path) -> dict[str, Any]:
    """A run's row in the list. The state is read as plain JSON, so that a damaged or newer run is still listed."""
    try:
        state = json.loads((path / "state.json").read_bytes())
        verdicts = [sentence["verdict"] for sentence in state["verdicts"] if sentence["verdict"] != "not_a_claim"]
        return {
            "run": path.name,
            "status": state["status"],
            "lang": state["lang"],
            "supported": f"{verdicts.count('supported')}/{len(verdicts)}",
            "topic": state["topic"],
        }
    except (OSError, ValueError, KeyError, TypeError):
        return {"run": path.name, "status": "unreadable", "lang": "", "supported": "", "topic": ""}


def stage_costs(path: Path) -> list[dict[str, Any]]:
    """Calls, time, tokens and cost: a row for each role, and then the total."""
    calls = [record for record in read_journal(path) if _is_call(record)]
    by_role: dict[str, list[dict[str, Any]]] = {}
    for call in calls:
        by_role.setdefault(call["role"], []).append(call)
    rows = [_costs(role, own) for role, own in by_role.items()]
    return [*rows, _costs("total", calls)]


def _is_call(record: object) -> bool:
    return isinstance(record, dict) and record.keys() >= CALL_FIELDS


def _costs(stage: str, calls: list[dict[str, Any]]) -> dict[str, Any]:
    costs = [call["cost"] for call in calls]
    return {
        "stage": stage,
        "calls": len(calls),
        "seconds": round(_busy(calls), 1),
        "input_tokens": sum(call["input_tokens"] for call in calls),
        "cached_tokens": sum(call["cached_input_tokens"] for call in calls),
        "output_tokens": sum(call["output_tokens"] for call in calls),
        "cost": "unknown" if None in costs else round(sum(costs), 4),
    }


def _busy(calls: list[dict[str, Any]]) -> float:
    """The seconds in which any of `calls` was running. Calls that ran at once count their shared time once."""
    total = reached = 0.0
    for start, end in sorted((call["ended"] - call["seconds"], call["ended"]) for call in calls):
        total += max(0, end - max(start, reached))
        reached = max(end, reached)
    return total
