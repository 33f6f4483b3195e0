"""Where programs run: with no network, no keys and none of the author's own files. Nothing ever runs on the host."""

import shutil
import sys
from collections.abc import Callable
from functools import partial

from copydesk.code.sandbox.base import Execution, Limits, NoSandbox, Sandbox, Setup
from copydesk.code.sandbox.bubblewrap import Bubblewrap
from copydesk.code.sandbox.container import ENGINES, IMAGE_PREFIX, Container
from copydesk.code.sandbox.programs import Runtimes, commands_in
from copydesk.code.sandbox.seatbelt import Seatbelt
from copydesk.domain.errors import BadInput

__all__ = ["Container", "Execution", "Limits", "Sandbox", "Setup", "open_sandbox"]

Kind = Callable[[Runtimes, Limits], Sandbox]
NATIVE: dict[str, Kind] = {"linux": Bubblewrap, "darwin": Seatbelt}


async def open_sandbox(runtimes: Runtimes, limits: Limits | None = None) -> Sandbox:
    """The first sandbox that is seen to work here. Without one, raises BadInput that says how to get one."""
    refusals = []
    for kind in _kinds_to_try(runtimes):
        try:
            sandbox = kind(runtimes, limits or Limits())
            await sandbox.try_out()
        except NoSandbox as refusal:
            refusals.append(str(refusal))
        else:
            return sandbox
    raise BadInput("\n".join(["Code is only ever run in a sandbox.", *refusals, "Or leave out --run-code."]))


def _kinds_to_try(runtimes: Runtimes) -> list[Kind]:
    """The system's own sandbox, unless a runtime names an image, and then each installed container engine."""
    containers: list[Kind] = [partial(Container, engine=engine) for engine in ENGINES if shutil.which(engine)]
    names_an_image = any(words[0].startswith(IMAGE_PREFIX) for words in commands_in(runtimes).values())
    if sys.platform in NATIVE and not names_an_image:
        return [NATIVE[sys.platform], *containers]
    return containers or [Container]
