"""Reads a variable from the environment, or else from the file .env in the current folder."""

import os
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from copydesk.domain.encoding import decode


def secret(name: str) -> str:
    """The variable's value, or "" if it is not set."""
    dotenv = Path(".env")
    if name in os.environ or not dotenv.is_file():
        return os.environ.get(name, "").strip()
    values = dotenv_values(stream=StringIO(decode(dotenv.read_bytes()) or ""))
    return (values.get(name) or "").strip()
