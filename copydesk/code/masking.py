"""Masks the secrets in the files that enter the sandbox, and in the output that leaves it."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable

from copydesk.sources.secrets import MASK, mask_secrets

MASKED = re.compile(f"{MASK}+")


def mask_file(content: bytes, name: str) -> bytes:
    """The file with an x for each character of a secret. Unlike a dot, an x leaves any program or setting valid."""
    is_utf16 = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    encoding, errors = ("utf-16", "replace") if is_utf16 else ("utf-8", "surrogateescape")
    text = content.decode(encoding, errors)
    masked = _each_secret(text, name, lambda secret: "x" * len(secret))
    return content if masked == text else masked.encode(encoding, errors)


def mask_output(output: str, typed: Iterable[str]) -> str:
    """A value that stands in the `typed` commands or programs is one that they made up, and is left to be seen."""
    made_up = "\n".join(typed)
    return _each_secret(output, "", lambda secret: secret if secret in made_up else MASK * len(secret))


def _each_secret(text: str, file_name: str, replace: Callable[[str], str]) -> str:
    def replaced(dots: re.Match[str]) -> str:
        secret = text[dots.start() : dots.end()]
        return secret if secret == dots[0] else replace(secret)  # the text may have dots of its own

    return MASKED.sub(replaced, mask_secrets(text, file_name))
