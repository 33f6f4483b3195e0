"""What a Markdown file says of itself, in YAML or TOML."""

import re
import tomllib
from typing import Any

import yaml

from copydesk.markdown import Block
from copydesk.sources.address import web_url
from copydesk.sources.formats.document import Document, day_of

FIELD = re.compile(r"""^["']?[\w-]+["']? *[:=]""", re.M)
LONGEST = 20_000  # characters that are parsed


def is_front_matter(block: Block) -> bool:
    """Prose between two rules is not."""
    return block.kind == "front_matter" and bool(FIELD.search(block.text))


def described(document: Document, front_matter: Block) -> Document:
    fields = _fields(front_matter.text)
    return document._replace(
        title=_words(fields.get("title")).replace("`", "") or document.title,
        author=_names(fields.get("author") or fields.get("authors") or fields.get("by")),
        date=day_of(_words(fields.get("date") or fields.get("pubdate"))),
        url=web_url(fields.get("canonical_url")) or web_url(fields.get("url")),
    )


def _fields(front_matter: str) -> dict[str, Any]:
    body = "\n".join(front_matter[:LONGEST].split("\n")[1:-1])
    try:
        fields = tomllib.loads(body) if front_matter.startswith("+++") else yaml.load(body, yaml.BaseLoader)
        return {name.lower(): value for name, value in fields.items()}
    except (yaml.YAMLError, ValueError, AttributeError, RecursionError):  # broken front matter costs only the title
        return {}


def _words(value: Any) -> str:
    return "" if value is None or isinstance(value, list | dict) else str(value)


def _names(value: Any) -> str:
    people = value if isinstance(value, list) else [value]
    names = [_words(person.get("name") if isinstance(person, dict) else person) for person in people]
    return ", ".join(name for name in names if name)
