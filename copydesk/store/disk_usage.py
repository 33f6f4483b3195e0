"""How much room a folder takes, for the caps on a clone and on a sandboxed program."""

import os
from contextlib import suppress
from pathlib import Path


def bytes_in(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # whatever fills the folder is still at work, and may rename or delete a file
                size += Path(parent, name).lstat().st_size
    return size
