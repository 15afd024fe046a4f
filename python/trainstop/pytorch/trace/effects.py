"""What an aten op does to its arguments: which it writes to, and which it never reads."""

from __future__ import annotations

import functools
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence

import torch

from trainstop.pytorch import private

_STATISTICS = ("running_mean", "running_var")
# These write their running statistics, although their schemas do not say so.
_BATCH_NORMS = frozenset(
    [
        "native_batch_norm",
        "cudnn_batch_norm",
        "miopen_batch_norm",
        "batch_norm_update_stats",
        "batch_norm_gather_stats",
        "batch_norm_gather_stats_with_counts",
    ]
)
_UNINITIALISED = frozenset(
    ["empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"]
)
_OVERWRITING = frozenset(
    [
        "copy_",
        "fill_",
        "zero_",
        "_foreach_zero_",
        "_foreach_copy_",
        "bernoulli_",
        "normal_",
        "uniform_",
        "random_",
        "exponential_",
        "cauchy_",
        "log_normal_",
        "geometric_",
    ]
)
_TRANSPARENT = frozenset(["detach", "detach_", "alias", "lift_fresh"])


_REARRANGING = frozenset(
    ["t", "transpose", "permute", "view", "_unsafe_view", "squeeze", "unsqueeze", "clone"]
)


class Effects(NamedTuple):
    name: str  # "add_"
    parameters: tuple[str, ...]
    writes: tuple[str, ...]  # names of parameters, as in the next
    ignores: tuple[str, ...]
    is_uninitialised: bool
    is_transparent: bool  # it gives its argument back, under a new object
    is_rearranging: bool  # its output has the elements of its input

    def tensors(
        self, names: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> list[torch.Tensor]:
        """Those that a call passes for these parameters."""
        if not names:
            return []
        given = dict(zip(self.parameters, args), **kwargs)
        if self.name in _BATCH_NORMS and not given.get("training", True) and names == self.writes:
            return []
        return list(tensors_in([given.get(name) for name in names]))


@functools.lru_cache(maxsize=None)
def effects_of(op: Any) -> Effects:
    schema = private.schema_of(op)
    namespace, _, name = schema.name.rpartition("::")
    parameters = tuple(argument.name for argument in schema.arguments)
    writes = tuple(each.name for each in schema.arguments if each.alias_info and each.alias_info.is_write)
    if torch.Tag.inplace_view in op.tags:  # type: ignore[attr-defined,unused-ignore]
        writes = ()  # it changes only the shape or the strides
    elif name in _BATCH_NORMS:
        writes = _STATISTICS
    elif namespace == "c10d" and name.endswith("_"):
        writes = parameters[:1]
    ignores = tuple(each.name for each in schema.arguments if each.kwarg_only and each.name in writes)
    if name in _OVERWRITING or name.endswith("_like") or name.startswith("new_"):
        ignores += parameters[:1]
    elif namespace == "c10d":
        ignores += tuple(each for each in writes if each.startswith("output") or name.startswith("recv"))
    return Effects(
        name,
        parameters,
        writes,
        ignores,
        name in _UNINITIALISED,
        name in _TRANSPARENT,
        name in _REARRANGING and schema.overload_name != "dtype",
    )


def tensors_in(nested: Any) -> Iterator[torch.Tensor]:
    if isinstance(nested, torch.Tensor):
        yield nested
    elif isinstance(nested, (list, tuple)):
        for item in nested:
            yield from tensors_in(item)
    elif isinstance(nested, Mapping):
        for item in nested.values():
            yield from tensors_in(item)


def replace_tensors(argument: Any, replace: Callable[[torch.Tensor], Any]) -> Any:
    """Of an aten op's argument, or a tuple of them."""
    if isinstance(argument, torch.Tensor):
        return replace(argument)
    if type(argument) in (list, tuple):
        return type(argument)(replace_tensors(item, replace) for item in argument)
    return argument
