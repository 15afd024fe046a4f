"""The order of the rules' work in a step."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Callable, Hashable, Sequence

from trainstop.output import printable, warn
from trainstop.probe.names import Finder
from trainstop.probe.refusal import Refusal, Status
from trainstop.probe.rules import layers, trends
from trainstop.probe.rules.book import Book, Finding, Rule
from trainstop.probe.rules.heatmap import Heatmap
from trainstop.probe.rules.record import STEPS_BETWEEN_CHECKUPS, Checkup, History, Pulse, Record
from trainstop.probe.rules.sampler import Sampler
from trainstop.probe.rules.watchdog import Watchdog
from trainstop.probe.sentences import sentence
from trainstop.shield import shielded
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import Values
    from trainstop.probe.names import Look
    from trainstop.probe.rules.sampler import VariableSample

_MAX_RECORDS = 16  # optimisers. The one that has rested longest makes way


class Rules:
    """Any thread may list and change them. All else belongs to the thread that trains."""

    def __init__(
        self,
        send_warning: Callable[[pb.Warning], None],
        sampler: Sampler | None,
        catalog: Look,
        variable: Callable[[str], Values] | None = None,
    ) -> None:
        self.update_ratio = math.nan  # the largest among the matrices, when last measured
        self._send_warning = send_warning
        self._sampler = sampler or Sampler()
        self._finder = Finder(catalog, variable)
        self._book = Book(self._finder)
        self._watchdog = Watchdog(self._book.built_in["stall"], self._announce)
        self._heatmap = Heatmap()
        self._records: dict[Hashable, Record] = {}
        self._record = Record()  # of the latest step

    # --- Requests

    def handle(self, request: pb.ServerMessage) -> pb.ProbeMessage:
        if request.HasField("change_rule"):
            self.change(request.change_rule)
        return pb.ProbeMessage(rules=self._book.describe())

    def change(self, rule: pb.Rule) -> None:
        self._book.change(rule)
        self._watchdog.wake()

    def check_name(self, name: str) -> None:
        self._book.named(name)

    # --- The job's life

    def start(self) -> None:
        self._watchdog.start()

    def close(self) -> None:
        self._watchdog.close()

    def rest(self, rests: bool) -> None:
        """While the job is meant to stand still, it is not stalled."""
        self._watchdog.beats += 1
        self._watchdog.rests = rests

    # --- Each step

    @property
    def wants_tensors(self) -> bool:
        """Whether the coming step should be traced as it runs."""
        own = self._book.own
        return bool(own) and any(
            each.program and not each.is_off and self._finder.needs_capture(each.program.tensors)
            for each in own.values()
        )

    @property
    def history(self) -> History:
        """The checkups of the optimiser that stepped last. A bad step has one, which is the last."""
        return self._record.checkups

    def take_layers(self) -> pb.LayerNorms | None:
        return self._heatmap.take()

    def before_step(self, step: int) -> None:
        self._watchdog.beats += 1
        self._watchdog.step = step
        # The first steps of a round, one for each optimiser.
        if step % STEPS_BETWEEN_CHECKUPS < (len(self._records) or 1):
            rules = self._book.built_in
            self._sampler.wants_units = not (rules["dead_units"].is_off and rules["saturated_units"].is_off)

    def check(
        self,
        step: int,
        loss: float | None,
        gradient_norm: float | None,
        learning_rate: float | None,
        is_finite: bool,
        look: Look,
    ) -> Sequence[Finding]:
        """Between compute and commit, and again after a change. A bad step is recorded, but not judged."""
        self._watchdog.beats += 1
        record, rules, nan = self._record_for(step), self._book.built_in, math.nan
        if record.measurement:
            self._finish_checkup(record)
        record.pulse = pulse = Pulse(
            step,
            nan if loss is None else loss,
            nan if gradient_norm is None else gradient_norm,
            nan if learning_rate is None else learning_rate,
        )
        if not is_finite:
            self._sampler.wants_units = False
            self._keep(record, step, self._measure_now(record))
            return ()
        if record.is_checkup_due():
            self._begin_checkup(record)
        if math.isfinite(pulse.loss):
            record.loss.add(step, pulse.loss)
            trends.judge_loss(record, rules)
        if math.isfinite(pulse.gradient_norm):
            record.gradient_norm.add(step, pulse.gradient_norm)
            trends.judge_gradient(record, rules, self._steepest)
        if self._sampler.wants_units:
            self._judge_units(record)
        if self._watchdog.stall:
            stall, self._watchdog.stall = self._watchdog.stall, None
            record.fire(rules["stall"], "", stall.value, stall.limit, stall.message)
        for rule in self._book.own.values():
            self._judge_condition(record, rule, look)
        findings, record.findings = record.findings, []
        return findings

    def after_commit(self) -> None:
        record = self._record
        if record.measurement and record.at_checkup is record.pulse:
            with self._sampling():
                record.measurement.finish(record.checksums)

    def warn(self, finding: Finding) -> None:
        """Logs it and tells the server, unless its rule has warned already."""
        rule = self._book.get(finding.rule)
        if rule and not rule.has_warned:
            rule.has_warned = True
            self._announce(finding)

    def _announce(self, finding: Finding) -> None:
        rule, step, subject, value, limit, message = finding
        warn(f"{rule} at step {step}: {message}")
        subject, message = printable(subject)[:255], printable(message)[:1000]
        self._send_warning(
            pb.Warning(rule=rule, step=step, subject=subject, value=value, limit=limit, summary=message)
        )

    def _record_for(self, step: int) -> Record:
        if step <= self._record.pulse.step:
            self._heatmap.forget(step)
            for each in self._records.values():
                each.forget(step)
        trainee = self._sampler.trainee()
        record = self._records.get(trainee)
        if record is None:
            if len(self._records) == _MAX_RECORDS:
                del self._records[min(self._records, key=lambda key: self._records[key].pulse.step)]
            record = self._records[trainee] = Record()
        self._record = record
        return record

    def _judge_condition(self, record: Record, rule: Rule, look: Look) -> None:
        program, pulse = rule.program, record.pulse
        if rule.is_off or program is None:
            return
        try:
            holds = program.holds(pulse._asdict(), lambda name: self._finder.find(name, look))
        except Refusal as refusal:
            self._note_failure(rule, pulse.step, refusal)
            return
        if record.is_news(rule, holds):
            message = sentence("condition_holds", condition=program.text, **pulse._asdict())
            subject = next(iter(program.tensors), "")
            record.fire(rule, subject, math.nan, math.nan, message)

    def _note_failure(self, rule: Rule, step: int, refusal: Refusal) -> None:
        """A policy may act on a finding, so an error does not count as one."""
        is_first, is_costly = not rule.failure, refusal.status in (Status.LIMIT, Status.TIMEOUT)
        rule.failure = str(refusal)
        rule.is_off |= is_costly
        if is_first or is_costly:
            message = sentence("untestable_and_off" if is_costly else "untestable", reason=refusal)
            self._announce(Finding(rule.name, step, "", math.nan, math.nan, message))

    # --- Samples

    @staticmethod
    def _sampling() -> shielded:
        return shielded("sampling the layers", "The rules on layers and the heatmap will have gaps")

    def _begin_checkup(self, record: Record) -> None:
        record.at_checkup = record.pulse
        with self._sampling():
            record.measurement = self._sampler.measure()

    def _finish_checkup(self, record: Record) -> None:
        measurement, record.measurement = record.measurement, None
        with self._sampling():
            samples = _unclipped(measurement.read() if measurement else (), record.at_checkup)
            self._keep(record, record.at_checkup.step, samples)
            ratios = [each.update_ratio for each in samples if len(each.shape) >= 2]
            if any(not math.isnan(each.update_ratio) for each in samples):  # else the step was skipped
                self.update_ratio = max(filter(math.isfinite, ratios), default=0.0)
                layers.judge_variables(record, self._book.built_in, samples)

    def _measure_now(self, record: Record) -> Sequence[VariableSample]:
        with self._sampling():
            measurement = record.measurement or self._sampler.measure()
            return _unclipped(measurement.read() if measurement else (), record.pulse)
        return ()

    def _keep(self, record: Record, step: int, samples: Sequence[VariableSample]) -> None:
        if samples:
            record.checkups.append(Checkup(step, samples))
            self._heatmap.add(record.checkups[-1])

    def _steepest(self, record: Record) -> str:
        samples = self._measure_now(record)
        return max(samples, key=lambda each: each.gradient_norm or 0.0).name if samples else ""

    def _judge_units(self, record: Record) -> None:
        self._sampler.wants_units = False
        with self._sampling():
            layers.judge_units(record, self._book.built_in, self._sampler.take_units())


def _unclipped(samples: Sequence[VariableSample], pulse: Pulse) -> Sequence[VariableSample]:
    """The gradients may have been clipped or scaled, all by one factor, which this takes out."""
    measured = math.hypot(*(each.gradient_norm or 0.0 for each in samples))
    factor = pulse.gradient_norm / measured if measured else math.nan
    if not 0 < factor < math.inf or math.isclose(factor, 1, rel_tol=1e-4):
        return samples
    return [
        each._replace(gradient_norm=each.gradient_norm and each.gradient_norm * factor) for each in samples
    ]
