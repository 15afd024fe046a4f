"""The job's side of the conversation with the server, as docs/protocol.md tells it.

A thread of its own does all the network. A server that is slow, away or wrong costs dropped metrics and one
warning, and never a step's time.
"""

from __future__ import annotations

import collections
import dataclasses
import enum
import os
import signal
import socket
import threading
import time
import weakref
from typing import Protocol

import trainstop
from trainstop import output
from trainstop.probe.refusal import Status
from trainstop.shield import shielded
from trainstop.wire import pb
from trainstop.wire.address import Address
from trainstop.wire.connection import FAILURES, Bell, Connection, Refused, describe, readable
from trainstop.wire.log import Log
from trainstop.wire.outbox import RECORDS, Outbox

PROTOCOL_VERSION = 1
MAX_REQUESTS = 64
TICK_SECONDS = 0.5  # Each takes the interpreter from the training thread for about a millisecond.
FIRST_RETRY, LAST_RETRY = 0.1, 5.0
FIRST_DIAL_SECONDS = 1.0
GOODBYE_SECONDS = 1.9


class State(enum.Enum):
    AWAY = "away"
    REFUSED = "refused"
    ATTACHED = "attached"
    CLOSED = "closed"


@dataclasses.dataclass(frozen=True)
class Request:
    """It is owed exactly one answer."""

    message: pb.ServerMessage
    connection: int

    @property
    def kind(self) -> str:
        """The name of the message's body, such as "resume"."""
        return self.message.WhichOneof("body") or ""


class Listener(Protocol):
    """The link calls these on its own thread, holding its lock, so they should be quick."""

    def hello(self) -> pb.Hello:
        """For each dial. The link fills in the versions, the host and the pid."""

    def welcomed(self) -> None:
        """Describe the present with `send`: the instruments, and the stop if the job is held."""

    def route(self, request: Request) -> bool:
        """True if it has answered the request, or will. False queues it for `next`."""

    def tick(self) -> None:
        """Every TICK_SECONDS, with or without a connection: the time to send metrics."""


