# Generated from the specs in protocol/ by `python3 -m protocol.generate`. Do not edit.
from abc import ABCMeta
from collections.abc import Iterable, MutableSequence
from typing import Any, Final, TypeVar

from typing_extensions import Self

_T = TypeVar("_T")

class Message:
    def SerializeToString(self, *, deterministic: bool = ...) -> bytes: ...
    def ParseFromString(self, data: bytes) -> int: ...
    @classmethod
    def FromString(cls, data: bytes) -> Self: ...
    def ByteSize(self) -> int: ...
    def CopyFrom(self, other: Self) -> None: ...
    def MergeFrom(self, other: Self) -> None: ...
    def Clear(self) -> None: ...
    def ClearField(self, name: str) -> None: ...
    def HasField(self, name: str) -> bool: ...
    def WhichOneof(self, name: str) -> str | None: ...
    def SetInParent(self) -> None: ...
    def ListFields(self) -> list[tuple[Any, Any]]: ...
    DESCRIPTOR: Any

class DecodeError(Exception): ...

class _Messages(MutableSequence[_T], metaclass=ABCMeta):
    def add(self, **fields: object) -> _T: ...

class _Enum:
    def Name(self, number: int) -> str: ...
    def Value(self, name: str) -> int: ...
    def keys(self) -> list[str]: ...
    def values(self) -> list[int]: ...
    def items(self) -> list[tuple[str, int]]: ...

Role: _Enum
ROLE_COMPUTED: Final = 0
ROLE_FEED: Final = 1
ROLE_CONSTANT: Final = 2
ROLE_VARIABLE: Final = 3
ROLE_SLOT: Final = 4
ROLE_HYPERPARAMETER: Final = 5
ROLE_UPDATE: Final = 6

Phase: _Enum
PHASE_FORWARD: Final = 0
PHASE_BACKWARD: Final = 1
PHASE_UPDATE: Final = 2
PHASE_INPUT: Final = 3
PHASE_PARAMETER: Final = 4

class ProbeMessage(Message):
    job_id: str
    rank: int
    sequence: int
    command_id: int
    log: str
    @property
    def hello(self) -> Hello: ...
    @property
    def graph(self) -> Graph: ...
    @property
    def metrics(self) -> Metrics: ...
    @property
    def summaries(self) -> Summaries: ...
    @property
    def stop(self) -> Stop: ...
    @property
    def resumed(self) -> Resumed: ...
    @property
    def goodbye(self) -> Goodbye: ...
    @property
    def done(self) -> Done: ...
    @property
    def failure(self) -> Failure: ...
    @property
    def chunk(self) -> Chunk: ...
    @property
    def summary(self) -> Summary: ...
    @property
    def skipped(self) -> Incident: ...
    @property
    def instruments(self) -> Instruments: ...
    @property
    def matches(self) -> Matches: ...
    @property
    def journal(self) -> JournalEntry: ...
    @property
    def evaluation(self) -> Evaluation: ...
    @property
    def applied(self) -> Applied: ...
    @property
    def hyperparameters(self) -> Hyperparameters: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def warning(self) -> Warning: ...
    @property
    def policies(self) -> Policies: ...
    @property
    def scanned(self) -> Scanned: ...
    @property
    def explained(self) -> Incident: ...
    def __init__(self, *, job_id: str | None = ..., rank: int | None = ..., sequence: int | None = ..., command_id: int | None = ..., log: str | None = ..., hello: Hello | None = ..., graph: Graph | None = ..., metrics: Metrics | None = ..., summaries: Summaries | None = ..., stop: Stop | None = ..., resumed: Resumed | None = ..., goodbye: Goodbye | None = ..., done: Done | None = ..., failure: Failure | None = ..., chunk: Chunk | None = ..., summary: Summary | None = ..., skipped: Incident | None = ..., instruments: Instruments | None = ..., matches: Matches | None = ..., journal: JournalEntry | None = ..., evaluation: Evaluation | None = ..., applied: Applied | None = ..., hyperparameters: Hyperparameters | None = ..., rules: Rules | None = ..., warning: Warning | None = ..., policies: Policies | None = ..., scanned: Scanned | None = ..., explained: Incident | None = ...) -> None: ...

