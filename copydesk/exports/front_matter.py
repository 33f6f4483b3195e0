"""Front matter: read, and written again with the author's own lines as they were typed."""

import json
import tomllib

import yaml

from copydesk.exports.article import Meta

YAML, TOML = "---", "+++"


def fields_of(block: str) -> Meta | None:
    """None if it is not YAML or TOML with named keys."""
    inside = "\n".join(block.split("\n")[1:-1]) + "\n"
    try:
        fields = tomllib.loads(inside) if block.startswith(TOML) else yaml.safe_load(inside)
    except (yaml.YAMLError, ValueError):
        return None
    if fields is None:
        return {}
    return fields if isinstance(fields, dict) else None


def front_matter(meta: Meta, typed: str = "") -> str:
    """A block of the fields of `meta` that are not None. Where `typed` already says the same, its lines stay."""
    wanted = {key: value for key, value in meta.items() if value is not None}
    own = fields_of(typed)
    if own:
        changed = {key: value for key, value in wanted.items() if own.get(key) != value}
        stale = [key for key, value in own.items() if wanted.get(key) != value]
        block = _amended(typed, stale, changed)
        if fields_of(block) == {key: value for key, value in own.items() if key not in stale} | changed:
            return block + "\n\n"
    return "\n".join([YAML, *_lines(wanted, ": "), YAML]) + "\n\n"


def _amended(typed: str, stale: list[str], changed: Meta) -> str:
    opener, *lines, _ = typed.split("\n")
    new = {key: value for key, value in changed.items() if key not in stale}
    if opener.startswith(TOML):  # new keys go first, since below a [table] they would belong to it
        return "\n".join([TOML, *_lines(new, " = "), *_replaced(lines, stale, changed, " = "), TOML])
    return "\n".join([YAML, *_replaced(lines, stale, changed, ": "), *_lines(new, ": "), YAML])


def _replaced(lines: list[str], stale: list[str], changed: Meta, sign: str) -> list[str]:
    """A stale key's lines go, and its new value takes their place."""
    result: list[str] = []
    is_stale = False
    for at, line in enumerate(lines):
        if line.startswith("["):  # TOML's tables have keys of their own
            return result + lines[at:]
        goes_on = line.startswith((" ", "\t", "- ", "]"))
        if not goes_on:
            key = line.partition(sign.strip())[0].strip("\"' ")
            is_stale = key in stale
            if is_stale and key in changed:
                result += _lines({key: changed[key]}, sign)
        if not is_stale:
            result.append(line)
    return result


def _lines(fields: Meta, sign: str) -> list[str]:
    """As JSON, a value is always quoted and on one line, and both YAML and TOML read it."""
    lines = []
    for key, value in fields.items():
        name = key if str(key).isidentifier() else json.dumps(str(key), ensure_ascii=False)
        lines.append(name + sign + json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
    return lines
