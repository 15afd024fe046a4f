"""Run control, as a framework sees it. A run is one optimiser step, with the passes that lead to it."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

from trainstop.launch.ending import at_exit
from trainstop.output import say, warn
from trainstop.probe import repair
from trainstop.probe.departure import Departure, is_interactive
from trainstop.probe.desk import Desk, Wish
from trainstop.probe.hold import hold
from trainstop.probe.instruments import Instruments
from trainstop.probe.job import Check
from trainstop.probe.journal import Journal
from trainstop.probe.journal_file import JournalFile
from trainstop.probe.judge import judge
from trainstop.probe.look import Catalog, view_of_run
from trainstop.probe.policy.book import PolicyBook
from trainstop.probe.policy.file import read_policies
from trainstop.probe.policy.firing import Firing
from trainstop.probe.refusal import Refusal
from trainstop.probe.rules import Rules
from trainstop.probe.run import Orders, Run
from trainstop.probe.state import EXIT_ERROR, EXIT_INCIDENT, State
from trainstop.probe.termination import Termination
from trainstop.shield import report_fault
from trainstop.wire import pb
from trainstop.wire.local import server_for

if TYPE_CHECKING:
    from trainstop.launch.options import Options
    from trainstop.probe.job import Job, Vitals
    from trainstop.probe.rules import History

_CONTINUE, _END = pb.Resume.CONTINUE, pb.Resume.END


class Verdict(Enum):
    COMMIT = "commit"
    SKIP = "skip"


class Probe:
    """Each call may hold the job for as long as a pause lasts, or end it by raising SystemExit.

    A fault in the probe costs a warning. Even then a bad step never commits.
    """

    def __init__(self, job: Job, options: Options) -> None:
        catalog, policies = Catalog(), PolicyBook()
        instruments = Instruments(catalog.latest_step, job.variable)
        rules = Rules(self._send_warning, job.sampler, catalog.latest_step, job.variable)
        if options.policy:
            _adopt_policies(options.policy, policies, rules)
        name = options.name if job.ranks is None else f"{options.name}-rank{job.ranks.rank}"
        desk = Desk(name, job, instruments, rules, policies)
        termination = Termination(lambda: self._departure.on_overdue())
        journal = Journal(desk.report, JournalFile(job.folder))
        self._state = State(job, options, desk, journal, catalog, instruments, rules, policies, termination)
        self._departure: Departure = Departure(self._state)
        self._has_begun = False  # the run in progress
        self._holds_first_run = options.paused
        self._is_observed = False
        self.heed_ranks()

        address = server_for(options)
        if address is not None:
            desk.dial(address, self._holds_first_run)
        if not is_interactive():  # Between two cells it is not stalled.
            rules.start()
        termination.install()
        at_exit(self._departure.close)

    @property
    def step(self) -> int:
        """How many steps came before the one in progress, skipped ones included."""
        return self._state.run.step

    @property
    def checkups(self) -> History:
        """The samples of the variables, for explaining a bad step."""
        return self._state.rules.history

    def heed_ranks(self) -> None:
        """Turns off what would pause or change this rank alone."""
        state, ranks, options = self._state, self._state.job.ranks, self._state.options
        if ranks is None:
            return
        say(ranks.limits)
        asked = {
            "--paused": options.paused,
            "--on-nan pause": options.on_nan == "pause",
            "--policy": options.policy,
        }
        if ignored := [flag for flag, is_given in asked.items() if is_given]:
            warn(f"with several ranks, the job goes without {' and '.join(ignored)}")
        state.policies, state.orders, self._holds_first_run = PolicyBook(), Orders(), False
        ranks.own_wish = self._departure.wish_to_leave

    def before_run(self) -> None:
        """Before the step's first forward op. Later calls in the same step do nothing."""
        if self._has_begun or self._departure.is_closed:  # Nobody could resume a script's exit handler.
            return
        state = self._state
        if self._departure.is_under_way:  # A `finally` block may evaluate and save. Only a step is refused.
            self._has_begun = True
            return
        self._keep_snapshot(is_idle=False)
        try:
            if (
                state.desk.is_calling
                or state.orders.mode != _CONTINUE
                or state.postponed
                or self._holds_first_run
            ):
                self._attend_before_run()
            self._departure.heed_end()
            self._has_begun = True
            state.rules.before_step(state.run.step)
            self._choose_observation()
        except Exception as error:
            self._has_begun = True
            report_fault("beginning a step", "The guard is still on", error)

    def decide(self, vitals: Vitals, damage: str | None) -> Verdict:
        """Before the step changes anything. `damage` names what is not finite, if anything.

        After COMMIT it may be called again for the same step, as for an update that was undone.
        After SKIP the step is over, and has been counted."""
        state = self._state
        run = state.run
        is_first = run.check is None
        if not is_first and damage is None:
            return Verdict.COMMIT
        try:
            if self._has_begun:
                run.take(Check(vitals, damage))
            else:
                self._begin_late(Check(vitals, damage))
            judge(state, is_first)
            self._departure.heed_end()
        except Exception as error:
            self._survive(error, damage)
        except BaseException:  # The script may catch it and go on, as a notebook does.
            self._abandon_run()
            raise
        if not run.is_dropped:
            return Verdict.COMMIT
        self._end_run(run.step + 1 if run.rewound_to is None else run.rewound_to)
        return Verdict.SKIP

    def after_commit(self) -> None:
        state = self._state
        run = state.run
        try:
            state.rules.after_commit()
            if run.injections:
                used = sorted(run.injections.values())
                state.journal.add(pb.JournalEntry(action="commit", step=run.step, injections=used))
        except Exception as error:
            report_fault("finishing a step", "The guard is still on", error)
        self._end_run(run.step + 1)
        # Otherwise the next step saves, when the script's scheduler and counters have caught up.
        if state.termination.is_asked or state.job.ranks is not None:
            self._departure.heed_passed_on_signal()

    def save_for_signal(self) -> None:
        """For a trainer that has handled SIGTERM itself, and is about to leave."""
        self._departure.save_unless_saved()

    def count_dropped(self) -> None:
        """In place of `decide`, for another optimiser's part of a pass that was skipped."""
        self._end_run(self.step + 1)

    def _attend_before_run(self) -> None:
        state = self._state
        state.desk.serve_waiting(lambda request: repair.serve_between_runs(state, request))
        self._departure.heed_end()
        if state.postponed is not None:
            due, state.postponed = state.postponed, None
            Firing(state, due.rule, pb.Stop.RULE, due.evidence).take(due.actions)
        while (reason := self._reason_to_stop()) is not None:
            self._holds_first_run = state.run.is_outdated = False
            self._keep_snapshot(is_idle=True)
            hold(state, view_of_run(state, reason))

    def _keep_snapshot(self, is_idle: bool) -> None:
        state = self._state
        try:
            state.job.keep_snapshot(state.run.step, is_idle)
        except Exception as error:
            report_fault("keeping a snapshot", "Rewinding may not reach as far", error)

    def _reason_to_stop(self) -> int | None:
        state = self._state
        if state.orders.mode == _END:
            return None
        if self._holds_first_run:
            return pb.Stop.START
        if state.orders.stops_before_run:
            return pb.Stop.RUN
        return pb.Stop.PAUSE if state.desk.wish is Wish.PAUSE else None

    def _choose_observation(self) -> None:
        state = self._state
        is_wanted = state.instruments.wants_tensors or state.rules.wants_tensors
        if state.orders.mode != _CONTINUE:
            is_wanted = is_wanted or state.orders.watches_coming_run
        if is_wanted != self._is_observed:
            self._is_observed = is_wanted
            state.job.observe(is_wanted)

    def _begin_late(self, check: Check) -> None:
        """The framework saw no forward op, so a stop before the run comes now, when it is computed."""
        state = self._state
        run, step, changes = state.run, state.run.step, state.journal.count
        self.before_run()
        run.take(check)
        if run.step != step:
            run.is_dropped, run.rewound_to = True, run.step
        elif state.journal.count != changes:
            run.take(state.job.recheck())

    def _survive(self, error: Exception, damage: str | None) -> None:
        state = self._state
        run = state.run
        state.orders = Orders()
        if run.check is not None:
            damage = run.damage
        if damage is None:
            report_fault("controlling a step", "The guard is still on", error)
            return
        report_fault("holding a bad step", "The job ends", error)
        message = f"Held at step {run.step}: {damage} is not finite."
        say(message)
        self._abandon_run()
        state.end(EXIT_INCIDENT, message, run.incident)

    def _end_run(self, next_step: int) -> None:
        self._state.run = Run(self._state.run.number + 1, next_step)
        self._has_begun = False

    def _abandon_run(self) -> None:
        self._end_run(self._state.run.state_step)

    def _send_warning(self, warning: pb.Warning) -> None:
        self._state.desk.report(pb.ProbeMessage(warning=warning))


def _adopt_policies(source: str, policies: PolicyBook, rules: Rules) -> None:
    """A job that was meant to follow a policy must not train for hours without one."""
    try:
        for policy, rule in read_policies(source):
            if rule is not None:
                rules.change(rule)
            if policy.actions:
                policies.set(policy)
    except Refusal as refusal:
        say(str(refusal))
        raise SystemExit(EXIT_ERROR) from None