class ServerMessage(Message):
    command_id: int
    @property
    def welcome(self) -> Welcome: ...
    @property
    def refusal(self) -> Failure: ...
    @property
    def ack(self) -> Ack: ...
    @property
    def resume(self) -> Resume: ...
    @property
    def pause(self) -> Pause: ...
    @property
    def read(self) -> Read: ...
    @property
    def summarize(self) -> Summarize: ...
    @property
    def extend(self) -> Extend: ...
    @property
    def add_instrument(self) -> Instrument: ...
    @property
    def remove_instruments(self) -> RemoveInstruments: ...
    @property
    def list_instruments(self) -> ListInstruments: ...
    @property
    def test_filter(self) -> TestFilter: ...
    @property
    def change_rule(self) -> Rule: ...
    @property
    def list_rules(self) -> ListRules: ...
    @property
    def write(self) -> Write: ...
    @property
    def apply(self) -> Apply: ...
    @property
    def list_hyperparameters(self) -> ListHyperparameters: ...
    @property
    def edit_policies(self) -> EditPolicies: ...
    @property
    def scan(self) -> Scan: ...
    @property
    def explain(self) -> Explain: ...
    def __init__(self, *, command_id: int | None = ..., welcome: Welcome | None = ..., refusal: Failure | None = ..., ack: Ack | None = ..., resume: Resume | None = ..., pause: Pause | None = ..., read: Read | None = ..., summarize: Summarize | None = ..., extend: Extend | None = ..., add_instrument: Instrument | None = ..., remove_instruments: RemoveInstruments | None = ..., list_instruments: ListInstruments | None = ..., test_filter: TestFilter | None = ..., change_rule: Rule | None = ..., list_rules: ListRules | None = ..., write: Write | None = ..., apply: Apply | None = ..., list_hyperparameters: ListHyperparameters | None = ..., edit_policies: EditPolicies | None = ..., scan: Scan | None = ..., explain: Explain | None = ...) -> None: ...

class Hello(Message):
    protocol_version: int
    name: str
    framework: str
    probe_version: str
    @property
    def capabilities(self) -> MutableSequence[str]: ...
    ranks: int
    host: str
    pid: int
    @property
    def labels(self) -> _Messages[Pair]: ...
    @property
    def filters(self) -> MutableSequence[str]: ...
    stop_id: int
    mode: str
    def __init__(self, *, protocol_version: int | None = ..., name: str | None = ..., framework: str | None = ..., probe_version: str | None = ..., capabilities: Iterable[str] | None = ..., ranks: int | None = ..., host: str | None = ..., pid: int | None = ..., labels: Iterable[Pair] | None = ..., filters: Iterable[str] | None = ..., stop_id: int | None = ..., mode: str | None = ...) -> None: ...

class Pair(Message):
    key: str
    value: str
    def __init__(self, *, key: str | None = ..., value: str | None = ...) -> None: ...

class Welcome(Message):
    protocol_version: int
    session_id: str
    sequence: int
    def __init__(self, *, protocol_version: int | None = ..., session_id: str | None = ..., sequence: int | None = ...) -> None: ...

class Ack(Message):
    sequence: int
    def __init__(self, *, sequence: int | None = ...) -> None: ...

class Done(Message):
    def __init__(self) -> None: ...

class Failure(Message):
    status: int
    message: str
    def __init__(self, *, status: int | None = ..., message: str | None = ...) -> None: ...

class Goodbye(Message):
    exit_status: int
    message: str
    step: int
    @property
    def incident(self) -> Incident: ...
    def __init__(self, *, exit_status: int | None = ..., message: str | None = ..., step: int | None = ..., incident: Incident | None = ...) -> None: ...

class Graph(Message):
    id: int
    @property
    def nodes(self) -> _Messages[Node]: ...
    @property
    def sources(self) -> _Messages[Source]: ...
    seed: int
    build: str
    def __init__(self, *, id: int | None = ..., nodes: Iterable[Node] | None = ..., sources: Iterable[Source] | None = ..., seed: int | None = ..., build: str | None = ...) -> None: ...

class Source(Message):
    path: str
    text: str
    problem: str
    def __init__(self, *, path: str | None = ..., text: str | None = ..., problem: str | None = ...) -> None: ...

