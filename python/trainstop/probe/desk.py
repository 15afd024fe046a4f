"""Between the link's thread and the job's: it answers what needs nothing of the job, and queues the rest.

A job with no server has a desk all the same, at which nothing arrives.
"""

from __future__ import annotations

import math
import time
from collections import deque
from enum import Enum, auto
from typing import TYPE_CHECKING, Callable

import trainstop
from trainstop.output import printable
from trainstop.probe.metrics import pack
from trainstop.probe.refusal import Refusal, Status, refusal_of
from trainstop.shield import report_fault
from trainstop.wire import link, pb

if TYPE_CHECKING:
    from trainstop.probe.instruments import Instruments
    from trainstop.probe.job import Job
    from trainstop.probe.metrics import Row
    from trainstop.probe.policy.book import PolicyBook
    from trainstop.probe.rules import Rules
    from trainstop.probe.view import View
    from trainstop.wire.address import Address

    Answerer = Callable[[pb.ServerMessage], pb.ProbeMessage]

CAPABILITIES = (
    "pause",
    "watch",
    "read",
    "scan",
    "filter",
    "instruments",
    "guard",
    "repair",
    "rules",
    "policies",
)
MAX_UNPACKED_ROWS = 100_000


class Wish(Enum):
    PAUSE = auto()
    END = auto()


class Presence(Enum):
    NONE = auto()
    ATTACHED = auto()
    AWAY = auto()
    REFUSED = auto()


def done() -> pb.ProbeMessage:
    return pb.ProbeMessage(done=pb.Done())


