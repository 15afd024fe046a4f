"""The console's commands as C tables and structs of arguments, and as their reference page."""

from __future__ import annotations

import json
import textwrap

from .command_specs import STATES, Command, Parameter, load_commands
from .specs import NOTICE, Json

HELP_WIDTH = 100
C_TYPES = {"boolean": "bool ", "integer": "int64_t ", "string": "const char *"}


def c_string(text: str | None) -> str:
    return "NULL" if text is None else json.dumps(text, ensure_ascii=False).replace("??", "?\\?")


def c_strings(texts: list[str]) -> str:
    return f"(const char *const[]){{{', '.join(map(c_string, [*texts, None]))}}}"


def c_struct(fields: dict[str, object], indent: str) -> str:
    lines = [f"{indent}    .{name} = {value},\n" for name, value in fields.items()]
    return f"{indent}{{\n{''.join(lines)}{indent}}},\n"


def c_field(command: Command, parameter: Parameter) -> str:
    if parameter.type != "choice":
        return f"    {C_TYPES[parameter.type]}{parameter.name};\n"
    constants = [f"TSTOP_{command.name}_{parameter.name}_{choice}".upper() for choice in parameter.choices]
    return f"    enum {{ {', '.join(constants)} }} {parameter.name};\n"


def c_arguments(command: Command) -> str:
    fields = "".join(c_field(command, parameter) for parameter in command.parameters)
    no_fields = "    char unused; /* C has no empty struct */\n"
    return f"typedef struct {{\n{fields or no_fields}}} tstop_{command.name}_args;\n"


def c_header() -> str:
    commands = load_commands()
    structs = "\n".join(map(c_arguments, commands))
    members = "\n".join(f"    tstop_{command.name}_args {command.name}_args;" for command in commands)
    entries = " \\\n".join(f"    X({position}, {command.name})" for position, command in enumerate(commands))
    return f"""/* {NOTICE} */
#ifndef PROTOCOL_COMMAND_TABLE_H
#define PROTOCOL_COMMAND_TABLE_H

#include "protocol/command_spec.h"

{structs}
typedef union {{
{members}
}} tstop_command_args;

enum {{ TSTOP_COMMAND_COUNT = {len(commands)} }};
extern const tstop_command tstop_commands[TSTOP_COMMAND_COUNT];

/* X(position in tstop_commands, name) for each command. */
#define TSTOP_EACH_COMMAND(X) \\
{entries}

#endif
"""


def c_parameter(command: Command, parameter: Parameter) -> str:
    def bits(names: list[str]) -> int:
        return sum(1 << position for position, other in enumerate(command.parameters) if other.name in names)

    fields: dict[str, object] = {
        "name": c_string(parameter.spelling),
        "short_name": c_string(parameter.short_spelling),
        "form": c_string(parameter.form),
        "help": c_string(parameter.meaning),
        "type": f"TSTOP_PARAMETER_{parameter.type.upper()}",
        "offset": f"offsetof(tstop_{command.name}_args, {parameter.name})",
        "is_required": json.dumps(parameter.required),
        "default_value": c_string(None if parameter.default is None else str(parameter.default)),
        "minimum": parameter.minimum,
        "maximum": parameter.maximum,
        "choices": c_strings(parameter.choices),
        "excludes": bits(parameter.excludes),
        "only_with": bits(parameter.only_with),
    }
    return c_struct(fields, " " * 12)


def c_command(command: Command) -> str:
    help_lines = "\n\n".join(textwrap.fill(paragraph, HELP_WIDTH) for paragraph in command.help).split("\n")
    parameters = "".join(c_parameter(command, parameter) for parameter in command.parameters)
    examples = ", ".join(f"{{{c_string(each.line)}, {c_string(each.does)}}}" for each in command.examples)
    fields: dict[str, object] = {
        "name": c_string(command.name),
        "aliases": c_strings(command.aliases),
        "summary": c_string(command.summary),
        "usage": c_string(command.usage),
        "help": c_strings(help_lines),
        "states": c_strings(command.states),
        "needs": c_strings(command.needs),
        "changes_job": json.dumps(command.changes_job),
        "parameters": f"(const tstop_parameter[]){{\n{parameters}        }}" if parameters else "NULL",
        "parameter_count": len(command.parameters),
        "examples": f"(const tstop_command_example[]){{{examples}}}",
        "example_count": len(command.examples),
    }
    return c_struct(fields, " " * 4)


def c_source() -> str:
    return f"""/* {NOTICE} */
#include "protocol/command_table.h"

const tstop_command tstop_commands[TSTOP_COMMAND_COUNT] = {{
{"".join(map(c_command, load_commands()))}}};
"""


INTRODUCTION = """\
# Console commands

Type these in the browser's console, or send them as the `line` of [`session.command`](api.md). Those that
tfdbg has keep its names and flags.

- Words split at spaces, except inside `[...]` or quotes. The quotes around a word are dropped, and a
  backslash is an ordinary character. A line may hold 16,384 bytes.
- Flags and arguments come in any order. A long flag may be cut to a unique prefix. `--times=5`, `-t5` and
  `-ad` work, and `COMMAND --help` is `help COMMAND`.
- A command that pauses or resumes the job answers at the next stop, or when the job ends. With
  `"wait": false` it answers at once.
- Each reply has `text` for people and `data` for scripts.

To add a command, write `protocol/commands/NAME.json` and `server/commands/NAME.c`. The keys of a spec are in
`protocol/generate/command_specs.py`, and what a handler sees is in `server/console/command.h`.
"""


def table(heads: list[str], rows: list[list[str]]) -> str:
    cells = [heads, ["---"] * len(heads), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in cells)


def code(words: list[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def describe_result(result: Json) -> str:
    if "$ref" in result:
        return f"a [{result['$ref']}](../protocol/schemas/{result['$ref']}.json)"
    return f"an object with {code(list(result['properties']))}"


def section(command: Command) -> str:
    paragraphs = [f"## {command.name}", f"```\n{command.usage}\n```", command.summary]
    paragraphs += [text.replace("*", "\\*") for text in command.help]
    if command.parameters:
        rows = [[f"`{parameter.form}`", parameter.meaning] for parameter in command.parameters]
        paragraphs.append(table(["Argument or flag", "Meaning"], rows))
    paragraphs.append(
        table(["Example", "Does"], [[f"`{each.line}`", each.does] for each in command.examples])
    )
    states = "in any state" if len(command.states) == len(STATES) else "while " + " or ".join(command.states)
    needs = f", and needs the probe's capability {code(command.needs)}" if command.needs else ""
    paragraphs.append(f"It works {states}{needs}. Its `data` is {describe_result(command.result)}.")
    return "".join(paragraph.rstrip("\n") + "\n\n" for paragraph in paragraphs)


def reference_page() -> str:
    commands = load_commands()
    rows = [[f"[`{each.name}`](#{each.name})", code(each.aliases), each.summary] for each in commands]
    overview = table(["Command", "Aliases", "Does"], rows)
    return f"<!-- {NOTICE} -->\n{INTRODUCTION}\n{overview}\n{''.join(map(section, commands))[:-1]}"
