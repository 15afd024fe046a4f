"""Listens to the training thread, and stays out of the way of everything that it has already noted."""

from __future__ import annotations

import contextlib
import os
from threading import get_ident
from types import MethodType
from typing import Any, Callable, Iterator, Sequence

import torch
from torch.nn import Module
from torch.overrides import TorchFunctionMode

from trainstop.output import warn_once
from trainstop.pytorch import private
from trainstop.pytorch.tape import functions
from trainstop.pytorch.tape.entry import Kind
from trainstop.pytorch.tape.ledger import Ledger
from trainstop.pytorch.tape.modules import modules_behind
from trainstop.pytorch.tape.patches import Function, Patches
from trainstop.pytorch.tape.recorder import Call, Recorder
from trainstop.pytorch.tape.replay import Player
from trainstop.shield import report_fault

# What `suspend` found.
_OFF, _LISTENING, _ON_THE_STACK = range(3)
_WITHOUT_TAPE = "Gradients are still guarded, but the origin of a fault cannot be named"

_inherited: list[Ledger] = []


class _Mode(TorchFunctionMode):
    """Sees each call outside any module. While it runs, PyTorch has taken it off the stack of modes."""

    def __init__(self, tape: Listener) -> None:
        self.tape = tape

    def __torch_function__(
        self, func: Function, types: object, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if private.is_compiling():
            return func(*args, **kwargs)
        tape = self.tape
        traits = functions.known.get(func) or functions.traits_of(func)
        if traits.ignored or not tape.listening or get_ident() != tape.thread:
            return func(*args, **kwargs)
        if (traits.reads_gradient or (traits.sets_gradient and args[1] is None)) and not tape.ledger.roots:
            return func(*args, **kwargs)
        tape.listening = tape.wants_modules = False
        try:
            return tape.run(Kind.BACKWARD if traits.is_backward else Kind.CALL, func, traits, args, kwargs)
        finally:
            tape.listening, tape.wants_modules = tape.thread is not None, True


class Listener:
    """The half of the tape that sees calls.

    `on_first_op` is called before a step first uses a module or a weight, `on_module` before each outermost
    module, and `on_backward` after each backward pass. They run unrecorded, and what they raise reaches the
    script.
    """

    def __init__(
        self,
        on_first_op: Callable[[], None] | None = None,
        on_backward: Callable[[], None] | None = None,
        on_module: Callable[[Module], None] | None = None,
    ) -> None:
        self.on_first_op, self.on_backward, self.on_module = on_first_op, on_backward, on_module
        self.before_backward: Callable[[tuple[Any, ...]], None] | None = None  # gets the call's arguments
        self.thread: int | None = None  # the one that is recorded, from `start` to `stop`
        self.listening = False  # started, and neither suspended nor inside an entry
        self.wants_modules = False  # listening, or watching for modules inside a custom Function or a replay
        self.failure: str | None = None  # why it has turned itself off
        self.unclipped_norm: torch.Tensor | None = None  # what `clip_grad_norm_` last returned in this step
        self._watch: Callable[[Module], None] | None = None
        self.ledger = Ledger()
        self._recorder = Recorder(self.ledger)
        self._mode = _Mode(self)
        self._patches: Patches | None = None
        self._player: Player | None = None
        self._has_begun = False
        self._steps = 0

    # --- On and off

    def install(self) -> bool:
        """Wraps PyTorch's entry points. Do it early: a script may keep its own references to them."""
        if self._patches is None and self.failure is None:
            lacking = private.missing("tape")
            if lacking:
                self.failure = f"PyTorch {torch.__version__} has no torch.{lacking[0]}"
                warn_once(f"steps cannot be recorded: {self.failure}. {_WITHOUT_TAPE}")
                return False
            private.never_compile(_Mode.__torch_function__.__code__, nor_its_callees=True)
            self._patches = Patches(self)
            os.register_at_fork(after_in_child=self._after_fork)
        return self.failure is None

    def start(self) -> None:
        """Records this thread from now on."""
        if self.thread is None and self.install():
            self.thread = get_ident()
            self.resume(_ON_THE_STACK)

    def stop(self) -> None:
        self.suspend()
        self.thread = None
        self.listening = self.wants_modules = False
        self.ledger.forget(None)

    def _after_fork(self) -> None:
        """The parent's step is never let go: freeing a CUDA tensor can abort a forked child."""
        _inherited.append(self.ledger)
        self.ledger = Ledger()
        self._recorder = Recorder(self.ledger)
        self.stop()

    def uninstall(self) -> None:
        self.stop()
        if self._patches is not None:
            self._patches.remove()
            self._patches = None

    def _give_up(self, error: Exception) -> None:
        self.failure = "recording has stopped, after a fault in the probe"
        self.stop()
        report_fault("recording the step", _WITHOUT_TAPE, error)

    def suspend(self) -> int:
        """Stops recording until `resume` is given the answer.

        The mode leaves the stack: its mere presence changes the bits of the Transformer layers in inference.
        """
        if not self.listening or get_ident() != self.thread:
            return _OFF
        self.listening = self.wants_modules = False
        return _ON_THE_STACK if private.remove_function_mode(self._mode) else _LISTENING

    def resume(self, was: int) -> None:
        if was != _OFF and self.thread is not None:
            if was == _ON_THE_STACK:
                private.insert_function_mode(self._mode)
            self.listening = self.wants_modules = True

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        was = self.suspend()
        try:
            yield
        finally:
            self.resume(was)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """Within a suspension: for an optimiser's closure."""
        if self.listening or get_ident() != self.thread or self._player is not None:
            yield
            return
        self.resume(_ON_THE_STACK)
        try:
            yield
        finally:
            self.suspend()

    # --- For the patches

    @property
    def is_replaying(self) -> bool:
        return self._player is not None and get_ident() == self.thread

    def run_module(
        self, call: Function, module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if self._watch is not None and not self.listening:
            return self._run_watched(self._watch, call, module, args, kwargs)
        was = self.suspend()
        if was == _OFF:
            if self.thread is None:  # stopped from inside the mode, which could not leave the stack then
                self.wants_modules = False
                private.remove_function_mode(self._mode)
            return call(module, *args, **kwargs)
        try:
            return self.run(Kind.MODULE, MethodType(call, module), functions.OPAQUE, args, kwargs, (module,))
        finally:
            self.resume(was)

    def _run_watched(
        self,
        watch: Callable[[Module], None],
        call: Function,
        module: Module,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        if self._player is not None:
            watch(module)
        elif get_ident() == self.thread:
            watch(module)
            self.wants_modules = False
            try:
                return call(module, *args, **kwargs)
            finally:
                self.wants_modules = self._watch is not None
        return call(module, *args, **kwargs)

    def run_opaque(
        self,
        kind: Kind,
        function: Function,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        modules: Sequence[Module] = (),
    ) -> Any:
        was = self.suspend()
        if was == _OFF:
            return function(*args, **kwargs)
        try:
            return self.run(kind, function, functions.OPAQUE, args, kwargs, modules)
        finally:
            self.resume(was)

    def run_compiled(
        self, source: Function, compiled: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return self.run_opaque(Kind.COMPILED, compiled, args, kwargs, modules_behind(source, args))

    def run_scripted(self, call: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.run_opaque(Kind.COMPILED, call, args, kwargs)

    def run_functional(self, call: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """`functional_call` lends a module other weights, which a replay of the module alone would lack."""
        return self.run_opaque(Kind.COMPILED, call, args, kwargs, modules_behind(call, args))

    def run_untaped(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        was = self.suspend()
        try:
            return function(*args, **kwargs)
        finally:
            self.resume(was)

    def run_zero_grad(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        was = self.suspend()
        try:
            if was != _OFF and (self.ledger.roots or self.ledger.assigned):
                self._note(self._recorder.note_zero_grad, function, args[0])
            return function(*args, **kwargs)
        finally:
            self.resume(was)

    def run_clip(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        was = self.suspend()
        try:
            if was != _OFF and self.ledger.roots and (args or "parameters" in kwargs):
                given = args[0] if args else kwargs.pop("parameters")
                args = ([given] if isinstance(given, torch.Tensor) else list(given), *args[1:])
                self._note(self._recorder.note_clip, function, args, kwargs)
            norm = function(*args, **kwargs)
            if isinstance(norm, torch.Tensor) and kwargs.get("norm_type", (*args, 2, 2, 2)[2]) == 2:
                self.unclipped_norm = norm
            return norm
        finally:
            self.resume(was)

    def run_clip_by_norm(self, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        norm = args[2] if len(args) > 2 else kwargs.get("total_norm")
        if isinstance(norm, torch.Tensor):
            self.unclipped_norm = norm
        return function(*args, **kwargs)

    def run(
        self,
        kind: Kind,
        function: Function,
        traits: functions.Traits,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        modules: Sequence[Module] = (),
    ) -> Any:
        """Makes a call and its entry. The caller has stopped the listening."""
        if private.is_transforming():
            return function(*args, **kwargs)
        if self.on_module is not None:
            for module in modules:
                self.on_module(module)
        if not self._has_begun and torch.is_grad_enabled() and (modules or _has_weight(args)):
            self._has_begun = True
            if self.on_first_op is not None:
                self.on_first_op()
        if kind is Kind.BACKWARD and self.before_backward is not None:
            self.before_backward(args)
        steps = self._steps
        call: Call | None = self._note(self._recorder.begin, kind, function, traits, args, kwargs, modules)
        if call is None:
            return function(*args, **kwargs)
        if kind is Kind.FUNCTION:  # reentrant checkpointing runs modules inside one
            entry = call.entry
            self._watch = lambda module: self._note(self._recorder.note_modules, entry, (module,))
            self.wants_modules = True
        try:
            returned = function(*args, **kwargs)
        finally:
            if kind is Kind.FUNCTION:
                self._watch, self.wants_modules = None, False
        # A call that stepped an optimiser must never be replayed.
        if steps == self._steps and self.thread is not None:
            self._note(self._recorder.end, call, returned)
        if kind is Kind.BACKWARD and self.on_backward is not None:
            self.on_backward()
        return returned

    def _note(self, method: Function, *args: Any) -> Any:
        """Runs a method of the recorder's where no tracer sees it, and no fault of it can harm the job."""
        try:
            if private.is_observed():
                with private.unobserved():
                    return method(*args)
            return method(*args)
        except Exception as error:
            self._give_up(error)
            return None


def _has_weight(args: Sequence[Any]) -> bool:
    return any(isinstance(each, torch.Tensor) and each.requires_grad and each.is_leaf for each in args)
