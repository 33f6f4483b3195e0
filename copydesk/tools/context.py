"""What a run lends to the tools of all its roles."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from copydesk.domain.events import Emit
from copydesk.domain.evidence import Source


@dataclass
class ToolContext:
    run_folder: Path
    workbench: Any  # only where the team may run code
    history: Any  # only where a repository is among the sources
    emit: Emit
    ask_author: Callable[[str], Awaitable[str | None]]
    add_source: Callable[[Source], object]
    add_package: Callable[[str], Awaitable[None]]