class Node(Message):
    name: str
    op: str
    role: int
    phase: int
    @property
    def inputs(self) -> _Messages[Input]: ...
    @property
    def controls(self) -> MutableSequence[int]: ...
    outputs: int
    @property
    def attributes(self) -> _Messages[Pair]: ...
    file: str
    line: int
    device: str
    forward: str
    per_sample: bool
    @property
    def settings(self) -> _Messages[Setting]: ...
    @property
    def loss(self) -> Input: ...
    def __init__(self, *, name: str | None = ..., op: str | None = ..., role: int | None = ..., phase: int | None = ..., inputs: Iterable[Input] | None = ..., controls: Iterable[int] | None = ..., outputs: int | None = ..., attributes: Iterable[Pair] | None = ..., file: str | None = ..., line: int | None = ..., device: str | None = ..., forward: str | None = ..., per_sample: bool | None = ..., settings: Iterable[Setting] | None = ..., loss: Input | None = ...) -> None: ...

class Setting(Message):
    Kind: _Enum
    INTEGER: Final = 0
    REAL: Final = 1
    INTEGERS: Final = 2
    DTYPE: Final = 3
    name: str
    kind: int
    integer: int
    real: float
    @property
    def integers(self) -> MutableSequence[int]: ...
    def __init__(self, *, name: str | None = ..., kind: int | None = ..., integer: int | None = ..., real: float | None = ..., integers: Iterable[int] | None = ...) -> None: ...

class Input(Message):
    node: int
    output: int
    shape_only: bool
    def __init__(self, *, node: int | None = ..., output: int | None = ..., shape_only: bool | None = ...) -> None: ...

class Metrics(Message):
    @property
    def steps(self) -> MutableSequence[int]: ...
    @property
    def times(self) -> MutableSequence[float]: ...
    @property
    def series(self) -> _Messages[Series]: ...
    dropped: int
    @property
    def layers(self) -> LayerNorms: ...
    def __init__(self, *, steps: Iterable[int] | None = ..., times: Iterable[float] | None = ..., series: Iterable[Series] | None = ..., dropped: int | None = ..., layers: LayerNorms | None = ...) -> None: ...

class LayerNorms(Message):
    @property
    def names(self) -> MutableSequence[str]: ...
    @property
    def first_steps(self) -> MutableSequence[int]: ...
    @property
    def last_steps(self) -> MutableSequence[int]: ...
    @property
    def norms(self) -> MutableSequence[float]: ...
    def __init__(self, *, names: Iterable[str] | None = ..., first_steps: Iterable[int] | None = ..., last_steps: Iterable[int] | None = ..., norms: Iterable[float] | None = ...) -> None: ...

class Series(Message):
    name: str
    @property
    def values(self) -> MutableSequence[float]: ...
    def __init__(self, *, name: str | None = ..., values: Iterable[float] | None = ...) -> None: ...

class Evaluation(Message):
    step: int
    @property
    def scores(self) -> _Messages[Score]: ...
    def __init__(self, *, step: int | None = ..., scores: Iterable[Score] | None = ...) -> None: ...

class Score(Message):
    name: str
    value: float
    def __init__(self, *, name: str | None = ..., value: float | None = ...) -> None: ...

class Summary(Message):
    count: int
    nan: int
    positive_inf: int
    negative_inf: int
    negative: int
    zero: int
    min: float
    max: float
    mean: float
    variance: float
    def __init__(self, *, count: int | None = ..., nan: int | None = ..., positive_inf: int | None = ..., negative_inf: int | None = ..., negative: int | None = ..., zero: int | None = ..., min: float | None = ..., max: float | None = ..., mean: float | None = ..., variance: float | None = ...) -> None: ...

class Tensor(Message):
    node: int
    output: int
    dtype: int
    @property
    def shape(self) -> MutableSequence[int]: ...
    @property
    def summary(self) -> Summary: ...
    start: float
    duration: float
    in_run: bool
    matched: bool
    unwatched: bool
    injected: bool
    def __init__(self, *, node: int | None = ..., output: int | None = ..., dtype: int | None = ..., shape: Iterable[int] | None = ..., summary: Summary | None = ..., start: float | None = ..., duration: float | None = ..., in_run: bool | None = ..., matched: bool | None = ..., unwatched: bool | None = ..., injected: bool | None = ...) -> None: ...

