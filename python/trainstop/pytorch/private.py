"""Every private name of PyTorch's that the probe uses.

Importing this cannot fail for want of one. Each part of the probe asks `missing` at start-up, and does
without what it cannot have.
"""

from __future__ import annotations

import contextlib
import operator
import sys
from datetime import timedelta
from types import CodeType
from typing import Any, Callable, ContextManager, Iterator, Sequence

import torch

# For each part of the probe, the names under `torch` that it cannot do without.
NEEDS: dict[str, Sequence[str]] = {}


def find(path: str, default: Any = None) -> Any:
    found: Any = torch
    for name in path.split("."):
        found = getattr(found, name, None)
    return default if found is None else found


def missing(part: str) -> list[str]:
    return [path for path in NEEDS[part] if find(path) is None]


# --- For the tape

NEEDS["tape"] = (
    "_C.DisableTorchFunction",
    "_C._autograd._get_sequence_nr",
    "_C._is_any_autocast_enabled",
    "_C._len_torch_dispatch_stack",
    "_C._len_torch_function_stack",
    "_C._pop_torch_function_stack",
    "_C._push_on_torch_function_stack",
    "Tensor._base",
    "Tensor._version",
    "Tensor.nbytes",
    "utils.data.dataloader._BaseDataLoaderIter",
)

# Keys of a module's __dict__.
BUFFERS, CHILDREN, PARAMETERS, LAZY_HOOK = "_buffers", "_modules", "_parameters", "_initialize_hook"


def _never() -> bool:
    return False


# Called several times an op, so they are bound once. torch.compile knows the first by its identity.
is_compiling: Callable[[], bool] = find("compiler.is_dynamo_compiling", _never)
is_in_compiled_code: Callable[[], object] = find("_C._dynamo.eval_frame.get_eval_frame_callback", _never)
is_autocasting: Callable[[], bool] = find("_C._is_any_autocast_enabled")
_is_in_functorch: Callable[[], bool] = find("_C._are_functorch_transforms_active", _never)
_is_jit_tracing: Callable[[], bool] = find("_C._is_tracing", _never)
_count_dispatch_modes: Callable[[], int] = find("_C._len_torch_dispatch_stack")
_count_function_modes: Callable[[], int] = find("_C._len_torch_function_stack")
_pop_function_mode: Callable[[], object] = find("_C._pop_torch_function_stack")
_push_function_mode: Callable[[object], None] = find("_C._push_on_torch_function_stack")


def is_transforming() -> bool:
    """Whether tensors may be stand-ins, or of no use to training: under vmap, export or inference mode."""
    if torch.is_inference_mode_enabled() or _is_in_functorch() or _is_jit_tracing():
        return True
    return bool(_count_dispatch_modes()) and any(hasattr(mode, "_mode_key") for mode in dispatch_modes())


def is_observed() -> bool:
    return bool(_count_dispatch_modes() or _count_function_modes())


def insert_function_mode(mode: object) -> None:
    """Under the script's own, which it will pop, but over `set_default_device`'s, which must be lowest."""
    if not _count_function_modes():
        _push_function_mode(mode)
        return
    modes = [_pop_function_mode() for _ in range(_count_function_modes())][::-1]
    # `with torch.device(...)` pushes one of the same class, but without entering it, and will pop the top.
    modes.insert(int(hasattr(modes[0], "old_device")), mode)
    for each in modes:
        _push_function_mode(each)


def remove_function_mode(mode: object) -> bool:
    """From wherever it is on this thread's stack. False if it was not there."""
    if not _count_function_modes():
        return False
    top = _pop_function_mode()
    if top is mode:
        return True
    was_there = remove_function_mode(mode)
    _push_function_mode(top)
    return was_there


