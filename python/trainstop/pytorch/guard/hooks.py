"""Puts the guard round the `step` of every optimiser class, and of GradScaler.

PyTorch's own step hooks will not do: they cannot cancel a step."""

from __future__ import annotations

import functools
import inspect
import threading
import types
import weakref
from typing import TYPE_CHECKING, Any, Callable

import torch
from torch.optim import Optimizer

from trainstop.output import warn_once
from trainstop.pytorch import private
from trainstop.pytorch.guard.scaling import ScaledLosses, Scaling
from trainstop.pytorch.tape.patches import disguised
from trainstop.shield import shielded

if TYPE_CHECKING:
    from trainstop.pytorch.guard.step import Closure
    from trainstop.pytorch.job import TorchJob

Function = Callable[..., Any]
_MARK = "_trainstop_guards_it"  # `functools.wraps` hands it on to whatever wraps us in turn


def _marked(wrapper: Function, original: Function) -> Function:
    setattr(disguised(wrapper, original), _MARK, True)
    return wrapper


def _uncompiled(ours: Function, original: Function) -> Function:
    """Stands in for the method `original`, and calls `ours(original, self, args, kwargs, compiler)`.

    Inside a compiled function the compiler is off for our code. `ours` turns it on for the original."""

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        # The compiler's graph ends here, as it would at PyTorch's own `step`.
        compiler = private.swap_compiler(None)
        try:
            return ours(original, self, args, kwargs, compiler)
        finally:
            private.swap_compiler(compiler)

    return _marked(call, original)