class Desk:
    def __init__(
        self, name: str, job: Job, instruments: Instruments, rules: Rules, policies: PolicyBook
    ) -> None:
        self.wish: Wish | None = None
        self.is_calling = False  # there is a wish or a request for the next run
        self.rows: deque[Row] = deque(maxlen=0)  # Without a server they are not kept.
        self._name = printable(name)
        self._job = job
        self._instruments = instruments
        self._rules = rules
        self._policies = policies
        self._link: link.Link | None = None
        self._held: View | None = None
        self._stop_id = 0  # for Hello
        self._deadline = math.inf
        self._sent_graph = 0

    def dial(self, address: Address, starts_paused: bool) -> None:
        self._stop_id = int(starts_paused)
        self.rows = deque(maxlen=MAX_UNPACKED_ROWS)
        self._link = link.Link(address, self)
        self._link.start()

    def identity(self) -> pb.Hello:
        return pb.Hello(
            protocol_version=link.PROTOCOL_VERSION,
            probe_version=trainstop.__version__,
            name=self._name,
            framework=self._job.framework,
        )

    def presence(self) -> Presence:
        """It may wait a moment for the first dial."""
        if self._link is None:
            return Presence.NONE
        known = {link.State.ATTACHED: Presence.ATTACHED, link.State.AWAY: Presence.AWAY}
        return known.get(self._link.first_outcome(), Presence.REFUSED)

    def report(self, message: pb.ProbeMessage) -> None:
        """After the metrics of the steps before it."""
        if self._link is not None:
            with self._link.lock:
                self.tick()
                self._link.send(message)

    def send_instruments(self) -> None:
        if self._link is not None and self._instruments.was_used:
            self._link.send(pb.ProbeMessage(instruments=self._instruments.describe()))

    def close(self, goodbye: pb.Goodbye) -> None:
        if self._link is not None:
            with self._link.lock:
                self.tick()
                self.send_instruments()
            self._link.close(goodbye)

    # --- For the job's thread

    def hold(self, view: View, deadline: float) -> None:
        if self._link is not None:
            with self._link.lock:
                self.tick()
                self._held, self._stop_id, self._deadline = view, view.stop.id, deadline
                if self.wish is Wish.PAUSE:
                    self.wish = None
                self._send_stop()

    def extend(self, deadline: float) -> None:
        self._deadline = deadline

    def release(self) -> None:
        if self._link is None or self._held is None:
            return
        with self._link.lock:
            self._link.send(pb.ProbeMessage(resumed=pb.Resumed(stop_id=self._stop_id)))
            self._held, self._stop_id = None, 0
            inbox = self._link.inbox
            for request in [inbox.popleft() for _ in range(len(inbox))]:
                if not self.route(request):
                    inbox.append(request)

    def serve_next(self, answer: Answerer, timeout: float) -> None:
        if self._link is None:
            time.sleep(timeout)
        elif request := self._link.next(timeout):
            self._serve(request, answer)

    def serve_waiting(self, answer: Answerer) -> None:
        """The requests that came while the job was running."""
        self.is_calling = False
        while self._link is not None and (request := self._link.next()):
            self._serve(request, answer)

    def _serve(self, request: link.Request, answer: Answerer) -> None:
        assert self._link is not None
        try:
            self._link.answer(request, answer(request.message))
        except Exception as error:
            if not isinstance(error, (Refusal, OSError, MemoryError)):
                report_fault(f"serving the request {request.kind}", "That request failed", error)
            refusal = refusal_of(error)
            self._link.fail(request, refusal.status, str(refusal))

    # --- For the link, which holds its lock

    def hello(self) -> pb.Hello:
        hello = self.identity()
        hello.capabilities.extend([*CAPABILITIES, *self._job.capabilities])
        hello.filters.extend(self._instruments.filter_names())
        hello.stop_id = self._stop_id
        return hello

    def welcomed(self) -> None:
        self._sent_graph = 0
        self.send_instruments()
        self._send_stop()

    def tick(self) -> None:
        assert self._link is not None
        messages = list(pack([self.rows.popleft() for _ in range(len(self.rows))]))
        layers = self._rules.take_layers()
        if layers is not None:
            messages = messages or [pb.Metrics()]
            messages[-1].layers.CopyFrom(layers)
        for metrics in messages:
            self._link.send(pb.ProbeMessage(metrics=metrics))

    def route(self, request: link.Request) -> bool:
        assert self._link is not None
        kind, message = request.kind, request.message
        refusal = self._job.ranks.refusal(kind) if self._job.ranks and self._held is None else None
        if refusal is not None:
            self._link.fail(request, Status.UNSUPPORTED, refusal)
        elif kind in ("add_instrument", "remove_instruments", "list_instruments"):
            self._serve(request, lambda asked: self._instruments.handle(asked, None))
        elif kind in ("change_rule", "list_rules"):
            self._serve(request, self._answer_on_rules)
        elif kind == "edit_policies":
            self._serve(request, self._answer_on_policies)
        elif kind == "resume" and message.resume.mode == pb.Resume.END and message.resume.stop_id == 0:
            self._grant(request, Wish.END)
        elif self._held is not None:
            return False  # even a Pause, since a Resume may be ahead of it
        elif kind == "pause":
            self._grant(request, self.wish or Wish.PAUSE)
        elif kind == "list_hyperparameters" or (kind == "apply" and message.apply.stop_id == 0):
            self.is_calling = True
            return False
        else:
            self._link.fail(request, Status.STATE, "the job is running, so that stop is over. Pause it first")
        return True

    def _grant(self, request: link.Request, wish: Wish) -> None:
        assert self._link is not None
        self.wish, self.is_calling = wish, True
        self._link.answer(request)

    def _answer_on_rules(self, request: pb.ServerMessage) -> pb.ProbeMessage:
        answer = self._rules.handle(request)
        if request.change_rule.remove:
            self._policies.remove(request.change_rule.name)
        return answer

    def _answer_on_policies(self, request: pb.ServerMessage) -> pb.ProbeMessage:
        if request.edit_policies.HasField("set"):
            self._rules.check_name(request.edit_policies.set.rule)
        return pb.ProbeMessage(policies=self._policies.edit(request.edit_policies))

    def _send_stop(self) -> None:
        view = self._held
        if view is None or self._link is None or self._link.state is not link.State.ATTACHED:
            return
        if self._sent_graph != view.capture.graph.id:
            self._sent_graph = view.capture.graph.id
            self._link.send(pb.ProbeMessage(graph=view.capture.graph))
        for part in view.summaries():
            self._link.send(pb.ProbeMessage(summaries=part))
        message = pb.ProbeMessage(stop=view.stop)
        if not math.isinf(self._deadline):  # 0 would mean no deadline.
            message.stop.timeout = max(self._deadline - time.monotonic(), 1e-3)
        self._link.send(message)