def never_compile(code: CodeType, nor_its_callees: bool = False) -> None:
    """Does what `torch._dynamo.skip_code` does, without the seconds that importing that takes."""
    frames = find("_C._dynamo.eval_frame")
    if hasattr(frames, "set_code_exec_strategy"):
        action = frames._FrameAction
        callees = action.SKIP if nor_its_callees else action.DEFAULT
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(action.SKIP, callees))
    elif hasattr(frames, "skip_code"):
        frames.skip_code(code)


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """Runs compiled and scripted code op by op."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(find("jit.optimized_execution", contextlib.nullcontext)(False))
        if (
            "torch._dynamo" in sys.modules
            and hasattr(torch.compiler, "set_stance")
            and not is_in_compiled_code()
        ):
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        yield


def loader_iterator_class() -> type:
    return torch.utils.data.dataloader._BaseDataLoaderIter


def buffers_of(module: torch.nn.Module) -> dict[str, torch.Tensor | None]:
    return module._buffers


def base_of(view: torch.Tensor) -> torch.Tensor | None:
    return view._base


def version_of(tensor: torch.Tensor) -> int:
    """How often it has been written in place."""
    try:
        return tensor._version
    except RuntimeError:  # made in inference mode, and so never written outside it
        return 0


_version = operator.attrgetter("_version")


def versions_of(tensors: Sequence[torch.Tensor]) -> list[int]:
    try:
        return list(map(_version, tensors))
    except RuntimeError:
        return list(map(version_of, tensors))


def set_version(tensor: torch.Tensor, version: int) -> None:
    setter = find("_C._autograd._unsafe_set_version_counter")
    if setter is not None and version_of(tensor) != version:
        try:
            setter((tensor,), (version,))
        except TypeError:  # before PyTorch 2.7
            setter(tensor, version)


def storage_of(tensor: torch.Tensor) -> torch.UntypedStorage | None:
    """The same object for all that share the memory. Sparse tensors and subclasses have none."""
    if (
        type(tensor) in (torch.Tensor, torch.nn.Parameter)
        and tensor.layout is torch.strided
        and not tensor.is_nested
    ):
        return tensor.untyped_storage()
    return None


def clone_all(tensors: list[torch.Tensor]) -> Sequence[torch.Tensor]:
    detached = [tensor.detach() if tensor.requires_grad else tensor for tensor in tensors]
    if hasattr(torch, "_foreach_clone"):
        return torch._foreach_clone(detached)
    return [tensor.clone() for tensor in detached]


def autocast_settings(devices: Sequence[str]) -> list[tuple[str, bool, torch.dtype]]:
    if hasattr(torch, "get_autocast_dtype"):
        return [(each, torch.is_autocast_enabled(each), torch.get_autocast_dtype(each)) for each in devices]
    return [  # before PyTorch 2.4
        ("cpu", torch.is_autocast_cpu_enabled(), torch.get_autocast_cpu_dtype()),
        ("cuda", torch.is_autocast_enabled(), torch.get_autocast_gpu_dtype()),
    ]


def set_autocast(device: str, is_on: bool, dtype: torch.dtype) -> None:
    if hasattr(torch, "set_autocast_dtype"):
        torch.set_autocast_enabled(device, is_on)
        torch.set_autocast_dtype(device, dtype)
    elif device == "cpu":
        torch.set_autocast_cpu_enabled(is_on)
        torch.set_autocast_cpu_dtype(dtype)
    else:
        torch.set_autocast_enabled(is_on)
        torch.set_autocast_gpu_dtype(dtype)


# --- For the trace

NEEDS["trace"] = (
    "_C._autograd._get_sequence_nr",
    "_C._current_autograd_node",
    "utils._python_dispatch.TorchDispatchMode",
    "utils._python_dispatch._disable_current_modes",
    "utils._python_dispatch._get_current_dispatch_mode_stack",
)
DispatchMode: Any = find("utils._python_dispatch.TorchDispatchMode", object)


def no_function_modes() -> ContextManager[None]:
    switch: ContextManager[None] = torch._C.DisableTorchFunction()
    return switch


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Hides the probe's own arithmetic from every function mode and dispatch mode."""
    with torch._C.DisableTorchFunction():
        if torch._C._len_torch_dispatch_stack():
            with torch.utils._python_dispatch._disable_current_modes():
                yield
        else:
            yield