class Summaries(Message):
    stop_id: int
    @property
    def tensors(self) -> _Messages[Tensor]: ...
    def __init__(self, *, stop_id: int | None = ..., tensors: Iterable[Tensor] | None = ...) -> None: ...

class Run(Message):
    number: int
    step: int
    is_training: bool
    @property
    def fetches(self) -> MutableSequence[str]: ...
    @property
    def feeds(self) -> MutableSequence[str]: ...
    draw: int
    clip_norm: float
    is_loose: bool
    def __init__(self, *, number: int | None = ..., step: int | None = ..., is_training: bool | None = ..., fetches: Iterable[str] | None = ..., feeds: Iterable[str] | None = ..., draw: int | None = ..., clip_norm: float | None = ..., is_loose: bool | None = ...) -> None: ...

class Stop(Message):
    Reason: _Enum
    START: Final = 0
    PAUSE: Final = 1
    RUN: Final = 2
    FILTER: Final = 3
    INCIDENT: Final = 4
    BREAKPOINT: Final = 30
    STEPPER: Final = 40
    RULE: Final = 150
    id: int
    reason: int
    graph_id: int
    @property
    def run(self) -> Run: ...
    computed: bool
    filter: str
    @property
    def incident(self) -> Incident: ...
    timeout: float
    extension: float
    outlook: str
    finding: str
    @property
    def loss(self) -> Score: ...
    @property
    def breakpoints(self) -> _Messages[Instrument]: ...
    @property
    def untested(self) -> Untested: ...
    profiled: bool
    narrowed: bool
    @property
    def stepper(self) -> Stepper: ...
    @property
    def origins(self) -> Origins: ...
    parting: bool
    def __init__(self, *, id: int | None = ..., reason: int | None = ..., graph_id: int | None = ..., run: Run | None = ..., computed: bool | None = ..., filter: str | None = ..., incident: Incident | None = ..., timeout: float | None = ..., extension: float | None = ..., outlook: str | None = ..., finding: str | None = ..., loss: Score | None = ..., breakpoints: Iterable[Instrument] | None = ..., untested: Untested | None = ..., profiled: bool | None = ..., narrowed: bool | None = ..., stepper: Stepper | None = ..., origins: Origins | None = ..., parting: bool | None = ...) -> None: ...

class Incident(Message):
    step: int
    rank: int
    phase: int
    @property
    def chain(self) -> _Messages[Link]: ...
    @property
    def samples(self) -> MutableSequence[int]: ...
    weights_intact: bool
    summary: str
    @property
    def records(self) -> _Messages[Origin]: ...
    @property
    def explanation(self) -> Explanation: ...
    def __init__(self, *, step: int | None = ..., rank: int | None = ..., phase: int | None = ..., chain: Iterable[Link] | None = ..., samples: Iterable[int] | None = ..., weights_intact: bool | None = ..., summary: str | None = ..., records: Iterable[Origin] | None = ..., explanation: Explanation | None = ...) -> None: ...

class Origin(Message):
    row: int
    file: str
    record: int
    line: int
    number: int
    def __init__(self, *, row: int | None = ..., file: str | None = ..., record: int | None = ..., line: int | None = ..., number: int | None = ...) -> None: ...

class Origins(Message):
    @property
    def files(self) -> MutableSequence[str]: ...
    @property
    def file(self) -> MutableSequence[int]: ...
    @property
    def record(self) -> MutableSequence[int]: ...
    @property
    def line(self) -> MutableSequence[int]: ...
    @property
    def number(self) -> MutableSequence[int]: ...
    def __init__(self, *, files: Iterable[str] | None = ..., file: Iterable[int] | None = ..., record: Iterable[int] | None = ..., line: Iterable[int] | None = ..., number: Iterable[int] | None = ...) -> None: ...

