"""Prompts. A file holds a role's brief, a line of `---`, and the template of its task.

A user's own `prompt` replaces the brief, so the form of the answer belongs in the task.
"""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from copydesk.domain.text import escaped

PROMPTS = Path(__file__).with_name("prompts")
LANGUAGES = {"en": "English", "zh": "Simplified Chinese (简体中文), with Chinese punctuation"}


TEMPLATES = Environment(
    loader=FileSystemLoader(PROMPTS),
    undefined=StrictUndefined,
    finalize=escaped,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["languages"] = LANGUAGES


@cache
def load_prompt(name: str, small: bool = False) -> tuple[str, Template]:
    """The brief and the task in the file `name`. A file with no brief is all task."""
    path = PROMPTS / ("small" if small else "") / f"{name}.md"
    brief, _, task = path.read_text(encoding="utf-8").rpartition("\n---\n")
    return brief.strip(), TEMPLATES.from_string(task)


def render_task(name: str, small: bool = False, **data: Any) -> str:
    return load_prompt(name, small)[1].render(**data).strip()
