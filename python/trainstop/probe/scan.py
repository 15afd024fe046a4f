"""The scans of docs/protocol.md. Each works in pieces, so its memory does not grow with the tensor."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Iterator, NamedTuple, Sequence

import numpy as np

from trainstop.probe.refusal import Refusal, Status
from trainstop.wire import pb

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.probe.window import Window

PIECE = 1 << 18  # elements
MAX_CELLS = 262_144
MAX_BINS = 4096
HAS_NAN, HAS_POSITIVE_INF, HAS_NEGATIVE_INF = 1, 2, 4


def scan(window: Window, request: pb.Scan) -> pb.Scanned:
    with np.errstate(all="ignore"):
        if request.HasField("pool"):
            return _pool(window, list(request.pool.block))
        if request.HasField("bins"):
            return _count(window, request.bins)
        if request.HasField("search"):
            return _search(window, request.search)
    raise Refusal(Status.UNSUPPORTED, "this probe does not know that kind of scan")


def _pieces(
    window: Window, first: int, count: int, backward: bool = False
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    starts = range(first, first + count, PIECE)
    for start in reversed(starts) if backward else starts:
        yield start, window.read(start, min(PIECE, first + count - start)).astype(np.float64)


class _Cells(NamedTuple):
    highest: NDArray[Any]  # of the finite elements, or -Inf
    lowest: NDArray[Any]
    flags: NDArray[Any]


_MERGERS = (np.maximum, np.minimum, np.bitwise_or)  # for each field of _Cells


def _pool(window: Window, block: Sequence[int]) -> pb.Scanned:
    rank = len(window.ranges)
    if len(block) != rank or any(length < 1 for length in block):
        raise Refusal(Status.INVALID, f"a block needs a length of 1 or more for each of the {rank} axes")
    count = math.prod(_grid(window, block))
    if count > MAX_CELLS:
        raise Refusal(Status.LIMIT, f"one scan makes at most {MAX_CELLS} cells, not {count}")
    if count == 0:
        return pb.Scanned()
    highest, lowest, flags = _cells(window, block)
    worst = np.where(flags & HAS_NAN, np.nan, np.where(flags & HAS_POSITIVE_INF, np.inf, -np.inf))
    values = np.where(np.isfinite(highest), np.where(highest >= -lowest, highest, lowest), worst)
    return pb.Scanned(values=values.astype("<f8").tobytes(), flags=flags.astype(np.uint8).tobytes())


def _grid(window: Window, block: Sequence[int]) -> list[int]:
    return [-(-len(along) // length) for along, length in zip(window.ranges, block)]


def _cells(window: Window, block: Sequence[int]) -> _Cells:
    if window.size <= PIECE:
        return _cells_of_piece(window.to_numpy().astype(np.float64), block)
    for axis, count in enumerate(_grid(window, block)):
        if count > 1:
            halves = (_cells(half, block) for half in window.split(axis, count // 2 * block[axis]))
            return _Cells(*(np.concatenate(pair, axis) for pair in zip(*halves)))
    # One block is larger than a piece.
    axis = next(axis for axis, along in enumerate(window.ranges) if len(along) > 1)
    halves = (_cells(half, block) for half in window.split(axis, len(window.ranges[axis]) // 2))
    return _Cells(*(merge(*pair) for merge, pair in zip(_MERGERS, zip(*halves))))


def _cells_of_piece(piece: NDArray[np.float64], block: Sequence[int]) -> _Cells:
    is_finite = np.isfinite(piece)
    flags = np.zeros(piece.shape, np.uint8)
    if not is_finite.all():
        flags[np.isnan(piece)] = HAS_NAN
        flags[piece == np.inf] = HAS_POSITIVE_INF
        flags[piece == -np.inf] = HAS_NEGATIVE_INF
    cells = _Cells(np.where(is_finite, piece, -np.inf), np.where(is_finite, piece, np.inf), flags)
    for axis in reversed(range(piece.ndim)):
        if block[axis] > 1:
            starts = np.arange(0, piece.shape[axis], block[axis])
            cells = _Cells(*(merge.reduceat(part, starts, axis) for merge, part in zip(_MERGERS, cells)))
    return cells


def _count(window: Window, bins: pb.Bins) -> pb.Scanned:
    if not 1 <= bins.count <= MAX_BINS:
        raise Refusal(Status.LIMIT, f"a histogram has 1 to {MAX_BINS} bins, not {bins.count}")
    if not -math.inf < bins.min <= bins.max < math.inf:
        raise Refusal(Status.RANGE, f"bins cannot reach from {bins.min:g} up to {bins.max:g}")
    scale = 1.0 if math.isfinite(bins.max - bins.min) else 0.5  # so that the width does not overflow
    origin = bins.min * scale
    width = bins.max * scale - origin or 1.0
    counts = np.zeros(bins.count + 2, np.int64)
    for _, piece in _pieces(window, 0, window.size):
        finite = piece[np.isfinite(piece)]
        places = (
            np.clip((finite * scale - origin) / width * bins.count, 0, bins.count - 1).astype(np.int64) + 1
        )
        places[finite < bins.min] = 0
        places[finite > bins.max] = bins.count + 1
        counts += np.bincount(places, minlength=len(counts))
    return pb.Scanned(counts=counts.tolist())


def _search(window: Window, search: pb.Search) -> pb.Scanned:
    window.check_stretch(search.first, search.count)
    if search.target in (pb.Search.LARGEST, pb.Search.SMALLEST, pb.Search.LARGEST_MAGNITUDE):
        return _search_extreme(window, search)
    for start, piece in _pieces(window, search.first, search.count, search.backward):
        if search.target == pb.Search.NON_FINITE:
            hits = np.flatnonzero(~np.isfinite(piece))
        else:
            hits = np.flatnonzero(np.isinf(piece) if search.target == pb.Search.INFINITE else np.isnan(piece))
        if hits.size:
            at = int(hits[-1 if search.backward else 0])
            return pb.Scanned(found=True, position=start + at, value=float(piece[at]))
    return pb.Scanned()


def _search_extreme(window: Window, search: pb.Search) -> pb.Scanned:
    found, best = pb.Scanned(), -math.inf
    for start, piece in _pieces(window, search.first, search.count):
        if search.target == pb.Search.LARGEST_MAGNITUDE:
            scores = np.abs(piece)
        else:
            scores = piece if search.target == pb.Search.LARGEST else -piece
        scores = np.where(np.isfinite(piece), scores, -np.inf)
        at = int(scores.argmax())
        if scores[at] > best:
            found, best = pb.Scanned(found=True, position=start + at, value=float(piece[at])), scores[at]
    return found
