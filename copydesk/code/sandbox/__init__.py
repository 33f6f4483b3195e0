"""Where programs run: with no network, no keys and none of the author's files. There is no way to run on the host."""

import sys

from copydesk.code.sandbox.base import Execution, Limits, Runtimes, Sandbox
from copydesk.code.sandbox.bubblewrap import Bubblewrap
from copydesk.code.sandbox.container import Container

__all__ = ["Execution", "Limits", "Sandbox", "open_sandbox"]


async def open_sandbox(runtimes: Runtimes, limits: Limits | None = None) -> Sandbox:
    """A sandbox that has just been seen to work. Without one, raises BadInput that says how to get it."""
    kind = Bubblewrap if sys.platform == "linux" else Container
    sandbox = kind(runtimes, limits or Limits())
    await sandbox.try_out()
    return sandbox
