"""A PyTorch job as run control sees it. It ties the tape, the guard and the tracer together."""

from __future__ import annotations

import functools
import threading
from typing import TYPE_CHECKING, Any, Callable, Mapping, Sequence

import torch

from trainstop.output import say
from trainstop.probe.control import Probe
from trainstop.probe.job import Check, Job, PastStep, Saved, Stepper
from trainstop.probe.refusal import Refusal, Status
from trainstop.pytorch.guard.assign import assign, find_variable
from trainstop.pytorch.guard.guard import GIVING_UP, Guard
from trainstop.pytorch.guard.registry import Registry, parameters_of
from trainstop.pytorch.guard.unguarded import BackwardWatch, Unguarded
from trainstop.pytorch.origin.incident import explain
from trainstop.pytorch.origin.loaders import skip_records
from trainstop.pytorch.origin.ranks import settle_origin
from trainstop.pytorch.ranks.group import TorchRanks, find_ranks
from trainstop.pytorch.sampling import TorchSampler
from trainstop.pytorch.state import savers, trainers
from trainstop.pytorch.state.parts import Parts
from trainstop.pytorch.state.snapshots import Snapshots
from trainstop.pytorch.tape import Tape
from trainstop.pytorch.tape.lines import callers
from trainstop.pytorch.trace.inspector import Inspector
from trainstop.pytorch.trace.values import TorchValues
from trainstop.pytorch.trial import try_change
from trainstop.shield import report_fault, shielded

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from trainstop.launch.options import Options
    from trainstop.probe.capture import Capture, Values
    from trainstop.pytorch.guard.step import Step
    from trainstop.wire import pb


