"""docs/methods.md: the reference of the API's methods and types."""

from __future__ import annotations

import json

from .methods import load_methods
from .specs import NOTICE, Json, load, referenced_name

BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "maxLength": "of length ≤"}


def type_words(schema: Json) -> str:
    if "$ref" in schema:
        name = referenced_name(schema)
        return f"[{name}](#{name.lower()})"
    if "enum" in schema:
        return ", ".join(f"`{json.dumps(value)}`" for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(type_words, schema["anyOf"]))
    kind = schema.get("type", "anything")
    if kind == "array":
        return f"list of {type_words(schema.get('items', {}))}"
    if "properties" in schema:
        return "{" + ", ".join(f"`{name}`" for name in schema["properties"]) + "}"
    if "additionalProperties" in schema:
        return f"map to {type_words(schema['additionalProperties'])}"
    bounds = " and ".join(
        f"{sign} {schema[keyword]}" for keyword, sign in BOUNDS.items() if keyword in schema
    )
    return f"{' or '.join(kind) if isinstance(kind, list) else kind} {bounds}".strip()


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])


def fields(schema: Json, head: str) -> str:
    rows = [
        [
            f"`{name}`" + ("" if name in schema["required"] else " (optional)"),
            type_words(field),
            field.get("description", ""),
        ]
        for name, field in schema["properties"].items()
    ]
    return table([head, "Type", "Meaning"], rows)


def parameter_row(param: Json) -> list[str]:
    schema = param["schema"]
    default = f"`{json.dumps(schema['default'])}`" if "default" in schema else ""
    needed = "required" if param.get("required") else default
    return [f"`{param['name']}`", type_words(schema), needed, param["description"]]


def method_section(name: str, method: Json) -> list[str]:
    words = [method["summary"], method.get("description"), method.get("websocket") and "Websocket only."]
    parts = [f"### {name}", " ".join(filter(None, words))]
    if method["params"]:
        parts.append(
            table(["Parameter", "Type", "Default", "Meaning"], list(map(parameter_row, method["params"])))
        )
    result = method["result"]
    parts.append(fields(result, "Result") if "properties" in result else f"Result: {type_words(result)}.")
    if "notifies" in method:
        notice = method["notifies"]
        parts.append(f"Notifications: `{notice['method']}`, with {type_words(notice['params'])} as `params`.")
    return parts


def type_section(name: str, schema: Json) -> list[str]:
    parts = [f"### {name}", schema.get("description", "")]
    if "properties" in schema:
        return [*parts, fields(schema, "Field")]
    choices = schema.get("anyOf", [{}])
    if not all("properties" in choice for choice in choices):
        return [*parts, f"Type: {type_words(schema)}."]
    heads = [f"`{field}`" for field in choices[0]["properties"]]
    return [
        *parts,
        table(heads, [list(map(type_words, choice["properties"].values())) for choice in choices]),
    ]


def page() -> str:
    parts = [
        f"<!-- {NOTICE} -->",
        "# API reference",
        "[The JSON API](api.md) tells how to call these.",
        "## Methods",
    ]
    for name, method in load_methods().items():
        parts += method_section(name, method)
    parts.append("## Types")
    for name, schema in load("schemas").items():
        parts += type_section(name, schema)
    return "\n\n".join(filter(None, parts)) + "\n"