class Explanation(Message):
    kind: str
    heading: str
    cause: str
    @property
    def leads(self) -> _Messages[Element]: ...
    @property
    def element(self) -> Element: ...
    @property
    def inputs(self) -> _Messages[Element]: ...
    source: str
    batch_size: int
    @property
    def outline(self) -> MutableSequence[int]: ...
    @property
    def trends(self) -> _Messages[Trend]: ...
    last_op: str
    fix: str
    def __init__(self, *, kind: str | None = ..., heading: str | None = ..., cause: str | None = ..., leads: Iterable[Element] | None = ..., element: Element | None = ..., inputs: Iterable[Element] | None = ..., source: str | None = ..., batch_size: int | None = ..., outline: Iterable[int] | None = ..., trends: Iterable[Trend] | None = ..., last_op: str | None = ..., fix: str | None = ...) -> None: ...

class Element(Message):
    tensor: str
    @property
    def index(self) -> MutableSequence[int]: ...
    value: float
    remark: str
    def __init__(self, *, tensor: str | None = ..., index: Iterable[int] | None = ..., value: float | None = ..., remark: str | None = ...) -> None: ...

class Trend(Message):
    name: str
    first_step: int
    last_step: int
    first: float
    last: float
    def __init__(self, *, name: str | None = ..., first_step: int | None = ..., last_step: int | None = ..., first: float | None = ..., last: float | None = ...) -> None: ...

class Link(Message):
    op: str
    tensor: str
    file: str
    line: int
    @property
    def summary(self) -> Summary: ...
    def __init__(self, *, op: str | None = ..., tensor: str | None = ..., file: str | None = ..., line: int | None = ..., summary: Summary | None = ...) -> None: ...

class Resumed(Message):
    stop_id: int
    def __init__(self, *, stop_id: int | None = ...) -> None: ...

class Resume(Message):
    Mode: _Enum
    CONTINUE: Final = 0
    WATCH: Final = 1
    UNWATCHED: Final = 2
    FILTER: Final = 3
    SKIP: Final = 4
    END: Final = 5
    STEP: Final = 40
    INJECT: Final = 41
    FINISH: Final = 42
    stop_id: int
    mode: int
    runs: int
    filter: str
    ignored_nodes: bytes
    ignored_dtypes: int
    profile: bool
    client: str
    position: int
    @property
    def injection(self) -> Injection: ...
    def __init__(self, *, stop_id: int | None = ..., mode: int | None = ..., runs: int | None = ..., filter: str | None = ..., ignored_nodes: bytes | None = ..., ignored_dtypes: int | None = ..., profile: bool | None = ..., client: str | None = ..., position: int | None = ..., injection: Injection | None = ...) -> None: ...

class Pause(Message):
    def __init__(self) -> None: ...

class Extend(Message):
    stop_id: int
    def __init__(self, *, stop_id: int | None = ...) -> None: ...

class Range(Message):
    start: int
    step: int
    count: int
    def __init__(self, *, start: int | None = ..., step: int | None = ..., count: int | None = ...) -> None: ...

class Slice(Message):
    stop_id: int
    tensor: int
    @property
    def ranges(self) -> _Messages[Range]: ...
    def __init__(self, *, stop_id: int | None = ..., tensor: int | None = ..., ranges: Iterable[Range] | None = ...) -> None: ...

class Read(Message):
    @property
    def slice(self) -> Slice: ...
    first: int
    count: int
    def __init__(self, *, slice: Slice | None = ..., first: int | None = ..., count: int | None = ...) -> None: ...

class Chunk(Message):
    data: bytes
    def __init__(self, *, data: bytes | None = ...) -> None: ...

class Summarize(Message):
    @property
    def slice(self) -> Slice: ...
    def __init__(self, *, slice: Slice | None = ...) -> None: ...

class Explain(Message):
    stop_id: int
    tensor: int
    position: int
    def __init__(self, *, stop_id: int | None = ..., tensor: int | None = ..., position: int | None = ...) -> None: ...

class Scan(Message):
    @property
    def slice(self) -> Slice: ...
    @property
    def pool(self) -> Pool: ...
    @property
    def bins(self) -> Bins: ...
    @property
    def search(self) -> Search: ...
    def __init__(self, *, slice: Slice | None = ..., pool: Pool | None = ..., bins: Bins | None = ..., search: Search | None = ...) -> None: ...

