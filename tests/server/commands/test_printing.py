"""Slices, text and values, held to NumPy's."""

import numpy as np
import pytest
from console_driver import Console, links, names
from fake_probe import FakeProbe

DTYPES = ["float32", "float64", "int32", "int64", "uint8", "bool"]
SHAPES = [
    (),
    (1,),
    (7,),
    (60,),
    (2001,),
    (3, 4),
    (2, 40),
    (50, 41),
    (3, 700),
    (2, 3, 4),
    (13, 2, 11, 8),
    (0,),
    (4, 0),
]


@pytest.fixture
def array_console(server):
    """The console of a job that is held with these arrays."""

    def start(arrays, **hello):
        probe = FakeProbe(server, **hello)
        probe.hold(arrays)
        return Console(server, probe.serve().session_id)

    return start


def random_array(rng):
    dtype = np.dtype(rng.choice(DTYPES, p=[0.4, 0.3, 0.08, 0.08, 0.07, 0.07]))
    shape = SHAPES[rng.integers(len(SHAPES))]
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.7)
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max, shape, dtype) >> rng.integers(7, dtype=dtype))
    scale = 10.0 ** rng.choice([-40, -6, -4, -2, 0, 0, 0, 2, 5, 6, 7, 8, 30])
    values = rng.uniform(rng.choice([-1, 0.2]), 1, shape) * scale
    if rng.random() < 0.4:
        values = np.round(values, rng.integers(4))
    values = np.array(values, dtype)
    for special in rng.choice([np.nan, np.inf, -np.inf, 0, -0.0], rng.integers(3)):
        values[rng.random(shape) < 0.2] = special
    return values


def random_indexes(rng, shape):
    def bound(size):
        return rng.choice(["", str(rng.integers(-size - 2, size + 3))])

    def index(size):
        if size > 0 and rng.random() < 0.3:
            return str(rng.integers(-size, size))
        return f"{bound(size)}:{bound(size)}{rng.choice(['', '', ':', ':2', ':-1', ':-3'])}"

    parts = [index(size) for size in shape]
    start, end = sorted(rng.integers(len(parts) + 1, size=2))
    parts[start:end] = ["..."]
    if end == len(shape) and start > 0 and rng.random() < 0.5:
        parts.pop()
    if rng.random() < 0.2:
        parts.insert(rng.integers(len(parts) + 1), "None")
    return f"[{', '.join(parts)}]"


def check(reply, expected, whole=False):
    with np.printoptions(linewidth=120, threshold=expected.size if whole else 2000):
        assert f"\n{expected!r}\n" in reply["text"] + "\n"
    data = reply["data"]
    assert (data["dtype"], tuple(data["shape"])) == (expected.dtype.name, expected.shape)
    assert ("values" in data) == (whole or expected.size <= 1000)
    if "values" in data and expected.size > 0:
        assert np.array(data["values"], dtype=object).astype(expected.dtype).tobytes() == expected.tobytes()


@pytest.mark.arithmetic
def test_random_tensors_and_slices_print_as_numpy_prints_them(array_console):
    rng = np.random.default_rng(1)
    arrays = {f"t{number}": random_array(rng) for number in range(300)}
    console = array_console(arrays)
    for name, array in arrays.items():
        check(console(f"pt {name}"), array)
        indexes = random_indexes(rng, array.shape)
        check(console(f"pt {name}:0{indexes}"), np.asarray(eval(f"array{indexes}")))


def test_values_at_the_edges_of_their_types_print_as_numpy_prints_them(array_console):
    cases = [np.array([-(2**63), 2**63 - 1, 2**53 + 1])]
    for dtype in ["float32", "float64"]:
        limits = np.finfo(dtype)
        groups = [[limits.max, limits.tiny], [limits.smallest_subnormal], [1e-4], [0.001, 1], [999999.94]]
        groups += [[np.nan], [-np.inf, np.nan], [0.1 + 1e-12, 0.5], [9.999999999], [9.9999999999e-100, 1]]
        cases += [np.array(group, dtype) for group in groups]
    console = array_console({f"t{number}": case for number, case in enumerate(cases)})
    for number, case in enumerate(cases):
        check(console(f"pt t{number}"), case)


