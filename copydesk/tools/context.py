"""What a run lends to the tools of all its roles."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from copydesk.code.workbench import Workbench
from copydesk.domain.assets import Asset
from copydesk.domain.events import Emit
from copydesk.domain.evidence import Source


@dataclass
class ToolContext:
    run_folder: Path
    workbench: Workbench | None  # only where the team may run code
    history: Callable[[str, str, str], Awaitable[str]] | None  # the git log, where a source is a repository
    emit: Emit
    ask_author: Callable[[str], Awaitable[str | None]]
    assets: Callable[[], list[Asset]]
    add_asset: Callable[[Asset], None]
    add_source: Callable[[Source], object]
    add_package: Callable[[str], Awaitable[None]]