class Pool(Message):
    @property
    def block(self) -> MutableSequence[int]: ...
    def __init__(self, *, block: Iterable[int] | None = ...) -> None: ...

class Bins(Message):
    count: int
    min: float
    max: float
    def __init__(self, *, count: int | None = ..., min: float | None = ..., max: float | None = ...) -> None: ...

class Search(Message):
    Target: _Enum
    NON_FINITE: Final = 0
    NOT_A_NUMBER: Final = 1
    INFINITE: Final = 2
    LARGEST: Final = 3
    SMALLEST: Final = 4
    LARGEST_MAGNITUDE: Final = 5
    target: int
    first: int
    count: int
    backward: bool
    def __init__(self, *, target: int | None = ..., first: int | None = ..., count: int | None = ..., backward: bool | None = ...) -> None: ...

class Scanned(Message):
    values: bytes
    flags: bytes
    @property
    def counts(self) -> MutableSequence[int]: ...
    found: bool
    position: int
    value: float
    def __init__(self, *, values: bytes | None = ..., flags: bytes | None = ..., counts: Iterable[int] | None = ..., found: bool | None = ..., position: int | None = ..., value: float | None = ...) -> None: ...

class Expression(Message):
    text: str
    @property
    def terms(self) -> _Messages[Term]: ...
    def __init__(self, *, text: str | None = ..., terms: Iterable[Term] | None = ...) -> None: ...

class Term(Message):
    Kind: _Enum
    INTEGER: Final = 0
    FLOAT: Final = 1
    BOOL: Final = 2
    STRING: Final = 3
    NONE: Final = 4
    ELLIPSIS: Final = 5
    NAME: Final = 6
    TENSOR: Final = 7
    ATTRIBUTE: Final = 8
    CALL: Final = 9
    KEYWORD: Final = 10
    SUBSCRIPT: Final = 11
    SLICE: Final = 12
    TUPLE: Final = 13
    LIST: Final = 14
    UNARY: Final = 15
    BINARY: Final = 16
    CHAIN: Final = 17
    LINK: Final = 18
    CONDITIONAL: Final = 19
    kind: int
    items: int
    op: str
    offset: int
    integer: int
    real: float
    text: str
    def __init__(self, *, kind: int | None = ..., items: int | None = ..., op: str | None = ..., offset: int | None = ..., integer: int | None = ..., real: float | None = ..., text: str | None = ...) -> None: ...

class Instrument(Message):
    Kind: _Enum
    FILTER: Final = 0
    BREAK_NODE: Final = 1
    BREAK_STEP: Final = 2
    BREAK_CONDITION: Final = 3
    WATCH: Final = 4
    kind: int
    name: str
    step: int
    @property
    def expression(self) -> Expression: ...
    id: int
    runs: int
    hits: int
    failure: str
    def __init__(self, *, kind: int | None = ..., name: str | None = ..., step: int | None = ..., expression: Expression | None = ..., id: int | None = ..., runs: int | None = ..., hits: int | None = ..., failure: str | None = ...) -> None: ...

class Instruments(Message):
    @property
    def instruments(self) -> _Messages[Instrument]: ...
    def __init__(self, *, instruments: Iterable[Instrument] | None = ...) -> None: ...

class RemoveInstruments(Message):
    @property
    def ids(self) -> MutableSequence[int]: ...
    def __init__(self, *, ids: Iterable[int] | None = ...) -> None: ...

class ListInstruments(Message):
    def __init__(self) -> None: ...

class TestFilter(Message):
    stop_id: int
    filter: str
    def __init__(self, *, stop_id: int | None = ..., filter: str | None = ...) -> None: ...

class Matches(Message):
    @property
    def tensors(self) -> MutableSequence[int]: ...
    @property
    def untested(self) -> Untested: ...
    def __init__(self, *, tensors: Iterable[int] | None = ..., untested: Untested | None = ...) -> None: ...

class Untested(Message):
    filter: str
    count: int
    failure: str
    def __init__(self, *, filter: str | None = ..., count: int | None = ..., failure: str | None = ...) -> None: ...

