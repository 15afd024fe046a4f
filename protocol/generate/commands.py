"""The console's commands as C tables and structs of arguments, and as their reference page."""

from __future__ import annotations

import json
import textwrap

from .command_specs import GROUPS, STATES, Command, Parameter, load_commands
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
    constants = [
        f"TSTOP_{command.identifier}_{parameter.name}_{choice}".upper() for choice in parameter.choices
    ]
    return f"    enum {{ {', '.join(constants)} }} {parameter.name};\n"


def c_arguments(command: Command) -> str:
    fields = "".join(c_field(command, parameter) for parameter in command.parameters)
    no_fields = "    char unused; /* C has no empty struct */\n"
    return f"typedef struct {{\n{fields or no_fields}}} tstop_{command.identifier}_args;\n"


def c_header() -> str:
    commands = load_commands()
    structs = "\n".join(map(c_arguments, commands))
    members = "\n".join(
        f"    tstop_{command.identifier}_args {command.identifier}_args;" for command in commands
    )
    entries = " \\\n".join(
        f"    X({position}, {command.identifier})" for position, command in enumerate(commands)
    )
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
extern const char *const *const tstop_command_groups; /* their titles, in the order of the help */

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
        "offset": f"offsetof(tstop_{command.identifier}_args, {parameter.name})",
        "is_required": json.dumps(parameter.required),
        "takes_rest": json.dumps(parameter.rest),
        "completes": f"TSTOP_COMPLETES_{(parameter.completes or 'nothing').upper()}",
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
        "stepper_aliases": c_strings(command.stepper_aliases),
        "profiler_aliases": c_strings(command.profiler_aliases),
        "group": list(GROUPS).index(command.group),
        "summary": c_string(command.summary),
        "usage": c_string(command.usage),
        "help": c_strings(help_lines),
        "states": c_strings(command.states),
        "needs": c_strings(command.needs),
        "changes_job": json.dumps(command.changes_job),
        "lists_alone": json.dumps(command.lists_alone),
        "reads_stop": json.dumps(command.reads_stop),
        "is_stepper_only": json.dumps(command.stepper_only),
        "parameters": f"(const tstop_parameter[]){{\n{parameters}        }}" if parameters else "NULL",
        "parameter_count": len(command.parameters),
        "examples": f"(const tstop_command_example[]){{{examples}}}",
        "example_count": len(command.examples),
    }
    return c_struct(fields, " " * 4)


def c_source() -> str:
    return f"""/* {NOTICE} */
#include "protocol/command_table.h"

const char *const *const tstop_command_groups = {c_strings(list(GROUPS.values()))};

const tstop_command tstop_commands[TSTOP_COMMAND_COUNT] = {{
{"".join(map(c_command, load_commands()))}}};
"""


INTRODUCTION = """\
# Console commands

Type these in the browser's console, or send them as the `line` of [`session.command`](api.md). Those that
tfdbg has keep its names and flags.

- Words split at spaces, except inside `[...]`, quotes or backticks. The quotes around a word are dropped,
  and a backslash is an ordinary character. A line may hold 16,384 bytes.
- Flags and arguments come in any order. A long flag may be cut to a unique prefix. `--times=5`, `-t5` and
  `-ad` work, and `COMMAND --help` is `help COMMAND`.
- A command that pauses or resumes the job answers at the next stop, or when the job ends. With
  `"wait": false` it answers at once.
- `COMMAND > FILE` also writes the text to a file. A `>` inside quotes, brackets or backticks, or at the start
  of a flag's value, is an ordinary character.
- Commands that have `--stop` look at the stop that the job is held at, or else at the latest one stored.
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
    if command.reads_stop:
        states = "on a held or stored stop"
    if command.stepper_only:
        states = "inside the stepper"
    needs = f", and needs the probe's capability {code(command.needs)}" if command.needs else ""
    paragraphs.append(f"It works {states}{needs}. Its `data` is {describe_result(command.result)}.")
    return "".join(paragraph.rstrip("\n") + "\n\n" for paragraph in paragraphs)


def overview_row(command: Command) -> list[str]:
    aliases = [code(command.aliases)] if command.aliases else []
    if command.stepper_aliases:
        aliases.append(f"in the stepper {code(command.stepper_aliases)}")
    if command.profiler_aliases:
        aliases.append(f"after `run -p` {code(command.profiler_aliases)}")
    return [f"[`{command.name}`](#{command.name.replace(' ', '-')})", "; ".join(aliases), command.summary]


def reference_page() -> str:
    commands = load_commands()
    groups = {title: [each for each in commands if each.group == key] for key, title in GROUPS.items()}
    overview = "\n".join(
        table([title, "Aliases", "Does"], list(map(overview_row, members)))
        for title, members in groups.items()
        if members
    )
    sections = "".join(section(command) for members in groups.values() for command in members)
    return f"<!-- {NOTICE} -->\n{INTRODUCTION}\n{overview}\n{sections[:-1]}"
