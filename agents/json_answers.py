"""Answers in JSON: the form that a role asks for, and reading what a model made of it."""

from typing import Any, TypeVar

import json_repair
from pydantic import BaseModel, Field, ValidationError, create_model

M = TypeVar("M", bound=BaseModel)


def parse_form(schema: type[M], text: str) -> M:
    """Forgives fences, chatter and stray commas, but not a cut: repair would guess at the rest."""
    ends_whole = text.strip().rstrip("`").strip().endswith("}")
    if not ends_whole and text.count("{") != text.count("}"):
        raise ValueError("the JSON is not complete")
    return schema.model_validate(_without_nulls(json_repair.loads(text)))


def reason_for(error: ValueError) -> str:
    """Why an answer cannot be used, in words for the model that gave it."""
    if not isinstance(error, ValidationError):
        return str(error)
    faults = []
    for fault in error.errors()[:3]:
        field = ".".join(map(str, fault["loc"])) or "JSON"
        faults.append(f"{field}: {fault['msg']}")
    return "; ".join(faults)


def bounded(schema: type[M], name: str, **bounds: int) -> type[M]:
    """`schema` with bounds on its list `name`, for servers that enforce them. No answer is sent back for them."""
    field: Any = (schema.model_fields[name].annotation, Field(json_schema_extra=dict(bounds)))
    return create_model(schema.__name__, __base__=schema, **{name: field})


def _without_nulls(value: Any) -> Any:
    """Models write null for a field that they have no use for."""
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value
