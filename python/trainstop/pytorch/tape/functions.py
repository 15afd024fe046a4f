"""What the tape must know of a function of torch's before it runs. All is told from its name, once."""

from __future__ import annotations

import re
from typing import Any, Callable, NamedTuple

import torch


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They return no tensor, or one that is best taken as given: its data comes from Python or NumPy.
_IGNORED = _names("""
    size dim numel nelement ndimension item tolist numpy stride data_ptr element_size storage_offset
    is_contiguous is_floating_point is_complex is_inference is_pinned get_device untyped_storage storage
    has_names equal allclose requires_grad_ retain_grad pin_memory share_memory_ record_stream device
    tensor as_tensor asarray from_numpy frombuffer new_tensor register_post_accumulate_grad_hook
    _set_grad_enabled _parse_to _has_compatible_shallow_copy_type _is_view __len__ __bool__ __float__
    __int__ __index__ __format__ __repr__ __hash__ __array__ __contains__ __deepcopy__ __reduce_ex__
    __setstate__ __dir__ __dlpack__ __delete__
""")
_TENSOR_ATTRIBUTES = frozenset(["data", "grad", "T", "mT", "H", "mH", "real", "imag"])
_ALIASING = _names("""
    data detach T mT H mH real imag __getitem__ view view_as t transpose flatten reshape narrow select
    squeeze unsqueeze diagonal values _values
""")
_RESHAPING = _names("""
    unsqueeze_ squeeze_ t_ transpose_ swapaxes_ resize_ resize_as_ as_strided_ set_
""")
_WRITING = re.compile(
    r".*[^_]_$|__setitem__|__i(add|sub|mul|div|truediv|floordiv|mod|pow|and|or|xor|[lr]shift)__"
)
_DRAWING = re.compile(
    "rand|dropout|bernoulli|normal|uniform|nomial|poisson|gumbel|rrelu|exponential|geometric|cauchy|gamma"
    "|dirichlet|attention|fractional|lowrank|lstm|gru|rnn"
)
_MOST_KNOWN = 4096


class Traits(NamedTuple):
    ignored: bool = False
    draws: bool = False  # it may use a random generator
    writes: bool = False  # to its first argument
    reshapes: bool = False  # its first argument, in place
    aliases: bool = False  # its result may share its first argument's memory
    reads_gradient: bool = False
    sets_gradient: bool = False
    fills: bool = False  # its first argument, with its second or else with 0
    adds_hook: bool = False
    is_backward: bool = False


OPAQUE = Traits(draws=True)  # of a module, a custom Function or a compiled function
known: dict[Callable[..., Any], Traits] = {}


def traits_of(function: Callable[..., Any]) -> Traits:
    traits = _judge(function)
    if len(known) < _MOST_KNOWN:
        known[function] = traits
    return traits


def _judge(function: Callable[..., Any]) -> Traits:
    name = getattr(function, "__name__", "")
    if name in ("__get__", "__set__"):
        attribute = getattr(getattr(function, "__self__", None), "__name__", "")
        attribute = "grad" if attribute == "_grad" else attribute
        if name == "__set__":
            return Traits(ignored=attribute != "grad", sets_gradient=True)
        return Traits(
            ignored=attribute not in _TENSOR_ATTRIBUTES,
            aliases=attribute in _ALIASING,
            reads_gradient=attribute == "grad",
        )
    name = name.partition(".")[0]  # an overload from torch.ops is named like add_.Tensor
    home = getattr(function, "__module__", None) or "torch"
    is_foreign = not home.startswith("torch") or (home.startswith("torch._ops") and "aten" not in home)
    return Traits(
        ignored=name in _IGNORED,
        draws=is_foreign or _DRAWING.search(name) is not None,
        writes=_WRITING.match(name) is not None,
        reshapes=name in _RESHAPING,
        aliases=name in _ALIASING,
        fills=name in ("zero_", "fill_", "_foreach_zero_"),
        adds_hook=name == "register_hook",
        is_backward=function is torch.Tensor.backward or function is torch.autograd.backward,
    )