class TorchJob(Job):
    framework = "pytorch"
    capabilities = ("step", "snapshots", "explain", "records")

    def __init__(self, options: Callable[[], Options]) -> None:
        self.options = options  # asked when training begins
        self.is_off = False
        self.ranks: TorchRanks | None = None
        self.registry = Registry()
        self.unguarded = Unguarded()
        self.tape = Tape(self._begin_run, self._note_backward, self.registry.add_module)
        self.guard = Guard(self, self.registry)
        self.inspector = Inspector(self.tape, self.registry)
        self.sampler = sampler = TorchSampler(self.registry, self.guard.leader)
        self.tape.before_backward = sampler.before_backward
        self._probe: Probe | None = None
        self._taped_thread_steps = False
        self.tape.install()
        self._backward_watch = BackwardWatch(self._note_backward)
        self._backward_watch.turn(on=True)

    # --- The course of the job

    @property
    def has_started(self) -> bool:
        return self._probe is not None

    @property
    def probe(self) -> Probe:
        if self._probe is None:
            self._announce()
            self.ranks = self.inspector.ranks = find_ranks()
            self._probe = Probe(self, self.options())
            trainers.before_lightning_leaves(self._probe.save_for_signal)
        return self._probe

    def _announce(self) -> None:
        optimizers = self.registry.optimizers()
        kinds = " and ".join(dict.fromkeys(type(each).__name__ for each in optimizers))
        trained = {id(each): each for optimizer in optimizers for each in parameters_of(optimizer)}.values()
        count = sum(
            each.numel() for each in trained if each.requires_grad and not torch.nn.parameter.is_lazy(each)
        )
        say(f"guarding every step of {kinds} ({count:,} trained weights, PyTorch {torch.__version__}).")

    def add_optimizer(self, optimizer: torch.optim.Optimizer) -> None:
        self.registry.add_optimizer(optimizer)
        self.guard.judge.forget_state(optimizer)
        self.unguarded.has_optimizer = True
        if self.tape.thread is None:
            self._start_tape()

    def _start_tape(self) -> None:
        if not self.is_off:
            self.tape.start()
            self._backward_watch.turn(on=self.tape.thread is None)

    def after_fork(self) -> None:
        """A child that trains becomes a session of its own."""
        self._probe = self.guard.current = None
        self._taped_thread_steps = False
        self.unguarded.after_fork()

    def _begin_run(self) -> None:
        if self.is_off or self.guard.current is not None:
            return
        try:
            self.probe.before_run()
            self.inspector.begin_step()
        except Exception as error:
            report_fault("starting a step", GIVING_UP, error)
            self.turn_off()

    def _note_backward(self) -> None:
        self.unguarded.note_backward()
        self.guard.note_backward()

    # --- For the guard

    def step_begun(self, optimizer: torch.optim.Optimizer) -> None:
        self.unguarded.note_step()
        probe = self.probe
        if self.ranks is None:  # The script may have made its group since the first forward pass.
            self.ranks = self.inspector.ranks = find_ranks()
            probe.heed_ranks()
        if self.ranks is not None:
            self.ranks.begin_step(optimizer)

    def losses(self) -> Sequence[torch.Tensor]:
        untaped = self._backward_watch.loss
        return [each.value for each in self.tape.losses] if untaped is None else [untaped]

    def step_computed(self) -> None:
        self.inspector.end_step()

    def keep_evidence(self) -> None:
        with shielded("replaying a step", "This fault will have no origin"):
            self.inspector.replayed()

    def step_over(self) -> None:
        self.inspector.forget()
        if self.ranks is not None:
            self.ranks.bad_rank = None
        self._backward_watch.loss = None
        if self.tape.thread == threading.get_ident():
            self._taped_thread_steps = True
        elif self.tape.thread is None or not self._taped_thread_steps:
            # The optimiser was made before a fork or on another thread, or the tape has failed.
            self.tape.stop()
            self._start_tape()

    def turn_off(self) -> None:
        self.is_off = True
        if self.ranks is not None:
            self.ranks.close()
        self.inspector.end_step()
        self.tape.stop()
        self._backward_watch.turn(on=False)

    # --- Looking

    def _held(self) -> Step:
        if self.guard.current is None:
            raise Refusal(Status.STATE, "no step is held. Type run to compute one")
        return self.guard.current

    def capture_variables(self) -> Capture:
        return self.inspector.capture_variables()

    def capture_step(self) -> Capture:
        return self.inspector.capture_step(is_incident=self._held().held.damage is not None)

    def explain(self, step: int, history: Sequence[PastStep]) -> pb.Incident:
        held = self._held().held
        held.step = step
        for code, line in callers(0)[-1:]:
            held.file, held.line = code.co_filename, line
        trace = None
        with shielded("replaying a step", "This fault will have no origin"):
            trace = self.inspector.replayed()
        incident = explain(trace, held, history, self.probe.checkups)
        if self.ranks is None:
            return incident
        return settle_origin(self.ranks, incident, trace, held.damage is not None and held.damage.is_own)

    def observe(self, wanted: bool) -> None:
        self.inspector.is_observing = wanted

    def open_stepper(self) -> Stepper:
        return self.inspector.open_stepper(self._held().held)

    # --- Changing

    def recheck(self) -> Check:
        return self.guard.recheck(self._held())

    def hyperparameters(self) -> Mapping[str, float]:
        return self.guard.updater.settings.listed(self.guard.leader())

    def set_hyperparameter(self, name: str, value: float) -> None:
        self.guard.updater.settings.set(name, value, self.guard.leader())

    def variable(self, name: str) -> Values:
        return TorchValues(find_variable(self.registry, name))

    def assign(self, name: str, value: NDArray[Any]) -> None:
        assign(self, name, value)

    def skip_records(self, records: Sequence[pb.RecordName]) -> None:
        skip_records(records)

    def trial(self, change: pb.Change, value: NDArray[Any] | None) -> pb.Trial:
        return try_change(self, self._held(), change, value)

    # --- State

    def _parts(self) -> Parts:
        registry = self.registry
        return Parts([module for _, module in registry.roots()], registry.optimizers(), registry.scalers())

    @functools.cached_property
    def _snapshots(self) -> Snapshots:
        return Snapshots(self._parts, self.options().snapshot_memory)

    def keep_snapshot(self, step: int, is_idle: bool = False) -> None:
        if self.ranks is None:  # which could not be rewound
            self._snapshots.offer(step, is_idle=is_idle)

    def rewind(self, step: int) -> int:
        if self.guard.current is not None:
            self.guard.current.put_back()  # now, or dropping the step would undo the rewind
        return self._snapshots.rewind(step)

    def save(self, step: int) -> Saved:
        held = self.guard.current
        if held is not None and not held.has_updated:
            held.buffers.put_back()
        return savers.save(self._parts(), self.ranks, step)

    def folder(self) -> str | None:
        return trainers.output_folder()