def test_the_dtypes_that_graphs_lack_print_as_numpy_prints_them(array_console):
    integers = map(np.iinfo, ["int8", "int16", "uint16", "uint32", "uint64"])
    cases = [np.array([limits.min, 7, limits.max], limits.dtype) for limits in integers]
    halves = [[0.1, 2.5, -3.14], [999, 1], [1000, 2], [6e-8], [np.nan, -np.inf, 0.333], [0.001, 1]]
    cases += [np.array(group, "float16") for group in halves]
    console = array_console({f"t{number}": case for number, case in enumerate(cases)})
    for number, case in enumerate(cases):
        check(console(f"pt t{number}"), case)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_the_bounds_of_a_range_are_rounded_to_the_type_of_the_tensor(array_console, dtype):
    console = array_console({"x": np.array([0.05, 0.1, 0.3, 0.4, np.inf], dtype)})
    assert console("pt x -r [0.1,0.3]")["data"]["in_ranges"] == 2
    assert console("pt x -r [0.4,1e300]")["data"]["in_ranges"] == 1


def test_values_come_unasked_up_to_a_thousand_elements(array_console):
    array = np.arange(2500, dtype=np.int32)
    console = array_console({"x": array})
    for size in [1000, 1001, 2000, 2001]:
        check(console(f"pt x[:{size}]"), array[:size])
    check(console("pt -a x"), array, whole=True)


def test_a_float32_value_has_only_the_digits_that_it_needs(array_console):
    console = array_console({"x": np.array([0.1, 1 / 3, np.nan, -np.inf], np.float32)})
    assert console("pt x")["data"]["values"] == [0.1, 0.33333334, "NaN", "-Infinity"]


def test_an_empty_tensor_with_a_huge_axis_prints_at_once(array_console):
    array = np.empty((10**12, 0), np.float32)
    reply = array_console({"x": array})("pt x")
    assert reply["text"].endswith(repr(array))
    assert "values" not in reply["data"]


def test_the_summary_is_of_the_slice(array_console):
    console = array_console({"x": np.array([7, np.nan, -1, 0, 4], np.float32), "mask": np.arange(5) > 1})
    rows = [line.split() for line in console("pt -s x[1:]")["text"].splitlines()]
    assert rows[rows.index(["nan", "-", "0", "+", "total"]) + 1] == ["1", "1", "1", "1", "4"]
    assert ["-1", "4", "1", "2.16025"] in rows
    rows = [line.split() for line in console("pt -s mask")["text"].splitlines()]
    assert rows[rows.index(["False", "True", "total"]) + 1] == ["2", "3", "5"]


def test_a_bad_slice_is_named_and_pointed_at(array_console):
    console = array_console({"x": np.zeros((4, 5))})
    for indexes, status, cause, culprit in [
        ("[0, 5]", "range", "index 5 is outside axis 1, whose size is 5", "5"),
        ("[-5]", "range", "index -5 is outside axis 0", "-5"),
        ("[0, 0, 1]", "range", "more indexes than axes", "1"),
        ("[::0]", "invalid", "a step cannot be 0", "0]"),
        ("[1.5]", "invalid", "an index is a whole number", "1.5"),
        ("[..., 1, ...]", "invalid", "only one ...", "...]"),
        ("[1 2]", "invalid", "", "2"),
    ]:
        message, line, caret = console.refusal(f"pt x:0{indexes}", status).splitlines()
        assert message.startswith("cannot slice x:0, of shape (4, 5): ")
        assert cause in message
        assert line[caret.index("^") :].startswith(culprit)


@pytest.mark.parametrize("step", [2**63 - 1, -(2**63) + 1])
def test_the_largest_steps_and_bounds_do_not_overflow(array_console, step):
    array = np.arange(5)
    check(array_console({"x": array})(f"pt x[{-step}:{step}:{step}]"), array[-step:step:step])


def test_any_name_gets_a_link_that_prints_it(array_console):
    nodes = ["a b", "-a", 'it\'s "so"', "layers[0]", "open[", "重み", "a > b"]
    console = array_console({node: np.array(number) for number, node in enumerate(nodes)})
    printed = [console(link) for link in links(console("lt")) if link.startswith("pt ")]
    assert [reply["data"]["values"] for reply in printed] == list(range(len(nodes)))
    assert [console(links(reply)[0])["data"]["name"] for reply in printed] == nodes


def test_control_characters_from_a_job_never_reach_the_text(array_console):
    console = array_console({"loss\x1b[2J": np.array(1)})
    reply = console("lt")
    assert names(reply) == ["loss\x1b[2J:0"]
    assert "loss\ufffd[2J:0" in reply["text"]
    assert "loss\ufffd[2J" in console.refusal("pt loss", "not_found")


def test_a_command_that_the_probe_cannot_serve_says_so(array_console):
    console = array_console({"x": np.array(1)}, capabilities=["pause", "watch"])
    assert 'print_tensor needs the capability "read"' in console.refusal("pt x", "unsupported")
    assert 'run -f needs the capability "filter"' in console.refusal("run -f has_inf_or_nan", "unsupported")
    assert "Not for this job" in console("help pt")["text"]
    assert names(console("lt")) == ["x:0"]
