"""Slices and scans, against plain NumPy."""

import itertools

import numpy as np
import pytest
from numpy_job import ArrayValues

from trainstop.probe import dtypes, scan
from trainstop.probe.refusal import Refusal
from trainstop.probe.window import Window
from trainstop.wire import pb


def random_windows(count):
    random = np.random.default_rng(0)
    for _ in range(count):
        shape = tuple(random.integers(0 if random.random() < 0.1 else 1, 8, random.integers(0, 4)))
        array = random.choice([*range(-4, 5), np.nan, np.inf, -np.inf], shape)
        index = tuple(slice(None, None, int(random.choice([1, 1, 2, -1, -3]))) for _ in shape)
        ranges = [range(length)[part] for length, part in zip(shape, index)]
        wanted = [pb.Range(start=r.start, step=r.step, count=len(r)) for r in ranges]
        yield (
            random,
            Window.checked(ArrayValues(np.asarray(array)), wanted),
            np.asarray(np.asarray(array)[index]),
        )


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(scan, "PIECE", 5)


def test_any_stretch_of_any_slice_is_read_in_order():
    for random, window, expected in random_windows(500):
        first, end = sorted(random.integers(0, expected.size + 1, 2).tolist())
        assert window.read_bytes(first, end - first) == expected.reshape(-1)[first:end].tobytes()
        assert window.summarize().count == expected.size


@pytest.mark.parametrize("along", [(5, 1, 1), (-1, 1, 1), (0, 2, 4), (1, -1, 3), (0, 0, 2), (0, 1, -1)])
def test_a_range_outside_the_tensor_is_refused(along):
    with pytest.raises(Refusal, match="axis of 5"):
        Window.checked(ArrayValues(np.zeros(5)), [pb.Range(**dict(zip(("start", "step", "count"), along)))])


def test_a_block_gives_its_greatest_magnitude_and_its_flags():
    for random, window, array in random_windows(300):
        block = random.integers(1, 7, array.ndim).tolist()
        values, flags = [], []
        for corner in itertools.product(*(range(0, n, b) for n, b in zip(array.shape, block))):
            cell = np.ravel(array[tuple(slice(at, at + b) for at, b in zip(corner, block))])
            holds = [np.isnan(cell).any(), np.inf in cell, -np.inf in cell]
            finite = cell[np.isfinite(cell)].tolist()
            values.append(
                max(finite, key=lambda x: (abs(x), x))
                if finite
                else [np.nan, np.inf, -np.inf][holds.index(True)]
            )
            flags.append(sum(bit for bit, is_held in zip((1, 2, 4), holds) if is_held))
        scanned = scan.scan(window, pb.Scan(pool=pb.Pool(block=block)))
        np.testing.assert_array_equal(np.frombuffer(scanned.values), values)
        assert list(scanned.flags) == flags


def test_bins_count_as_a_histogram_does():
    for _, window, array in random_windows(100):
        finite = array[np.isfinite(array)]
        expected = [(finite < -2).sum(), *np.histogram(finite, 4, (-2, 2))[0], (finite > 2).sum()]
        assert list(scan.scan(window, pb.Scan(bins=pb.Bins(count=4, min=-2, max=2))).counts) == expected


def test_a_search_finds_the_first_of_equals():
    tests = {
        pb.Search.NON_FINITE: lambda x: ~np.isfinite(x),
        pb.Search.NOT_A_NUMBER: np.isnan,
        pb.Search.INFINITE: np.isinf,
    }
    scores = {
        pb.Search.LARGEST: np.positive,
        pb.Search.SMALLEST: np.negative,
        pb.Search.LARGEST_MAGNITUDE: abs,
    }
    for random, window, array in random_windows(100):
        flat = array.reshape(-1)
        first, end = sorted(random.integers(0, flat.size + 1, 2).tolist())
        for target, backward in itertools.product([*tests, *scores], (False, True)):
            if target in tests:
                hits = [at for at in range(first, end) if tests[target](flat[at])][:: -1 if backward else 1]
            else:
                ranked = sorted(
                    (-scores[target](flat[at]), at) for at in range(first, end) if np.isfinite(flat[at])
                )
                hits = [at for _, at in ranked]
            search = pb.Search(target=target, first=first, count=end - first, backward=backward)
            found = scan.scan(window, pb.Scan(search=search))
            assert ([found.position] if found.found else []) == hits[:1]


def test_every_bfloat16_keeps_its_bits():
    data = np.arange(1 << 16, dtype="<u2").tobytes()
    widened = dtypes.from_bytes(data, dtypes.BFLOAT16)
    assert widened[0x3FC0] == 1.5
    assert dtypes.to_bytes(widened, dtypes.BFLOAT16) == data
