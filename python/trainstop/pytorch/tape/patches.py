"""Puts the tape round the calls that a function mode does not see, or that must be one entry each.

torch.compile takes these wrappers for the user's code. So each first asks whether it is being compiled, and
then is nothing but the original; and none is ever compiled as a frame of its own.
"""

from __future__ import annotations

import functools
import inspect
import warnings
from typing import TYPE_CHECKING, Any, Callable

import torch

from trainstop.pytorch import private
from trainstop.pytorch.tape.entry import Kind
from trainstop.pytorch.tape.lines import callers, is_tapes

if TYPE_CHECKING:
    from trainstop.pytorch.tape.listener import Listener

Function = Callable[..., Any]


class Patches:
    def __init__(self, tape: Listener) -> None:
        self._undo: list[tuple[object, str, object, object]] = []
        self._replace(torch.nn.Module, "__call__", _module_call(tape, torch.nn.Module.__call__))
        self._replace(torch.autograd.Function, "apply", classmethod(_function_apply(tape)))
        scripted = torch.jit.ScriptFunction
        self._replace(scripted, "__call__", _round(tape, scripted.__call__, tape.run_scripted))
        self._replace(torch, "compile", _compile(tape, torch.compile))
        functional = _round(tape, torch.func.functional_call, tape.run_functional)
        self._replace(torch.func, "functional_call", functional)
        for owner in (torch.optim.Optimizer, torch.nn.Module):
            self._replace(owner, "zero_grad", _round(tape, owner.zero_grad, tape.run_zero_grad))
        for name in ("clip_grad_norm_", "clip_grad_value_"):
            clip = _round(tape, getattr(torch.nn.utils, name), tape.run_clip)
            self._replace(torch.nn.utils, name, clip)
            self._replace(torch.nn.utils.clip_grad, name, clip)
        if scale := getattr(torch.nn.utils, "clip_grads_with_norm_", None):  # Accelerate clips with it.
            self._replace(torch.nn.utils, "clip_grads_with_norm_", _round(tape, scale, tape.run_clip_by_norm))
        # What a data set computes is no part of the step: its batch is a leaf.
        for loader, name in (
            (private.loader_iterator_class(), "__next__"),
            (torch.utils.data.DataLoader, "__iter__"),
        ):
            self._replace(loader, name, _round(tape, getattr(loader, name), tape.run_untaped))

        if hasattr(warnings, "_showwarnmsg"):  # unlike showwarning, it outlasts catch_warnings
            self._replace(warnings, "_showwarnmsg", _show_warning(tape, warnings._showwarnmsg))

    def _replace(self, owner: object, name: str, ours: object) -> None:
        self._undo.append((owner, name, inspect.getattr_static(owner, name), ours))
        setattr(owner, name, ours)

    def remove(self) -> None:
        """One that another library has wrapped in turn stays, and passes its calls on."""
        for owner, name, original, ours in self._undo:
            if inspect.getattr_static(owner, name) is ours:
                setattr(owner, name, original)
        self._undo.clear()


def disguised(wrapper: Function, original: Function) -> Function:
    private.never_compile(wrapper.__code__)
    return functools.update_wrapper(wrapper, original)


def _module_call(tape: Listener, original: Function) -> Function:
    is_compiling, is_in_compiled_code = private.is_compiling, private.is_in_compiled_code

    def call(module: torch.nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        if is_compiling() or not tape.wants_modules or is_in_compiled_code():
            return original(module, *args, **kwargs)
        return tape.run_module(original, module, args, kwargs)

    return disguised(call, original)


def _function_apply(tape: Listener) -> Function:
    original = inspect.getattr_static(torch.autograd.Function, "apply")

    def apply(cls: type, /, *args: Any, **kwargs: Any) -> Any:
        bound = original.__get__(None, cls)
        if not tape.listening or private.is_in_compiled_code():
            return bound(*args, **kwargs)
        return tape.run_opaque(Kind.FUNCTION, bound, args, kwargs)

    return disguised(apply, torch.autograd.Function.apply)


def _compile(tape: Listener, original: Function) -> Function:
    def compile_(*args: Any, **kwargs: Any) -> Any:
        compiled = original(*args, **kwargs)
        source = args[0] if args else kwargs.get("model")
        # A compiled module is an entry as any module is. With no source, a decorator will come back here.
        if private.is_compiling() or source is None or compiled is source or not inspect.isfunction(compiled):
            return compiled
        return _round(tape, compiled, functools.partial(tape.run_compiled, source))

    return disguised(compile_, original)


def _show_warning(tape: Listener, original: Function) -> Function:
    """PyTorch blames a warning on its caller, which is now the tape. This passes it on to the tape's."""

    def show(warning: warnings.WarningMessage) -> None:
        if tape.is_replaying:  # the step itself has given it
            return
        if is_tapes(warning.filename):
            for code, line in callers(1)[:1]:
                warning.filename, warning.lineno = code.co_filename, line
        original(warning)

    return show


def _round(tape: Listener, original: Function, run: Function) -> Function:
    is_compiling, is_in_compiled_code = private.is_compiling, private.is_in_compiled_code

    def call(*args: Any, **kwargs: Any) -> Any:
        if is_compiling() or not tape.listening or is_in_compiled_code():
            return original(*args, **kwargs)
        return run(original, args, kwargs)

    return disguised(call, original)
