"""One job on a server."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from . import arrays
from .display import Table, html_table, printable
from .records import Incident, Reply, Stop, TensorInfo
from .transport import PATIENCE, Transport
from .waiting import slices

if TYPE_CHECKING:
    from .arrays import Array
    from .transport import Json


def quote(word: str) -> str:
    """One word of a console line, whatever it holds."""
    return '"' + word.replace('"', '"\'"\'"') + '"'


class Session:
    """Its attributes are as of the last `refresh`, `wait`, `end`, or command that moved the job."""

    HEADINGS: ClassVar[tuple[str, ...]] = ("id", "name", "framework", "state", "step", "loss")

    def __init__(self, transport: Transport, who: str, data: Json) -> None:
        self._transport = transport
        self._who = who
        self._update(data)

    def _update(self, data: Json) -> Session:
        self.data = data
        self.id: str = data["id"]
        self.job_id: str | None = data.get("job_id")
        self.name: str = data["name"]
        self.framework: str = data["framework"]
        self.state: str = data["state"]
        self.step: int = data["step"]
        self.loss = None if data["loss"] is None else float(data["loss"])
        self.labels: dict[str, str] = data["labels"]
        self.capabilities: list[str] = data.get("capabilities", [])
        self.exit_status: int | None = data["exit_status"]
        self.stop = Stop.of(data["stop"]) if data["stop"] else None
        self.incident = Incident.of(data["incident"]) if data["incident"] else None
        return self

    @property
    def is_held(self) -> bool:
        """Whether it is paused at a bad step now. `incident` is the latest, and stays after a repair."""
        return self.stop is not None and self.stop.is_incident

    @property
    def link(self) -> str:
        """For a browser. It holds the token."""
        return f"{self._transport.url}/#token={self._transport.token}&session={self.id}"

    def _call(self, method: str, patience: float | None = PATIENCE, **params: object) -> Json:
        return self._transport.call(method, {"id": self.id, **params}, patience)

    def refresh(self) -> Session:
        return self._update(self._call("session.get"))

    def wait(self, timeout: float | None = None) -> Session:
        """Until the job pauses, ends or is lost, or until so many seconds have passed: look at `state`."""
        for seconds in slices(timeout):
            self._update(self._call("session.wait", seconds + PATIENCE, timeout=seconds))
            if self.state not in ("starting", "running"):
                break
        return self

    def command(
        self, line: str, *, wait: bool = True, if_stop: int | None = None, request_id: str | None = None
    ) -> Reply:
        """Runs a console line. One that resumes the job answers at its next stop, unless `wait` is false.

        With `if_stop` it is refused unless the job is still at that stop. A retry with the same `request_id`
        is applied once. `-w PATH` and `> PATH` write on this machine.
        """
        reply = self._run(line, wait=wait, if_stop=if_stop, request_id=request_id)
        for kind in ("export", "text_export"):
            if kind in reply.data:
                # The path comes from the server, so it is trusted only if the caller did type it.
                export = reply.data[kind]
                typed = export["requested"] in line
                self._save(export["url"], Path(export["requested"] if typed else _free_name(export["name"])))
        return reply

    def _run(self, line: str, **params: object) -> Reply:
        answer = self._call("session.command", None, line=line, client=self._who, **params)
        if isinstance(answer["data"].get("session"), dict):
            self._update(answer["data"]["session"])
        return Reply(answer["text"], answer["data"])

    def _save(self, url: str, path: Path) -> None:
        """The file appears whole or not at all."""
        path = path.expanduser()
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".trainstop-") as folder:
            partial = Path(folder, path.name)
            with partial.open("wb") as file:
                self._transport.download(url, file)
            partial.replace(path)

    def tensors(self, *, filter: str | None = None, stop: int | None = None) -> Table[TensorInfo]:
        """Those of the held stop or of an earlier one, in the order of execution."""
        line = "lt" + (f" -f {quote(filter)}" if filter else "") + _at(stop)
        return Table(map(TensorInfo.of, self._run(line).data["tensors"]))

    def tensor(self, name: str, *, stop: int | None = None) -> Array:
        """A tensor's values, or with "NAME[0, :5]" a slice, of which only that travels.

        bfloat16, which NumPy lacks, comes as float32 with the same values.
        """
        line = f"pt {quote(name)}{_at(stop)}"
        return self._array(line, self._run(line).data)

    def eval(self, expression: str, *, stop: int | None = None) -> Any:
        """The value of a NumPy expression, with tensors in backticks, which the server computes."""
        return self._value(expression, stop, self._run(_eval_line(expression, stop)).data)

    def _value(self, expression: str, stop: int | None, data: Json) -> object:
        kind = data["type"]
        if kind == "ndarray":
            array = self._array(_eval_line(expression, stop), data)
            return array if array.ndim else array[()]
        value: Any
        if "items" in data:
            value = [self._value(f"({expression})[{i}]", stop, x) for i, x in enumerate(data["items"])]
        else:
            value = arrays.from_reply(data).tolist() if "dtype" in data else data.get("values")
        return tuple(value) if kind == "tuple" else value

    def _array(self, line: str, data: Json) -> Array:
        if "values" in data:
            return arrays.from_reply(data)
        return arrays.from_export(self._transport, self._run(f"{line} -w values.npy").data)

    def metrics(self, max_points: int = 1_000_000) -> dict[str, Array]:
        """Columns by name: "step", "time", "loss" and so on. A longer run is thinned, keeping its spikes."""
        return arrays.from_metrics(self._call("session.metrics", max_points=max_points))

    def log(self) -> str:
        """The end of the job's output."""
        return str(self._call("session.log")["text"])

    def bundle(self, path: str | os.PathLike[str], *, weights: bool = False) -> Path:
        """Saves the held stop, or else the latest that is kept, as a file for `trainstop open`."""
        self._save(self._run("bundle --weights" if weights else "bundle").data["url"], Path(path))
        return Path(path)

    def end(self) -> Session:
        """Ends the job without committing another step."""
        return self._update(self._call("session.stop"))

    def delete(self) -> None:
        """Has the server forget a session that has ended."""
        self._call("session.delete")

    def _standing(self) -> str:
        return f"paused ({'incident' if self.is_held else self.stop.reason})" if self.stop else self.state

    def _cells(self) -> tuple[str, ...]:
        loss = "" if self.loss is None else f"{self.loss:.4g}"
        return (self.id, self.name, self.framework, self._standing(), str(self.step), loss)

    def __repr__(self) -> str:
        return printable(f"<Session {self.id} {self.name!r}: {self._standing()} at step {self.step}>")

    def _repr_html_(self) -> str:
        facts = [fact for fact in zip(self.HEADINGS, self._cells()) if fact[1]]
        return html_table(facts + (self.incident._facts() if self.incident else []))


def _at(stop: int | None) -> str:
    return "" if stop is None else f" --stop={stop:d}"


def _eval_line(expression: str, stop: int | None) -> str:
    return f"eval {quote(expression)}{_at(stop)}"


def _free_name(name: str) -> str:
    """A name in the working directory that replaces no file."""
    wanted = path = Path(Path(name).name)
    number = 1
    while os.path.lexists(path):
        number += 1
        path = wanted.with_name(f"{wanted.stem}-{number}{wanted.suffix}")
    return str(path)
