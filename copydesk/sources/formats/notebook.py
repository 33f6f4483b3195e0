"""Jupyter notebooks: prose, code and printed results."""

import json
import re
from typing import Any

from copydesk.domain.text import printable
from copydesk.sources.formats.document import Document, text_of
from copydesk.sources.formats.markdown import from_markdown

INLINE_PICTURE = re.compile(r"!\[[^][\n]*\]\(data:[^()]*\)")


def read_notebook(data: bytes) -> Document:
    blocks = []
    for cell in json.loads(text_of(data), strict=False)["cells"]:
        printed = [_printed(output) for output in cell.get("outputs", [])]
        for lines in [cell["source"], *printed]:
            block = printable("".join(lines)).strip("\n")
            is_prose = cell["cell_type"] == "markdown" or (cell["cell_type"] == "raw" and block.startswith("---"))
            if block:
                blocks.append(INLINE_PICTURE.sub("", block) if is_prose else _fenced(block))
    return from_markdown("\n\n".join(blocks))._replace(lines=())  # the file's own lines are those of JSON


def _printed(output: dict[str, Any]) -> str | list[str]:
    return output.get("text") or output.get("data", {}).get("text/plain", "")


def _fenced(code: str) -> str:
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}\n{code}\n{fence}"
