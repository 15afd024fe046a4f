"""tf.data's side of bench/input.py. For each line of JSON it reads one epoch, and answers with a line."""

from __future__ import annotations

import glob
import json
import sys
import time
from typing import Any

import tensorflow as tf

BATCH_SIZE = 128


def make_dataset(pattern: str, lengths: dict[str, int], shuffle_records: int, parallel_reads: bool) -> Any:
    """As TensorFlow's guide to performance advises: parse whole batches, in parallel, and prefetch."""
    features = {name: tf.io.FixedLenFeature([length], tf.int64) for name, length in lengths.items()}

    def parse(records: Any) -> Any:
        return {name: tf.cast(x, tf.int32) for name, x in tf.io.parse_example(records, features).items()}

    dataset = tf.data.TFRecordDataset(
        sorted(glob.glob(pattern)),
        compression_type="GZIP" if pattern.endswith(".gz") else "",
        num_parallel_reads=tf.data.AUTOTUNE if parallel_reads else None,
    )
    if shuffle_records:
        dataset = dataset.shuffle(shuffle_records)
    return dataset.batch(BATCH_SIZE).map(parse, tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE)


def add_batch(totals: Any, batch: Any) -> Any:
    tensors = list(batch.values())
    rows = tf.cast(tf.shape(tensors[0])[0], tf.int64)
    return totals + tf.stack([rows, tf.add_n([tf.cast(tf.reduce_sum(x), tf.int64) for x in tensors])])


def trace_epoch(dataset: Any) -> Any:
    """The loop runs inside a graph that is made beforehand, so no Python is timed."""
    return tf.function(lambda: dataset.reduce(tf.zeros(2, tf.int64), add_batch)).get_concrete_function()


def main() -> None:
    print(tf.__version__, flush=True)
    epochs: dict[str, Any] = {}
    for line in sys.stdin:
        if line not in epochs:
            epochs[line] = trace_epoch(make_dataset(**json.loads(line)))
        start = time.perf_counter()
        records, total = epochs[line]().numpy().tolist()
        print(
            json.dumps({"records": records, "sum": total, "seconds": time.perf_counter() - start}), flush=True
        )


if __name__ == "__main__":
    main()
