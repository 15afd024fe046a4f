"""The models of bench/*.json in PyTorch. It runs a round for each line of JSON, and answers with one."""

from __future__ import annotations

import json
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

BATCHES = 10
VOCABULARY, LENGTH, HIDDEN, LAYERS, HEADS, FEED_FORWARD, EPSILON = 30522, 64, 128, 2, 2, 512, 1e-12

# The weights, the function from inputs to logits, and one that makes a batch of inputs and labels.
Model = tuple[nn.Module, Callable[[Tensor], Tensor], Callable[[], tuple[Tensor, Tensor]]]


def mlp(_tuned: bool) -> Model:
    model = nn.Sequential(nn.Linear(784, 500), nn.ReLU(), nn.Linear(500, 10))
    return model, model, lambda: (torch.randn(100, 784), torch.randint(10, (100,)))


def cnn(tuned: bool) -> Model:
    layout = torch.channels_last if tuned else torch.contiguous_format
    model = nn.Sequential(
        *(nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(8 * 8 * 64, 128), nn.ReLU(), nn.Linear(128, 10)),
    ).to(memory_format=layout)

    def make_batch() -> tuple[Tensor, Tensor]:
        return torch.randn(128, 3, 32, 32).to(memory_format=layout), torch.randint(10, (128,))

    return model, model, make_batch


def bert(_tuned: bool) -> Model:
    words, positions, segments = (nn.Embedding(rows, HIDDEN) for rows in (VOCABULARY, LENGTH, 2))
    norm, classifier = nn.LayerNorm(HIDDEN, EPSILON), nn.Linear(HIDDEN, 2)
    layer = nn.TransformerEncoderLayer(
        HIDDEN, HEADS, FEED_FORWARD, dropout=0, activation="gelu", layer_norm_eps=EPSILON, batch_first=True
    )
    encoder = nn.TransformerEncoder(layer, LAYERS)

    def forward(ids: Tensor) -> Tensor:
        return classifier(encoder(norm(words(ids) + positions.weight + segments.weight[0]))[:, 0])

    weights = nn.ModuleList([words, positions, segments, norm, encoder, classifier])
    return weights, forward, lambda: (torch.randint(VOCABULARY, (32, LENGTH)), torch.randint(2, (32,)))


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(name: str, threads: int, tuned: bool, folder: str) -> None:
    imported_mib = peak_mib()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(tuned)
    torch.manual_seed(0)
    model, forward, make_batch = {"mlp": mlp, "cnn": cnn, "bert": bert}[name](tuned)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001, fused=tuned or None)
    batches = [make_batch() for _ in range(BATCHES)]
    # On disk, where it adds nothing to the memory that is measured.
    first_weights = Path(folder, "weights.pt")
    torch.save(model.state_dict(), first_weights)
    print(json.dumps({"version": torch.__version__, "mib": imported_mib}), flush=True)
    counted = time.process_time()
    for line in sys.stdin:
        request = json.loads(line)
        if request["afresh"]:
            optimizer.state.clear()
            model.load_state_dict(torch.load(first_weights))
        seconds = []
        for step in range(request["steps"]):
            start = time.perf_counter()
            inputs, labels = batches[step % BATCHES]
            optimizer.zero_grad()
            nn.functional.cross_entropy(forward(inputs), labels).backward()
            optimizer.step()
            seconds.append(time.perf_counter() - start)
        used = time.process_time() - counted  # with what other threads did between two rounds
        counted += used
        times = {"ms": 1e3 * statistics.median(seconds[len(seconds) // 10 :]), "cpu_seconds": used}
        print(json.dumps({**times, "mib": peak_mib()}), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "tuned", scratch)
