"""The JSON-RPC methods as an OpenRPC document, and as the server's table of handlers."""

from __future__ import annotations

import json
import textwrap

from .specs import NOTICE, Json, SpecError, load, referenced_name

# What server/rpc/validate.c enforces. Any other keyword in a parameter would be a promise not kept.
ENFORCED = {
    "type",
    "enum",
    "minimum",
    "exclusiveMinimum",
    "maximum",
    "maxLength",
    "anyOf",
    "items",
    "default",
}


def check_enforced(method: str, schema: Json) -> None:
    for keyword in sorted(schema.keys() - ENFORCED):
        raise SpecError(f'protocol/methods/{method}.json: the server does not enforce "{keyword}"')
    for choice in schema.get("anyOf", []):
        check_enforced(method, choice)
    if "items" in schema:
        check_enforced(method, schema["items"])


def load_methods() -> dict[str, Json]:
    methods = load("methods")
    for name, method in methods.items():
        for parameter in method["params"]:
            check_enforced(name, parameter["schema"])
    return methods


def with_pointers(value: Json) -> Json:
    """Turns each reference by name into a pointer within the OpenRPC document."""
    if isinstance(value, list):
        return [with_pointers(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: f"#/components/schemas/{referenced_name(value)}" if key == "$ref" else with_pointers(item)
        for key, item in value.items()
    }


def describe(name: str, method: Json) -> Json:
    described = {"name": name, "paramStructure": "by-name"}
    described.update({key: method[key] for key in ("summary", "description", "params") if key in method})
    extensions = {f"x-{key}": method[key] for key in ("websocket", "notifies") if key in method}
    return {**described, "result": {"name": "result", "schema": method["result"]}, **extensions}


def openrpc() -> Json:
    """The document, less the release, which the server fills in."""
    return with_pointers(
        {
            "openrpc": "1.3.2",
            "info": {"title": "trainstop"},
            "methods": [describe(name, method) for name, method in load_methods().items()],
            "components": {"schemas": load("schemas")},
        }
    )


def handler(name: str) -> str:
    return "tstop_method_" + name.replace(".", "_")


def c_header() -> str:
    declarations = "\n".join(f"tstop_rpc_handler {handler(name)};" for name in load_methods())
    return f"""/* {NOTICE} */
#ifndef SERVER_METHODS_H
#define SERVER_METHODS_H

#include "server/rpc/call.h"
#include "server/server.h"

typedef tstop_status tstop_rpc_handler(tstop_server *server, tstop_rpc_call *call, tstop_error *err);

{declarations}

/* The OpenRPC document as JSON text, and a handler for each of its methods, in the same order. */
extern const unsigned char tstop_openrpc_text[];
extern tstop_rpc_handler *const tstop_rpc_handlers[];

#endif
"""


def c_source() -> str:
    # As numbers, because C promises string literals only 4,095 bytes.
    text = json.dumps(openrpc(), separators=(",", ":")).encode() + b"\0"
    numbers = textwrap.fill(", ".join(map(str, text)), 110, initial_indent="    ", subsequent_indent="    ")
    handlers = "\n".join(f"    {handler(name)}," for name in load_methods())
    return f"""/* {NOTICE} */
#include "server/methods.h"

const unsigned char tstop_openrpc_text[] = {{
{numbers}
}};

tstop_rpc_handler *const tstop_rpc_handlers[] = {{
{handlers}
}};
"""