class Rule(Message):
    name: str
    off: bool
    threshold: float
    window: int
    @property
    def expression(self) -> Expression: ...
    remove: bool
    built_in: bool
    meaning: str
    firings: int
    last_step: int
    failure: str
    def __init__(self, *, name: str | None = ..., off: bool | None = ..., threshold: float | None = ..., window: int | None = ..., expression: Expression | None = ..., remove: bool | None = ..., built_in: bool | None = ..., meaning: str | None = ..., firings: int | None = ..., last_step: int | None = ..., failure: str | None = ...) -> None: ...

class Rules(Message):
    @property
    def rules(self) -> _Messages[Rule]: ...
    def __init__(self, *, rules: Iterable[Rule] | None = ...) -> None: ...

class ListRules(Message):
    def __init__(self) -> None: ...

class Warning(Message):
    rule: str
    step: int
    subject: str
    value: float
    limit: float
    summary: str
    def __init__(self, *, rule: str | None = ..., step: int | None = ..., subject: str | None = ..., value: float | None = ..., limit: float | None = ..., summary: str | None = ...) -> None: ...

class Stepper(Message):
    @property
    def nodes(self) -> MutableSequence[int]: ...
    @property
    def steps(self) -> MutableSequence[int]: ...
    position: int
    @property
    def ran(self) -> MutableSequence[int]: ...
    @property
    def injected(self) -> Input: ...
    withdrawn: int
    problem: str
    @property
    def ahead(self) -> _Messages[Tensor]: ...
    next: str
    def __init__(self, *, nodes: Iterable[int] | None = ..., steps: Iterable[int] | None = ..., position: int | None = ..., ran: Iterable[int] | None = ..., injected: Input | None = ..., withdrawn: int | None = ..., problem: str | None = ..., ahead: Iterable[Tensor] | None = ..., next: str | None = ...) -> None: ...

class Write(Message):
    stop_id: int
    value_id: int
    @property
    def tensor(self) -> Input: ...
    offset: int
    data: bytes
    is_assignment: bool
    def __init__(self, *, stop_id: int | None = ..., value_id: int | None = ..., tensor: Input | None = ..., offset: int | None = ..., data: bytes | None = ..., is_assignment: bool | None = ...) -> None: ...

class Injection(Message):
    value_id: int
    expression: str
    def __init__(self, *, value_id: int | None = ..., expression: str | None = ...) -> None: ...

class Change(Message):
    Kind: _Enum
    SET: Final = 0
    SCALE_RATE: Final = 1
    CLIP: Final = 2
    ASSIGN: Final = 3
    SKIP: Final = 4
    SKIP_STEPS: Final = 5
    SKIP_RECORDS: Final = 6
    REWIND: Final = 7
    CHECKPOINT: Final = 8
    EVALUATE: Final = 9
    EDIT: Final = 10
    kind: int
    who: str
    why: str
    name: str
    number: float
    first_step: int
    last_step: int
    @property
    def records(self) -> _Messages[RecordName]: ...
    value_id: int
    expression: str
    before: float
    after: float
    @property
    def scores(self) -> _Messages[Score]: ...
    def __init__(self, *, kind: int | None = ..., who: str | None = ..., why: str | None = ..., name: str | None = ..., number: float | None = ..., first_step: int | None = ..., last_step: int | None = ..., records: Iterable[RecordName] | None = ..., value_id: int | None = ..., expression: str | None = ..., before: float | None = ..., after: float | None = ..., scores: Iterable[Score] | None = ...) -> None: ...

class RecordName(Message):
    file: str
    record: int
    number: int
    def __init__(self, *, file: str | None = ..., record: int | None = ..., number: int | None = ...) -> None: ...

class Apply(Message):
    stop_id: int
    @property
    def change(self) -> Change: ...
    is_trial: bool
    def __init__(self, *, stop_id: int | None = ..., change: Change | None = ..., is_trial: bool | None = ...) -> None: ...

class Applied(Message):
    @property
    def change(self) -> Change: ...
    step: int
    left_stop: int
    @property
    def trial(self) -> Trial: ...
    note: str
    def __init__(self, *, change: Change | None = ..., step: int | None = ..., left_stop: int | None = ..., trial: Trial | None = ..., note: str | None = ...) -> None: ...

