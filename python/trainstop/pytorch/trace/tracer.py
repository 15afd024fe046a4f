"""Listens to PyTorch while a step runs, or while the tape replays it."""

from __future__ import annotations

import contextlib
import inspect
import os
import time
import warnings
from typing import TYPE_CHECKING, Any, Callable, Mapping

from torch import nn
from torch.overrides import TorchFunctionMode

from trainstop.pytorch import private
from trainstop.pytorch.guard.naming import unwrapped
from trainstop.pytorch.trace.budget import Budget
from trainstop.pytorch.trace.builder import Injections
from trainstop.pytorch.trace.recorder import Recorder

if TYPE_CHECKING:
    from types import CodeType

    from trainstop.pytorch.trace.model import Trace
    from trainstop.pytorch.trace.names import Directory

# In evaluation these have a fast path with other bits, which any function mode turns off.
_FAST_MODULES = (nn.TransformerEncoder, nn.TransformerEncoderLayer, nn.MultiheadAttention)
_OPERATORS = {
    "truediv": "div",
    "rtruediv": "div",
    "rdiv": "div",
    "itruediv": "div",
    "rpow": "pow",
    "rsub": "sub",
}


def _parameters_of(module: nn.Module) -> list[str]:
    try:
        parameters = inspect.signature(module.forward).parameters.values()
    except (TypeError, ValueError):  # as of a scripted module
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


class _Ops(private.DispatchMode):  # type: ignore[misc]
    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self._tracer = tracer

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        tracer, kwargs = self._tracer, kwargs or {}
        call = tracer.attempt(tracer.recorder.before, func, args, kwargs)
        with private.no_function_modes():
            if call is None:
                return func(*args, **kwargs)
            began = time.perf_counter()
            result = func(*call.args, **call.kwargs)
            seconds = time.perf_counter() - began
        tracer.attempt(tracer.recorder.after, call, result, seconds)
        return result


class _Calls(TorchFunctionMode):
    """Learns the name that the user wrote, such as `linear` for `addmm`."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self._tracer = tracer

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        recorder = self._tracer.recorder
        name = getattr(func, "__name__", "").strip("_")
        outer = recorder.written
        recorder.written = "" if name in ("get", "backward", "grad") else _OPERATORS.get(name, name)
        try:
            return func(*args, **(kwargs or {}))
        finally:
            recorder.written = outer


def _ignore_warning_of_hooks() -> None:
    """Each change to the filters has Python show the script's own warnings again, so make none in vain."""
    message = r"Using `torch\.compile\(module\)` when there are global hooks"
    if not any(getattr(each[1], "pattern", None) == message for each in warnings.filters):
        warnings.filterwarnings("ignore", message=message)


class Tracer:
    """Between `start` and `stop` it records every op of this thread's, and of its backward passes.

    A replay gives `boundary`, the function that runs it: frames further out are no part of the step. A live
    trace has no function mode, which would have to share a stack with the tape's."""

    def __init__(
        self,
        *,
        boundary: CodeType | None = None,
        injections: Injections | None = None,
        limit: int | None = None,
    ) -> None:
        self._new_recorder: Callable[[], Recorder] = lambda: Recorder(
            Budget(limit), injections or {}, boundary
        )
        self.recorder = self._new_recorder()
        self._ops = _Ops(self)
        self._calls = _Calls(self) if boundary else None
        self._fast_module: nn.Module | None = None
        self._evaluated: set[nn.Module] = set()
        self._undo = contextlib.ExitStack()
        self._process = os.getpid()
        self._is_recording = False

    def start(self) -> None:
        hooks = nn.modules.module
        _ignore_warning_of_hooks()
        with contextlib.ExitStack() as undo:
            undo.enter_context(hooks.register_module_forward_pre_hook(self._enter_module))
            undo.enter_context(private.after_every_module(self._leave_module))
            if self._calls:
                private.insert_function_mode(self._calls)
                undo.callback(private.remove_function_mode, self._calls)
            undo.enter_context(private.eagerly())
            self._ops.__enter__()
            undo.callback(self._remove_mode)
            self._undo = undo.pop_all()
        self._is_recording = True

    def stop(self) -> None:
        self._is_recording = False
        self._undo.close()

    def finish(self, directory: Directory) -> Trace:
        self._is_recording = False
        with private.unobserved():
            return self.recorder.finish(directory)

    def attempt(self, record: Callable[..., Any], *args: Any) -> Any:
        """A fault in recording ends the trace, and never reaches the job."""
        if not self._is_recording or os.getpid() != self._process:
            return None
        try:
            with private.unobserved():
                return record(*args)
        except Exception as error:
            self._is_recording = False
            reason = str(error).partition("\n")[0]
            self.recorder.trace.failure = f"the tracer gave up ({type(error).__name__}: {reason})"
            return None

    def _remove_mode(self) -> None:
        """The script may have pushed modes of its own since."""
        modes = private.dispatch_modes()
        if self._ops not in modes:
            return
        inner = modes[modes.index(self._ops) + 1 :]
        for mode in (*reversed(inner), self._ops):
            mode.__exit__(None, None, None)
        for mode in inner:
            mode.__enter__()

    def _is_listening(self) -> bool:
        """Module hooks are called on every thread."""
        return self._is_recording and self._ops in private.dispatch_modes()

    def _enter_module(self, module: nn.Module, _args: Any) -> None:
        if not self._is_listening() or unwrapped(module) is not module:
            return
        if not (self._calls or self.recorder.modules or self.recorder.has_gradients):
            self._drop_evaluation(module)
        self.attempt(self.recorder.enter, module)
        is_fast = isinstance(module, _FAST_MODULES) and not module.training
        if is_fast and self._calls and private.remove_function_mode(self._calls):
            self._fast_module = module

    def _leave_module(self, module: nn.Module, args: tuple[Any, ...], *rest: Any) -> None:
        """`rest` ends with the output, after the keywords if PyTorch gives them."""
        if module is self._fast_module and self._calls:
            self._fast_module = None
            private.insert_function_mode(self._calls)
        recorder = self.recorder
        if self._is_listening() and recorder.modules and recorder.modules[-1] is module:
            if len(recorder.modules) == 1:
                keywords = rest[0] if len(rest) > 1 else {}
                self.attempt(recorder.name_inputs, {**dict(zip(_parameters_of(module), args)), **keywords})
            self.attempt(recorder.name_output, rest[-1])
            recorder.modules = recorder.modules[:-1]

    def _drop_evaluation(self, module: nn.Module) -> None:
        """A model that is evaluated and then called again was in a loop between two steps."""
        if module in self._evaluated:
            self.recorder = self._new_recorder()
            self._evaluated.clear()
        if not module.training:
            self._evaluated.add(module)
