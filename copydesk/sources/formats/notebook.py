"""Reads a Jupyter notebook: its prose, code and printed results."""

import json
import re
from typing import Any

from copydesk.domain.text import printable
from copydesk.sources.formats.document import Document
from copydesk.sources.formats.html_tree import make_as_printed, markdown_of, tree_of
from copydesk.sources.formats.markdown import read_markdown

INLINE_PICTURE = re.compile(r"!\[[^][\n]*\]\(data:[^()]*\)")
OBJECT = re.compile(r"<[\w.]+ (?:object|at 0x\w+)>")  # the plain text of what is shown as HTML


def read_notebook(text: str) -> Document:
    blocks = []
    for cell in json.loads(text, strict=False)["cells"]:
        source = _text(cell["source"])
        is_prose = cell["cell_type"] == "markdown" or (cell["cell_type"] == "raw" and source.startswith("---"))
        blocks.append(INLINE_PICTURE.sub("", source) if is_prose else _fenced(source))
        blocks += [_printed(output) for output in cell.get("outputs", [])]
    markdown = "\n\n".join(filter(None, blocks))
    return read_markdown(markdown)._replace(lines=())  # the file's own lines are those of JSON


def _printed(output: dict[str, Any]) -> str:
    """Writes one output of a cell as Markdown."""
    if "ename" in output:
        return _fenced(_text(f"{output['ename']}: {output.get('evalue', '')}"))
    data = output.get("data", {})
    plain = _text(output.get("text") or data.get("text/plain", ""))
    if "text/markdown" in data:
        return INLINE_PICTURE.sub("", _text(data["text/markdown"]))
    if "text/html" in data and OBJECT.fullmatch(plain):
        tree = tree_of(_text(data["text/html"]))
        make_as_printed(tree)
        return markdown_of(tree)
    return _fenced(plain)


def _text(lines: str | list[str]) -> str:
    return printable("".join(lines)).strip("\n")


def _fenced(code: str) -> str:
    if not code:
        return ""
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}\n{code}\n{fence}"
