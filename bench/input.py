"""Times an epoch of TFRecords beside tf.data, and takes the peak memory at ten times the data.

trainstop writes the files, and both readers must find the same sum in them. An argument sets the rounds.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.harness import ROOT, interleave, machine, print_table, ratio

PROGRAM = ROOT / "build" / "bench" / "bench_input"
ROUNDS, SHARDS, WINDOW_BYTES, MIB = 5, 4, 64 << 20, 1 << 20

Epoch = dict[str, float]


@dataclass(frozen=True)
class Records:
    name: str
    count: int
    lists: dict[str, tuple[int, int]]  # the length, and the limit of the values
    suffix: str = ""


TOKENS = {"input_ids": (128, 30522), "input_mask": (128, 2), "segment_ids": (128, 2), "label_ids": (1, 3)}
PIXELS = {"image": (3072, 256), "label": (1, 10)}
KINDS = [
    Records("BERT, length 128", 200_000, TOKENS),
    Records("BERT, gzip", 100_000, TOKENS, ".gz"),
    Records("CIFAR, as integers", 30_000, PIXELS),
]


@contextlib.contextmanager
def shards(kind: Records) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        lists = [f"{name}:{length}:{limit}" for name, (length, limit) in kind.lists.items()]
        for shard in range(SHARDS):
            path = f"{folder}/{shard}.tfrecord{kind.suffix}"
            subprocess.run([PROGRAM, "write", path, str(kind.count // SHARDS), *lists], check=True)
        yield Path(folder)


def our_epoch(kind: Records, folder: Path, order: str) -> Epoch:
    epoch: Epoch = json.loads(subprocess.check_output([PROGRAM, "read", folder / "*", order, *kind.lists]))
    return epoch


@contextlib.contextmanager
def tf_data() -> Iterator[tuple[Callable[..., Epoch], str]]:
    """Yields the contender and TensorFlow's version. Its process stays, as it is slow to start."""
    with subprocess.Popen(
        [sys.executable, "-m", "bench.tf_input"],
        cwd=ROOT,
        env={**os.environ, "TF_CPP_MIN_LOG_LEVEL": "2"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        requests, answers = process.stdin, process.stdout
        assert requests is not None
        assert answers is not None

        def measure(**request: object) -> Epoch:
            print(json.dumps(request), file=requests, flush=True)
            epoch: Epoch = json.loads(answers.readline())
            return epoch

        yield measure, answers.readline().strip()


def compare(
    kind: Records, folder: Path, order: str, their_epoch: Callable[..., Epoch], rounds: int
) -> list[str]:
    """tf.data shuffles as many records as fill our window, and the faster of its two ways to read counts."""
    lengths = {name: length for name, (length, _) in kind.lists.items()}
    window = WINDOW_BYTES // (4 * sum(lengths.values())) if order == "shuffled" else 0
    theirs = functools.partial(
        their_epoch, pattern=f"{folder}/*{kind.suffix}", lengths=lengths, shuffle_records=window
    )
    contenders: dict[str, Callable[[], Epoch]] = {
        "ours": lambda: our_epoch(kind, folder, order),
        "one file at a time": lambda: theirs(parallel_reads=False),
        "files in parallel": lambda: theirs(parallel_reads=True),
    }
    epochs = interleave(contenders, rounds)
    found = {(epoch["records"], epoch["sum"]) for results in epochs.values() for epoch in results}
    if len(found) != 1 or min(found)[0] != kind.count:
        raise RuntimeError(f"{kind.name}: the readers disagree on the records and their sum: {found}")
    rates = {name: [kind.count / epoch["seconds"] for epoch in results] for name, results in epochs.items()}
    ours = rates.pop("ours")
    best = max(rates.values(), key=statistics.median)
    return [
        kind.name,
        order,
        f"{statistics.median(ours):,.0f}",
        f"{statistics.median(best):,.0f}",
        ratio(ours, best),
    ]


def memory(kind: Records) -> list[str]:
    with shards(kind) as folder:
        size = sum(path.stat().st_size for path in folder.iterdir())
        peaks = [our_epoch(kind, folder, order)["peak_kib"] / 1024 for order in ("ordered", "shuffled")]
    return [f"{kind.count:,}", f"{size / MIB:,.0f}", *(f"{peak:.1f}" for peak in peaks)]


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else ROUNDS
    rows = []
    with tf_data() as (their_epoch, version):
        for kind in KINDS:
            with shards(kind) as folder:
                rows += [
                    compare(kind, folder, order, their_epoch, rounds) for order in ("ordered", "shuffled")
                ]
    print(f"{machine()}; TensorFlow {version}; {rounds} rounds of one epoch over {SHARDS} files\n")
    print_table(["Records", "Order", "trainstop, records a second", "tf.data", "ours / theirs"], rows)
    print_table(
        ["CIFAR records", "MiB of files", "Peak MiB, ordered", "Shuffled"],
        [memory(Records("CIFAR", count, PIXELS)) for count in (30_000, 300_000)],
    )


if __name__ == "__main__":
    main()
