"""A JSON schema, narrowed to what a server can enforce. The role still validates the answer."""

from typing import Any

ANTHROPIC_LACKS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
)


def closed(schema: dict[str, Any], all_required: bool = False, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """A copy in which no object takes fields of the model's own, and that lacks the keywords in `without`."""

    def close(part: dict[str, Any]) -> dict[str, Any]:
        return closed(part, all_required, without)

    result = {keyword: value for keyword, value in schema.items() if keyword not in without}
    for keyword in ("properties", "$defs"):
        if keyword in result:
            result[keyword] = {name: close(part) for name, part in result[keyword].items()}
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if keyword in result:
            result[keyword] = [close(part) for part in result[keyword]]
    for keyword in ("items", "additionalProperties"):
        if isinstance(result.get(keyword), dict):
            result[keyword] = close(result[keyword])

    if "properties" in result:
        result["additionalProperties"] = False
        if all_required:
            result["required"] = list(result["properties"])
    return result


def strict(schema: dict[str, Any]) -> dict[str, Any]:
    """As OpenAI's strict mode wants it."""
    return closed(schema, all_required=True, without=("default",))