@contextlib.contextmanager
def after_every_module(hook: Callable[..., None]) -> Iterator[None]:
    """A global forward hook, which gets the call's keywords from PyTorch 2.6 on."""
    with_keywords = find("nn.modules.module._global_forward_hooks_with_kwargs")
    options = {} if with_keywords is None else {"with_kwargs": True}
    handle = torch.nn.modules.module.register_module_forward_hook(hook, always_call=True, **options)
    try:
        yield
    finally:
        handle.remove()
        if with_keywords is not None:
            with_keywords.pop(handle.id, None)  # `remove` leaves it, and torch.compile takes it for a hook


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


def dispatch_modes() -> list[Any]:
    """From the outermost."""
    return list(torch.utils._python_dispatch._get_current_dispatch_mode_stack())


# --- For the origin


def argument_defaults(op: Any) -> dict[str, Any]:
    """Of an aten op, in order. None where an argument has no default."""
    return {argument.name: argument.default_value for argument in op._schema.arguments}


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


# --- For the guard, which needs none of these to hold a step

NEEDS["scaler"] = ("amp.GradScaler._get_scale_async",)

_foreach_norm = find("_foreach_norm")
# Sets what compiles the frames that start from now on, or None for nothing, and returns what did before.
swap_compiler: Callable[[object], object] = find("_C._dynamo.eval_frame.set_eval_frame", lambda _: None)
_graph_task: Callable[[], int] = find("_C._current_graph_task_id", lambda: -1)
COMPILED_CHILD = "_orig_mod"  # the name under which `torch.compile` keeps a module


def norms(tensors: list[torch.Tensor], dtype: torch.dtype | None) -> Sequence[torch.Tensor]:
    """Of tensors that share a device and a dtype, in one kernel if possible."""
    if _foreach_norm is not None:
        with contextlib.suppress(TypeError, NotImplementedError):  # `dtype` came in PyTorch 2.4
            found: Sequence[torch.Tensor] = _foreach_norm(tensors, 2, **({"dtype": dtype} if dtype else {}))
            return found
    return [torch.linalg.vector_norm(each, dtype=dtype) for each in tensors]


def is_in_backward() -> bool:
    return _graph_task() != -1


def has_step_pre_hooks(optimizer: torch.optim.Optimizer) -> bool:
    shared = getattr(sys.modules.get("torch.optim.optimizer"), "_global_optimizer_pre_hooks", None)
    return bool(shared or getattr(optimizer, "_optimizer_step_pre_hooks", None))


def uncompiled(module: torch.nn.Module) -> torch.nn.Module:
    return dict(module.named_children()).get(COMPILED_CHILD, module)


def loss_scale(scaler: Any) -> torch.Tensor:
    """Without waiting for its device."""
    scale: torch.Tensor = scaler._get_scale_async()
    return scale


# --- For the rules, which do without


def saved_result(node: Any) -> torch.Tensor | None:
    """The output that an autograd node keeps. None if reading it would run a hook, as in checkpointing."""
    try:
        result: torch.Tensor | None = None if node._raw_saved_result.unpack_hook else node._saved_result
    except (AttributeError, RuntimeError):  # The script's own backward pass will tell of the latter.
        return None
    return result


# --- For several ranks, which are each guarded alone if one of these fails


def own_gloo_group(prefix: str, rank: int, count: int, timeout: timedelta) -> Any:
    """Unlike `new_group`, it leaves the job's own groups and their numbering alone."""
    distributed = find("distributed")
    store = distributed.PrefixStore(prefix, distributed.distributed_c10d._get_default_store())
    return distributed.ProcessGroupGloo(store, rank, count, timeout)


def reduce_to_most(group: Any, tensor: torch.Tensor, timeout: timedelta) -> None:
    options = find("distributed.AllreduceOptions")()
    options.reduceOp, options.timeout = torch.distributed.ReduceOp.MAX, timeout
    group.allreduce([tensor], options).wait()


def wait_for_work(boxed: Any) -> None:
    """Of what a collective returns, which may also be nothing or no work at all."""
    with contextlib.suppress(AttributeError, RuntimeError):  # The job's own wait will raise any real error.
        find("distributed.Work").unbox(boxed).wait()


def allows_uneven_inputs(wrapper: torch.nn.Module) -> bool:
    """Whether it has been under `Join`, where a rank that runs out of data takes no more steps."""
    return bool(getattr(getattr(wrapper, "_join_config", None), "enable", False))
