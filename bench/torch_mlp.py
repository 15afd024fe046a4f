"""The model of bench/mlp.json in PyTorch. It reads numbers of steps, and answers with their median in ms."""

import statistics
import sys
import time

import torch

BATCH, BATCHES = 100, 10


def main(threads: int, tuned: bool) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(tuned)
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(784, 500), torch.nn.ReLU(), torch.nn.Linear(500, 10))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001, fused=tuned or None)
    first_weights = {name: value.clone() for name, value in model.state_dict().items()}
    batches = [(torch.randn(BATCH, 784), torch.randint(10, (BATCH,))) for _ in range(BATCHES)]
    print(torch.__version__, flush=True)
    for line in sys.stdin:
        # Every round starts afresh, as ours does.
        model.load_state_dict(first_weights)
        optimizer.state.clear()
        seconds = []
        for step in range(int(line)):
            start = time.perf_counter()
            images, labels = batches[step % BATCHES]
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
            seconds.append(time.perf_counter() - start)
        print(1e3 * statistics.median(seconds[20:]), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "tuned")
