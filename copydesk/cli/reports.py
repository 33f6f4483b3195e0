"""Tables and listings: runs, one run, and a batch."""

import json
from pathlib import Path
from typing import Any

from rich.table import Table
from rich.text import Text

from copydesk.cli.terminal import Terminal
from copydesk.domain.text import one_line
from copydesk.store.listing import read_journal


def print_table(terminal: Terminal, rows: list[dict[str, Any]]) -> None:
    """Plain output is never wrapped, so that an id can be copied from it."""
    table = Table(box=None, header_style="bold", pad_edge=False)
    for name, value in rows[0].items():
        table.add_column(name, justify="right" if isinstance(value, int | float) else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(f"{v:,}" if isinstance(v, int | float) else str(v))) for v in row.values()))
    if terminal.is_plain:
        terminal.console.width = 400
    terminal.console.print(table)


def run_summary(path: Path) -> dict[str, Any]:
    """Read as plain JSON: it is quick, and a damaged or newer run is still listed."""
    try:
        state = json.loads((path / "state.json").read_bytes())
        verdicts = [sentence["verdict"] for sentence in state["verdicts"] if sentence["verdict"] != "not_a_claim"]
        supported = f"{verdicts.count('supported')}/{len(verdicts)}"
        return {"run": path.name, "status": state["status"], "supported": supported, "topic": state["topic"]}
    except (OSError, ValueError, KeyError, TypeError):
        return {"run": path.name, "status": "unreadable", "supported": "", "topic": ""}


def stage_costs(path: Path) -> list[dict[str, Any]]:
    """By role, then in all. Calls that ran at once count their shared time once."""
    calls = [record for record in read_journal(path) if "role" in record]
    groups = {call["role"]: [c for c in calls if c["role"] == call["role"]] for call in calls} | {"total": calls}
    return [
        {
            "stage": role,
            "calls": len(own),
            "seconds": round(_busy(own), 1),
            "input_tokens": sum(call["input_tokens"] for call in own),
            "output_tokens": sum(call["output_tokens"] for call in own),
            "cost": "unknown" if any(c["cost"] is None for c in own) else round(sum(c["cost"] for c in own), 4),
        }
        for role, own in groups.items()
    ]


def _busy(calls: list[dict[str, Any]]) -> float:
    total = reached = 0.0
    for start, end in sorted((call["ended"] - call["seconds"], call["ended"]) for call in calls):
        total, reached = total + max(0, end - max(start, reached)), max(end, reached)
    return total