class Link:
    """Any thread may call it. Only `next`, `first_outcome` and `close` wait."""

    def __init__(self, address: Address, listener: Listener, *, rank: int = 0) -> None:
        self.address = address
        self.state = State.AWAY
        self.session_id = ""
        self.job_id = output.printable(os.environ.get("TRAINSTOP_JOB_ID") or os.urandom(16).hex())
        # Reentrant. Hold it to change what the listener reads and to send the news as one act.
        self.lock = threading.Condition()
        # The requests for `next`. A running job may test it for truth without the lock.
        self.inbox: collections.deque[Request] = collections.deque()
        self._listener = listener
        self._rank = rank
        self._outbox = Outbox()
        self._bell = Bell()
        self._connection = Connection()
        self._generation = 0
        self._failed_dials = 0
        self._next_tick = 0.0
        self._is_woken = self._is_hurried = False
        self._warned: set[State] = set()
        self._thread = threading.Thread(target=self._work, name="trainstop link", daemon=True)
        _links.add(self)

    def start(self) -> None:
        """Starts dialling. The listener may be called from now on."""
        self._thread.start()

    def send(self, message: pb.ProbeMessage) -> None:
        """A record is kept until the server holds it. State is dropped unless the link is attached."""
        with self.lock:
            kind = message.WhichOneof("body")
            if self.state is State.ATTACHED or (kind in RECORDS and self.state is not State.CLOSED):
                self._post(message)

    def answer(self, request: Request, message: pb.ProbeMessage | None = None) -> None:
        """With Done, unless a message is given."""
        message = pb.ProbeMessage(done=pb.Done()) if message is None else message
        message.command_id = request.message.command_id
        with self.lock:
            is_awaited = request.connection == self._generation and self.state is State.ATTACHED
            if is_awaited and not self._post(message):
                self.fail(request, Status.LIMIT, "the answer is too large to send. Ask for less")

    def fail(self, request: Request, status: int, message: str) -> None:
        failure = pb.Failure(status=int(status), message=output.printable(message))
        self.answer(request, pb.ProbeMessage(failure=failure))

    def next(self, timeout: float = 0) -> Request | None:
        """The oldest queued request, or None at the timeout or after `wake`. The timeout may be inf."""
        with self.lock:
            if timeout > 0:
                limit = min(timeout, threading.TIMEOUT_MAX)
                self.lock.wait_for(lambda: self.inbox or self._is_woken, limit)
                self._is_woken = False
            return self.inbox.popleft() if self.inbox else None

    def wake(self) -> None:
        """Ends the present wait in `next`, or else the coming one."""
        with self.lock:
            self._is_woken = True
            self.lock.notify_all()

    def first_outcome(self) -> State:
        """For a job that is about to stop. It waits up to a second for the first dial."""
        with self.lock:
            self.lock.wait_for(lambda: self.session_id or self._failed_dials, FIRST_DIAL_SECONDS)
            return self.state

    def close(self, goodbye: pb.Goodbye, timeout: float = GOODBYE_SECONDS) -> None:
        """Gives the server at most `timeout` to take what is left. Send the last metrics first."""
        with self.lock:
            if self.state is State.CLOSED:
                return
            while self.inbox:
                self.fail(self.inbox.popleft(), Status.STATE, "the job has ended, so nothing was changed")
            self.send(pb.ProbeMessage(goodbye=goodbye))
            self._is_hurried = True
            self._bell.ring()
            failed_before = self._failed_dials

            def is_over() -> bool:
                # A server that has known the job may be restarting. Any other gets one more try.
                is_stranger = not self.session_id or self.state is State.REFUSED
                return not self._outbox.kept_bytes or (is_stranger and self._failed_dials > failed_before)

            try:
                self.lock.wait_for(is_over, timeout)
            finally:
                self.state = State.CLOSED
                self._bell.ring()
        if self._outbox.kept_bytes and not self._warned:
            output.warn(
                f"{self.address.authority} did not answer in time, so it may not know how this job ended"
            )
        if self.session_id and (steps := self._outbox.dropped_steps):
            output.warn(f"the metrics of {steps} steps were dropped while the server was slow or away")

    def _post(self, message: pb.ProbeMessage) -> bool:
        was_idle = not self._outbox.waiting
        try:
            self._outbox.add(message)
        except ValueError as error:
            output.warn_once(f"a message to the server was dropped: {error}", key="dropped message")
            return False
        if was_idle and self.state is State.ATTACHED:
            self._bell.ring()
        return True

    def _disown(self) -> None:
        """In a forked child, where the thread is gone and may have held the lock."""
        self.lock = threading.Condition()
        self.state = State.CLOSED
        self.inbox.clear()
        self._connection.close()

    # --- The link's thread

    def _work(self) -> None:
        # A script may give SIGPIPE its deadly default. The others must interrupt the job's own thread.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE, signal.SIGINT, signal.SIGTERM})
        with shielded("talking to the server", "Training goes on unwatched"):
            delay = FIRST_RETRY
            while self.state is not State.CLOSED:
                began = time.monotonic()
                try:
                    self._converse()
                except (Refused, *FAILURES) as error:
                    self._note_failure(error)
                finally:
                    self._connection.close()
                delay = FIRST_RETRY if time.monotonic() - began > LAST_RETRY else delay
                self._rest(delay)
                delay = min(2 * delay, LAST_RETRY)
        with self.lock:
            self.state = State.CLOSED
            self._bell.close()

    def _converse(self) -> None:
        self._connection = connection = Connection()
        connection.dial(self.address)
        with self.lock:
            hello = self._listener.hello()
        hello.MergeFrom(_identity())
        hello.ranks = hello.ranks or 1
        connection.send(pb.ProbeMessage(job_id=self.job_id, rank=self._rank, hello=hello).SerializeToString())
        log = Log()
        while self.state is not State.CLOSED:
            self._bell.clear()
            wait = self._tick()
            data = None
            if self.state is State.ATTACHED and self._outbox.waiting:
                log.refresh()
                with self.lock:
                    if self.state is State.ATTACHED and self._outbox.waiting:
                        envelope = pb.ProbeMessage(job_id=self.job_id, rank=self._rank, log=log.take())
                        data = self._outbox.take(envelope)
            if data:
                connection.send(data)
            received = connection.receive(0 if data else wait, self._bell.descriptor)
            if received is not None:
                with self.lock:
                    self._receive(received)
                    self.lock.notify_all()

    def _tick(self) -> float:
        """Returns the seconds until the next."""
        now = time.monotonic()
        if now >= self._next_tick:
            self._next_tick = now + TICK_SECONDS
            with self.lock, shielded("sending metrics"):
                self._listener.tick()
        return self._next_tick - now

    def _rest(self, seconds: float) -> None:
        began = time.monotonic()
        while self.state is not State.CLOSED:
            self._bell.clear()
            left = began + (FIRST_RETRY if self._is_hurried else seconds) - time.monotonic()
            if left <= 0:
                return
            readable([self._bell.descriptor], min(left, self._tick()))

    def _receive(self, data: bytes) -> None:
        try:
            message = pb.ServerMessage.FromString(data)
        except pb.DecodeError:
            way_out = "Check that TRAINSTOP_URL names a trainstop server"
            raise Refused("its messages cannot be read", way_out) from None
        kind = message.WhichOneof("body")
        if self.state is State.CLOSED:
            return
        if kind == "refusal":
            raise Refused(message.refusal.message[:500])
        if (kind == "welcome") == (self.state is State.ATTACHED):
            raise ConnectionError("it spoke out of turn")
        if kind == "welcome":
            self._welcome(message.welcome)
        elif kind == "ack":
            self._outbox.acknowledge(message.ack.sequence)
        elif message.command_id:
            self._route(Request(message, self._generation))

    def _welcome(self, welcome: pb.Welcome) -> None:
        if welcome.protocol_version != PROTOCOL_VERSION:
            raise Refused("it speaks another version of the protocol", "Use the same release for both")
        if State.AWAY in self._warned:
            self._warned.remove(State.AWAY)
            output.say(f"attached to {self.address.authority} as session {welcome.session_id[:64]}")
        self.state = State.ATTACHED
        self.session_id = welcome.session_id
        self._outbox.resume(welcome.sequence)
        with shielded("describing the job to the server"):
            self._listener.welcomed()

    def _route(self, request: Request) -> None:
        if not request.kind:
            release = trainstop.__version__
            text = f"this job's probe (release {release}) does not know that request. Update it"
            self.fail(request, Status.UNSUPPORTED, text)
        elif len(self.inbox) + self._outbox.answers >= MAX_REQUESTS:
            self.fail(
                request, Status.LIMIT, f"the job has {MAX_REQUESTS} requests to answer already. Try again"
            )
        elif self._is_hurried:
            self.fail(request, Status.STATE, "the job has ended, so nothing was changed")
        else:
            with shielded("answering the server", "That request failed") as shield:
                if not self._listener.route(request):
                    self.inbox.append(request)
            if shield.failed:
                self.fail(request, Status.UNAVAILABLE, "the job's probe failed at that. Its log tells why")

    def _note_failure(self, error: BaseException) -> None:
        with self.lock:
            if self.state is State.CLOSED:
                return
            was_attached = self.state is State.ATTACHED
            self._failed_dials += not was_attached
            self._generation += 1
            self._outbox.disconnect()
            self.state = State.REFUSED if isinstance(error, Refused) else State.AWAY
            # A dropped connection is no news unless the next dial fails too.
            if self.state not in self._warned and not (was_attached and self.state is State.AWAY):
                self._warned.add(self.state)
                output.warn(_complaint(self.address, error))
            self.lock.notify_all()


def _identity() -> pb.Hello:
    return pb.Hello(
        protocol_version=PROTOCOL_VERSION,
        probe_version=trainstop.__version__,
        host=output.printable(socket.gethostname()),
        pid=os.getpid(),
    )


def _complaint(address: Address, error: BaseException) -> str:
    if isinstance(error, Refused):
        text = f"cannot attach to {address.authority}: {error}. Training goes on unwatched. {error.way_out}"
        return text.rstrip(". ")
    return (
        f"cannot reach {address.authority}: {describe(error)}. "
        "Training goes on unwatched, and attaches when the server answers"
    )


def _disown_all() -> None:
    for link in _links:
        link._disown()


_links: weakref.WeakSet[Link] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_all)