class Trial(Message):
    @property
    def without(self) -> Outcome: ...
    compared: int
    different: int
    @property
    def differences(self) -> MutableSequence[str]: ...
    def __init__(self, *, without: Outcome | None = ..., compared: int | None = ..., different: int | None = ..., differences: Iterable[str] | None = ..., **named_by_keywords: Message) -> None: ...

class Outcome(Message):
    loss: float
    gradient_norm: float
    update_norm: float
    damage: str
    def __init__(self, *, loss: float | None = ..., gradient_norm: float | None = ..., update_norm: float | None = ..., damage: str | None = ...) -> None: ...

class ListHyperparameters(Message):
    def __init__(self) -> None: ...

class Hyperparameters(Message):
    @property
    def values(self) -> _Messages[Score]: ...
    def __init__(self, *, values: Iterable[Score] | None = ...) -> None: ...

class JournalEntry(Message):
    class Setting(Message):
        before: float
        after: float
        def __init__(self, *, before: float | None = ..., after: float | None = ...) -> None: ...
    class Steps(Message):
        first: int
        last: int
        def __init__(self, *, first: int | None = ..., last: int | None = ...) -> None: ...
    class Part(Message):
        dtype: str
        @property
        def shape(self) -> MutableSequence[int]: ...
        offset: int
        data: bytes
        def __init__(self, *, dtype: str | None = ..., shape: Iterable[int] | None = ..., offset: int | None = ..., data: bytes | None = ...) -> None: ...
    class Start(Message):
        model: str
        @property
        def hyperparameters(self) -> _Messages[Score]: ...
        def __init__(self, *, model: str | None = ..., hyperparameters: Iterable[Score] | None = ...) -> None: ...
    version: int
    number: int
    time: float
    who: str
    step: int
    action: str
    tensor: str
    expression: str
    @property
    def before(self) -> Summary: ...
    @property
    def after(self) -> Summary: ...
    why: str
    @property
    def setting(self) -> JournalEntry.Setting: ...
    @property
    def steps(self) -> JournalEntry.Steps: ...
    @property
    def records(self) -> _Messages[RecordName]: ...
    @property
    def part(self) -> JournalEntry.Part: ...
    @property
    def injections(self) -> MutableSequence[int]: ...
    @property
    def start(self) -> JournalEntry.Start: ...
    weights_sha256: str
    inherited: bool
    def __init__(self, *, version: int | None = ..., number: int | None = ..., time: float | None = ..., who: str | None = ..., step: int | None = ..., action: str | None = ..., tensor: str | None = ..., expression: str | None = ..., before: Summary | None = ..., after: Summary | None = ..., why: str | None = ..., setting: JournalEntry.Setting | None = ..., steps: JournalEntry.Steps | None = ..., records: Iterable[RecordName] | None = ..., part: JournalEntry.Part | None = ..., injections: Iterable[int] | None = ..., start: JournalEntry.Start | None = ..., weights_sha256: str | None = ..., inherited: bool | None = ...) -> None: ...

class Action(Message):
    Kind: _Enum
    WARN: Final = 0
    PAUSE: Final = 1
    BUNDLE: Final = 2
    BUNDLE_WEIGHTS: Final = 3
    SKIP: Final = 4
    SKIP_RECORDS: Final = 5
    REWIND: Final = 6
    SCALE_RATE: Final = 7
    CHECKPOINT: Final = 8
    STOP: Final = 9
    kind: int
    number: float
    def __init__(self, *, kind: int | None = ..., number: float | None = ...) -> None: ...

class Policy(Message):
    rule: str
    @property
    def actions(self) -> _Messages[Action]: ...
    retries: int
    @property
    def then(self) -> _Messages[Action]: ...
    spent: int
    def __init__(self, *, rule: str | None = ..., actions: Iterable[Action] | None = ..., retries: int | None = ..., then: Iterable[Action] | None = ..., spent: int | None = ...) -> None: ...

class EditPolicies(Message):
    @property
    def set(self) -> Policy: ...
    remove: str
    def __init__(self, *, set: Policy | None = ..., remove: str | None = ...) -> None: ...

class Policies(Message):
    @property
    def policies(self) -> _Messages[Policy]: ...
    def __init__(self, *, policies: Iterable[Policy] | None = ...) -> None: ...
