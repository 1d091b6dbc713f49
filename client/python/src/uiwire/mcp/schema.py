"""A tool's input schema, in the plain subset that every model provider accepts."""

from typing import Any

from pydantic import BaseModel


def input_schema(model: type[BaseModel]) -> dict[str, Any]:
    whole = model.model_json_schema()
    return _simplify(whole, whole.pop("$defs", {}))


def _simplify(schema: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """Drops titles, references, and null as a way to leave an argument out."""
    schema = dict(schema)
    if "anyOf" in schema:
        (only,) = (kind for kind in schema.pop("anyOf") if kind != {"type": "null"})
        schema = only | schema
    if "$ref" in schema:
        schema = shared[schema.pop("$ref").rpartition("/")[2]] | schema
    schema.pop("title", None)
    if schema.get("default") in (None, ""):
        schema.pop("default", None)
    if "items" in schema:
        schema["items"] = _simplify(schema["items"], shared)
    if "properties" in schema:
        schema["properties"] = {
            name: _simplify(part, shared) for name, part in schema["properties"].items()
        }
    return schema
