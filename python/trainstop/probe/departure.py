"""How a job leaves: at a person's word, by a signal, or as its script ends."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from trainstop.output import say
from trainstop.probe import rescue, script
from trainstop.probe.desk import Wish
from trainstop.probe.job import PastStep, Vitals
from trainstop.probe.look import view_of_run
from trainstop.probe.metrics import Row
from trainstop.probe.ranks import Leaving
from trainstop.probe.run import Orders
from trainstop.probe.state import EXIT_DONE, EXIT_INCIDENT
from trainstop.probe.termination import EXIT_STATUS
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.launch.ending import Ending
    from trainstop.probe.state import State


class Departure:
    def __init__(self, state: State) -> None:
        self._state = state
        self.is_closed = False
        self._has_saved = False

    @property
    def is_under_way(self) -> bool:
        """Whether a person's `stop` has already been raised in the script."""
        return self._state.ending is not None and self._is_told_to_end()

    def _is_told_to_end(self) -> bool:
        return self._state.orders.mode == pb.Resume.END or self._state.desk.wish is Wish.END

    def heed_end(self) -> None:
        """Ends the job if a person or a signal has asked for that."""
        state = self._state
        if not self._may_leave():
            return
        if state.termination.is_asked and (state.run.check is None or state.orders.mode == pb.Resume.END):
            self.terminate()
        if not self._is_told_to_end():
            return
        if state.ending is not None and not is_interactive():
            raise SystemExit(state.ending.exit_status)
        state.journal.add_stop(state.run.step, who="")
        if is_interactive():  # The next cell may train again. A script that catches the exit must not.
            state.orders, state.desk.wish = Orders(), None
        message = f"stopped from the debugger at step {state.run.step}"
        say(f"{message.capitalize()}.")
        state.end(EXIT_DONE, message)

    def heed_passed_on_signal(self) -> None:
        termination = self._state.termination
        if self._may_leave() and termination.is_asked and not termination.is_fatal:
            self.terminate()

    def wish_to_leave(self) -> Leaving:
        termination = self._state.termination
        if termination.is_asked:
            return Leaving.SIGNAL if termination.is_fatal else Leaving.SIGNAL_PASSED_ON
        return Leaving.STOP if self._state.desk.wish is Wish.END else Leaving.NO

    def _may_leave(self) -> bool:
        """Ranks leave at the same step, so one's wish waits until all have heard it at the guard."""
        state, ranks = self._state, self._state.job.ranks
        if ranks is None or not ranks.is_in_step:
            return True
        if ranks.leaving is Leaving.STOP:
            state.desk.wish = Wish.END
        elif ranks.leaving is not Leaving.NO:
            state.termination.is_asked = True
            state.termination.is_fatal = ranks.leaving is Leaving.SIGNAL
        return ranks.leaving is not Leaving.NO

    def on_overdue(self) -> None:
        if self._state.run.check is None:  # Else the weights may be half updated.
            self.terminate()

    def terminate(self) -> None:
        """After SIGTERM. It returns only if the script has a handler, and so ends in its own way."""
        state = self._state
        self._save_for_signal()
        if state.termination.is_fatal:
            incident = state.run.incident if state.run.damage is not None else None
            status = EXIT_STATUS if incident is None else EXIT_INCIDENT
            message = "ended by SIGTERM"
            self._say_goodbye(
                pb.Goodbye(exit_status=status, message=message, step=state.run.step, incident=incident)
            )
            state.termination.die()

    def save_unless_saved(self) -> None:
        if not self._has_saved:
            self._save_for_signal()
        self._has_saved = False

    def _save_for_signal(self) -> None:
        state = self._state
        self._has_saved = True
        with state.termination.saving():
            say(f"SIGTERM came at step {state.run.step}.")
            rescue.save_weights(state)
            if state.run.damage is not None:
                rescue.save_evidence(state, view_of_run(state, pb.Stop.INCIDENT), with_weights=False)
        state.termination.is_asked = state.termination.is_fatal
        if state.job.ranks is not None:
            state.job.ranks.leaving = Leaving.NO

    def close(self, ending: Ending) -> None:
        state = self._state
        if state.termination.is_asked and not self.is_closed:
            self.terminate()
        state.termination.uninstall()
        goodbye = state.ending
        if goodbye is None or goodbye.step < state.run.step:
            goodbye = pb.Goodbye(exit_status=ending.status, message=ending.message, step=state.run.step)
        self._say_goodbye(goodbye)

    def _say_goodbye(self, goodbye: pb.Goodbye) -> None:
        state = self._state
        if self.is_closed:
            return
        self.is_closed = True
        state.rules.close()
        if logged := script.take_logged():  # after the last step, as a final score is
            state.desk.rows.append(Row(PastStep(state.run.step, time.time(), Vitals(None)), logged))
        if count := state.skipped_bad_steps:
            say(f"Skipped {count} bad step{'' if count == 1 else 's'} in all.")
        state.desk.close(goodbye)


def is_interactive() -> bool:
    return hasattr(sys, "ps1") or "ipykernel" in sys.modules