def _call_under(compiler: object, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    ours = private.swap_compiler(compiler)
    try:
        return function(*args, **kwargs)
    finally:
        private.swap_compiler(ours)


def _closure_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Closure | None:
    found = kwargs.get("closure", args[0] if args else None)
    return found if callable(found) and not isinstance(found, (torch.nn.Module, type)) else None


class Hooks:
    def __init__(self, job: TorchJob) -> None:
        self._job = job
        self._stepping = threading.Lock()
        self._stepping_thread = 0
        self._scaling: Scaling | None = None
        self._late: weakref.WeakSet[Optimizer] = weakref.WeakSet()
        self._scaled_losses = ScaledLosses()

    def install(self) -> None:
        private.never_compile(_call_under.__code__)
        for name in ("__init__", "__setstate__"):  # the second for copies, and for `load_state_dict`
            setattr(Optimizer, name, _uncompiled(self._construct, getattr(Optimizer, name)))
        if private.missing("scaler"):
            warn_once(f"the guard cannot see the steps that PyTorch {torch.__version__}'s GradScaler skips")
        else:
            scaler: Any = torch.amp.GradScaler
            scaler.step = _uncompiled(self._scaler_step, scaler.step)
            scaler.scale = self._noting_losses(scaler.scale)

    def after_fork(self) -> None:
        self._stepping = threading.Lock()

    # --- Optimisers

    def _construct(self, original: Function, optimizer: Optimizer, args: Any, kwargs: Any, _: object) -> None:
        with self._job.tape.suspended():
            original(optimizer, *args, **kwargs)
        with shielded("hooking an optimiser", f"This {type(optimizer).__name__} is UNGUARDED"):
            self._adopt(optimizer)

    def _adopt(self, optimizer: Optimizer) -> None:
        owner = type(optimizer)
        if not getattr(owner.step, _MARK, False):
            setattr(owner, "step", _uncompiled(self._step, owner.step))  # noqa: B010
        self._job.add_optimizer(optimizer)

    def adopt_late(self, optimizer: Optimizer) -> None:
        """One that may have been made before we were."""
        if not self._job.registry.has_optimizer(optimizer):
            self._adopt(optimizer)
            self._late.add(optimizer)
            self._guard_own_step(optimizer)

    def _guard_own_step(self, optimizer: Optimizer) -> None:
        """A scheduler or Accelerate may have bound the class's `step` before we wrapped it."""
        own = vars(optimizer).get("step")
        if own is not None and not getattr(own, _MARK, False):

            def unbound(_: Optimizer, /, *args: Any, **kwargs: Any) -> Any:
                return own(*args, **kwargs)

            private.never_compile(unbound.__code__)
            wrapper = _uncompiled(self._step, functools.update_wrapper(unbound, own))
            wrapper.__signature__ = inspect.signature(type(optimizer).step)  # type: ignore[attr-defined]
            vars(optimizer)["step"] = types.MethodType(wrapper, optimizer)

    def _step(
        self, original: Function, optimizer: Optimizer, args: Any, kwargs: Any, compiler: object
    ) -> Any:
        given = _closure_of(args, kwargs)

        def update(closure: Closure | None) -> Any:
            if closure is None:
                return _call_under(compiler, original, optimizer, *args, **kwargs)

            def uncompiled() -> Any:
                return _call_under(None, closure)

            private.never_compile(uncompiled.__code__)
            if "closure" in kwargs:
                return _call_under(compiler, original, optimizer, *args, **{**kwargs, "closure": uncompiled})
            return _call_under(compiler, original, optimizer, uncompiled, *args[1:], **kwargs)

        if self._scaling is not None:
            self._scaling.has_stepped = True
        if not self._enter(optimizer):
            return _call_under(compiler, original, optimizer, *args, **kwargs)
        try:
            closure = functools.partial(_call_under, compiler, given) if given and compiler else given
            return self._job.guard.step(optimizer, update, closure, self._scaling)
        finally:
            self._stepping.release()

    def _enter(self, optimizer: Optimizer) -> bool:
        """False for a step that is not ours to guard."""
        if self._job.is_off or not hasattr(optimizer, "param_groups"):
            return False
        if private.is_in_backward():
            self._job.unguarded.note_step()
            warn_once(
                "an optimiser steps inside the backward pass, where the guard cannot hold it. It is UNGUARDED"
            )
            return False
        # As a rule it is held by a subclass or a wrapper of this optimiser.
        if not self._stepping.acquire(blocking=False):
            if self._stepping_thread != threading.get_ident():
                warn_once("several threads step optimisers at once. Steps that overlap another are UNGUARDED")
            elif self._job.guard.current is None:
                warn_once(f"{type(optimizer).__name__} steps inside another's closure, where it is UNGUARDED")
            return False
        self._stepping_thread = threading.get_ident()
        return True

    # --- GradScaler

    def _noting_losses(self, original: Function) -> Function:
        losses, tape = self._scaled_losses, self._job.tape

        def scale(scaler: Any, outputs: Any) -> Any:
            scaled = original(scaler, outputs)
            if not private.is_compiling() and not private.is_in_compiled_code() and scaled is not outputs:
                with tape.suspended():
                    losses.note(outputs, scaled)
            return scaled

        return _marked(scale, original)

    def _scaler_step(self, original: Function, scaler: Any, args: Any, kwargs: Any, compiler: object) -> Any:
        """If the scaler calls the optimiser, that is guarded. If not, the loss may still be bad."""
        optimizer: Any = args[0] if args else kwargs.get("optimizer")
        if self._job.is_off or self._scaling is not None or not scaler.is_enabled():
            return _call_under(compiler, original, scaler, *args, **kwargs)
        self._job.registry.add_scaler(scaler)
        if optimizer in self._late:
            self._guard_own_step(optimizer)
        self._scaling = scaling = Scaling(scaler, self._scaled_losses)
        try:
            with self._job.tape.suspended():
                result = _call_under(compiler, original, scaler, *args, **kwargs)
            if scaling.has_stepped or not self._enter(optimizer):
                return result
            self._scaling = None  # if the step is repaired, it is we who call the optimiser
            try:
                self._job.guard.step(optimizer, lambda _: optimizer.step(), None, scaling)
            finally:
                self._stepping.release()
            return result
        finally:
            self._scaling = None
            self._scaled_losses.is_spent = True
