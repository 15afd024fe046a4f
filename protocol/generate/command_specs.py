"""Reads and checks protocol/commands/*.json. The fields of the classes here are the keys of a spec."""

from __future__ import annotations

from dataclasses import dataclass, field

from .specs import Json, SpecError, load

TYPES = ("boolean", "integer", "string", "choice")
COMPLETIONS = ("command", "feed", "file", "filter", "node", "op", "tensor")
GROUPS = {  # in the order of the help
    "run": "Running",
    "repair": "Repair",
    "tensors": "Tensors",
    "graph": "Graph, source and timing",
    "filters": "Filters, breakpoints and watches",
    "rules": "Rules and policies",
    "stepper": "Stepper",
    "console": "Console",
}
STATES = ("starting", "running", "paused", "finished", "failed", "lost")
MAX_PARAMETERS = 32  # the parser keeps a bit for each


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


@dataclass
class Parameter:
    """An entry of "arguments" or of "flags"."""

    is_flag: bool
    name: str
    type: str
    help: str
    short: str | None = None
    value: str | None = None  # what the usage calls its value
    required: bool = False
    rest: bool = False  # the last argument may take several words, as they were typed
    default: int | str | None = None
    minimum: int = -(2**63) + 1
    maximum: int = 2**63 - 1
    choices: list[str] = field(default_factory=list)
    completes: str | None = None
    excludes: list[str] = field(default_factory=list)
    only_with: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require(self.type in TYPES, f"{self.name}: the type must be one of {TYPES}")
        require(self.completes in (None, *COMPLETIONS), f"{self.name}: it may complete to {COMPLETIONS}")
        require(
            (self.value is None) == (self.type == "boolean"), f'{self.name}: all but booleans name a "value"'
        )
        require(bool(self.choices) == (self.type == "choice"), f'{self.name}: only a choice has "choices"')
        require(self.is_flag or self.type != "boolean", f"{self.name}: only a flag can be a boolean")
        require(
            not self.rest or (self.type == "string" and not self.is_flag),
            f"{self.name}: only a string argument takes the rest",
        )

    @property
    def spelling(self) -> str:
        return f"--{self.name}" if self.is_flag else str(self.value)

    @property
    def short_spelling(self) -> str | None:
        return f"-{self.short}" if self.short else None

    def with_value(self, spelling: str) -> str:
        return f"{spelling} {self.value}" if self.is_flag and self.value else spelling

    @property
    def form(self) -> str:
        return self.with_value(", ".join(filter(None, [self.short_spelling, self.spelling])))

    @property
    def usage(self) -> str:
        text = self.with_value(self.short_spelling or self.spelling)
        return text if self.required else f"[{text}]"

    @property
    def meaning(self) -> str:
        if self.choices:
            marked = [f"{choice} (default)" if choice == self.default else choice for choice in self.choices]
            return f"{self.help.rstrip('.')}: {', '.join(marked)}."
        return self.help if self.default is None else f"{self.help} The default is {self.default}."


STOP_FLAG = Parameter(
    is_flag=True,
    name="stop",
    type="integer",
    value="N",
    help="Look at a stored stop: its id, or -1 for the one before the latest.",
)


@dataclass
class Example:
    line: str
    does: str


@dataclass
class Command:
    name: str  # "filter add" is a sub-command, in filter_add.json
    group: str
    summary: str
    help: list[str]  # paragraphs
    result: Json  # the schema of `data`
    examples: list[Example]
    parameters: list[Parameter]
    aliases: list[str] = field(default_factory=list)
    stepper_aliases: list[str] = field(default_factory=list)  # they win over other names inside the stepper
    profiler_aliases: list[str] = field(default_factory=list)  # and these after run -p
    stepper_only: bool = False
    reads_stop: bool = False  # it gets --stop, and uses the latest stored stop when the job is at none
    states: list[str] = field(default_factory=list)  # by default all in which it could work
    needs: list[str] = field(default_factory=list)
    changes_job: bool = False
    lists_alone: bool = False  # with no arguments it changes nothing

    def __post_init__(self) -> None:
        if self.reads_stop:
            self.parameters.append(STOP_FLAG)
        self.states = self.states or [each for each in STATES if each != "starting" or not self.reads_stop]
        require(self.group in GROUPS, f"the group must be one of {tuple(GROUPS)}")
        require(set(self.states) <= set(STATES), f"the states must be among {STATES}")
        require(bool(self.examples), "it needs an example")
        require(len(self.parameters) <= MAX_PARAMETERS, f"it may have {MAX_PARAMETERS} flags and arguments")
        names = [parameter.name for parameter in self.parameters]
        shorts = ["h", *(parameter.short for parameter in self.parameters if parameter.short)]
        require(
            len(set(names)) == len(names) and len(set(shorts)) == len(shorts), "two flags are spelt alike"
        )
        for parameter in self.parameters:
            for other in parameter.excludes + parameter.only_with:
                require(other in names, f'{parameter.name}: there is no flag "{other}"')

    @property
    def identifier(self) -> str:
        return self.name.replace(" ", "_")

    @property
    def usage(self) -> str:
        return " ".join([self.name, *(parameter.usage for parameter in self.parameters)])


def read_command(spec: Json) -> Command:
    rest = dict(spec)
    parameters = [Parameter(is_flag=False, **entry) for entry in rest.pop("arguments", [])]
    parameters += [Parameter(is_flag=True, **entry) for entry in rest.pop("flags", [])]
    examples = [Example(**entry) for entry in rest.pop("examples", [])]
    return Command(parameters=parameters, examples=examples, **rest)


def claim(owners: dict[str, str], words: list[str], name: str) -> None:
    for word in words:
        require(owners.setdefault(word, name) == name, f'"{word}" already means {owners[word]}')


def load_commands() -> list[Command]:
    commands = []
    owners: dict[str, str] = {}
    stepper_owners: dict[str, str] = {}
    profiler_owners: dict[str, str] = {}
    for name, spec in load("commands").items():
        try:
            command = read_command(spec)
            require(command.identifier == name, "the name must be the file's")
            claim(owners, [command.name, *command.aliases], name)
            claim(stepper_owners, command.stepper_aliases, name)
            claim(profiler_owners, command.profiler_aliases, name)
        except (TypeError, ValueError) as error:
            raise SpecError(f"protocol/commands/{name}.json: {error}") from error
        commands.append(command)
    return commands
