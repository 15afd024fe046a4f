"""Every private name of PyTorch's that the probe uses. Each is looked up when it is called."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import torch

# --- For the trace


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Hides the probe's own arithmetic from every function mode and dispatch mode."""
    with torch._C.DisableTorchFunction():
        if torch._C._len_torch_dispatch_stack():
            with torch.utils._python_dispatch._disable_current_modes():
                yield
        else:
            yield


def sparse_values(tensor: torch.Tensor) -> torch.Tensor:
    """Whether or not it is coalesced."""
    return tensor._values()


def schema_of(op: Any) -> Any:
    return op._schema


def running_autograd_node() -> Any:
    """None outside a backward pass."""
    return torch._C._current_autograd_node()


def autograd_number(node: Any) -> int:
    return int(node._sequence_nr())


def next_autograd_number() -> int:
    """The number that this thread's next autograd node will get."""
    return int(torch._C._autograd._get_sequence_nr())


def dispatch_mode_class() -> Any:
    from torch.utils._python_dispatch import TorchDispatchMode

    return TorchDispatchMode


def dispatch_modes() -> list[Any]:
    """From the outermost."""
    return list(torch.utils._python_dispatch._get_current_dispatch_mode_stack())


# --- For the origin


def argument_defaults(op: Any) -> dict[str, Any]:
    """Of an aten op, in order. None where an argument has no default."""
    return {argument.name: argument.default_value for argument in op._schema.arguments}


def view_base(tensor: torch.Tensor) -> torch.Tensor | None:
    return tensor._base


class LoaderPass:
    """What one of DataLoader's iterators knows of itself."""

    DRAW, FETCH = "_next_index", "_next_data"  # its methods: the sampler's next keys, and the next batch

    def __init__(self, iterator: Any) -> None:
        self.dataset: Any = iterator._dataset
        self.collate: Any = iterator._collate_fn if iterator._auto_collation else None
        self.workers: int = iterator._num_workers
        self.given: int = iterator._num_yielded
        self.next_task: int = iterator._send_idx if self.workers else self.given
        self.open_tasks: Any = iterator._task_info if self.workers else ()

    @staticmethod
    def classes() -> list[Any]:
        module = torch.utils.data.dataloader
        return [module._SingleProcessDataLoaderIter, module._MultiProcessingDataLoaderIter]
