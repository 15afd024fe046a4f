"""The API's types for the web UI."""

from __future__ import annotations

import json

from .methods import load_methods
from .specs import NOTICE, Json, load, referenced_name

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def type_name(name: str) -> str:
    """Keeps a schema from hiding one of JavaScript's own types."""
    return "JsonNumber" if name == "Number" else name


def comment(schema: Json, indent: str) -> str:
    return f"{indent}/** {schema['description']} */\n" if "description" in schema else ""


def object_type(schema: Json, indent: str) -> str:
    if not schema.get("properties"):
        return f"Record<string, {type_of(schema.get('additionalProperties', {}), indent)}>"
    inner = indent + "  "
    fields = ""
    for name, field in schema["properties"].items():
        key = name if name.isidentifier() else json.dumps(name)
        mark = "" if name in schema.get("required", []) else "?"
        fields += f"{comment(field, inner)}{inner}{key}{mark}: {type_of(field, inner)};\n"
    return f"{{\n{fields}{indent}}}"


def type_of(schema: Json, indent: str = "") -> str:
    if not isinstance(schema, dict):
        return "unknown" if schema else "never"
    if "$ref" in schema:
        return type_name(referenced_name(schema))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(type_of(choice, indent) for choice in schema["anyOf"])
    kind = schema.get("type")
    if isinstance(kind, list):
        return " | ".join(type_of({**schema, "type": one}, indent) for one in kind)
    if kind == "array":
        return f"Array<{type_of(schema.get('items', {}), indent)}>"
    if kind == "object":
        return object_type(schema, indent)
    return SCALARS.get(str(kind), "unknown")


def record(fields: dict[str, Json]) -> Json:
    return {"type": "object", "required": list(fields), "properties": fields}


def params_schema(method: Json) -> Json:
    params = method["params"]
    return {
        "type": "object",
        "required": [param["name"] for param in params if param.get("required")],
        "properties": {p["name"]: {**p["schema"], "description": p["description"]} for p in params},
        "additionalProperties": False,
    }


def source() -> str:
    methods = load_methods()
    notifications = [method["notifies"] for method in methods.values() if "notifies" in method]
    calls = {name: record({"params": params_schema(m), "result": m["result"]}) for name, m in methods.items()}
    types = {
        **load("schemas"),
        "Methods": record(calls),
        "Notification": {
            "anyOf": [
                record({"method": {"enum": [n["method"]]}, "params": n["params"]}) for n in notifications
            ]
        },
        "CommandData": record({name: command["result"] for name, command in load("commands").items()}),
    }
    declarations = [
        f"{comment(schema, '')}export type {type_name(name)} = {type_of(schema)};\n"
        for name, schema in types.items()
    ]
    return "\n".join([f"// {NOTICE}\n", *declarations])
