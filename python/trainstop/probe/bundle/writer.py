"""Writes one stop in the format of docs/bundles.md."""

from __future__ import annotations

import struct
import zlib
from typing import TYPE_CHECKING, BinaryIO, Iterable, Sequence

from trainstop.probe import dtypes
from trainstop.probe.bundle.choice import size_of
from trainstop.probe.refusal import Refusal, Status
from trainstop.probe.window import Window
from trainstop.wire import pb

if TYPE_CHECKING:
    from trainstop.probe.capture import Values
    from trainstop.probe.view import View

MAGIC = b"\x89TSBNDL\n"
VERSION = 1
MAX_ANNEX_BYTES = 64 << 20
PIECE_BYTES = 4 << 20

_COMPLETE, _PARTIAL = 1, 2
_KEPT, _FILTERED, _NO_DISK = 1, 2, 4  # what became of a tensor's values
_HEADER = struct.Struct("<8sII")
_RECORD = struct.Struct("<II")
_ENTRY = struct.Struct("<QI")  # A checksum follows it, and the seal.
_SEAL = struct.Struct("<QQI")
_CHECKSUM = struct.Struct("<I")
_END_OF_RECORDS = bytes(_RECORD.size)


def write_bundle(
    file: BinaryIO,
    hello: pb.Hello,
    view: View,
    annex: Sequence[pb.ProbeMessage],
    chosen: Sequence[int],
    room: int,
) -> bool:
    """Takes at most `room` bytes. Returns whether all the chosen values fitted."""
    lists = _records(
        [
            pb.ProbeMessage(hello=hello),
            pb.ProbeMessage(stop=view.stop),
            pb.ProbeMessage(graph=view.capture.graph),
            *(pb.ProbeMessage(summaries=part) for part in view.summaries()),
        ]
    )
    history = _records(annex)
    while len(history) > MAX_ANNEX_BYTES:
        annex = annex[len(annex) // 2 :]
        history = _records(annex)
    table_size = len(view.tensors) * (_ENTRY.size + _CHECKSUM.size)
    start = _HEADER.size + len(lists) + table_size + _SEAL.size + _CHECKSUM.size + len(history)
    if start > room:
        raise Refusal(Status.IO, "the disk has too little room")

    file.seek(start)
    entries = [(start, _FILTERED)] * len(view.tensors)
    end, checksum = start, 0
    for at in chosen:
        tensor = view.tensors[at]
        if tensor.values is None:
            continue
        if end + size_of(tensor) > room:
            entries[at] = (start, _NO_DISK)
            continue
        entries[at] = (end, _KEPT)
        checksum = _write_values(file, tensor.values, checksum)
        end += size_of(tensor)

    fates = {fate for _, fate in entries}
    file.seek(0)
    file.write(_HEADER.pack(MAGIC, VERSION, _COMPLETE if fates <= {_KEPT} else _PARTIAL) + lists)
    file.write(b"".join(_checked(_ENTRY.pack(*entry)) for entry in entries))
    file.write(_checked(_SEAL.pack(start, end, checksum)) + history)
    return _NO_DISK not in fates


def _records(messages: Iterable[pb.ProbeMessage]) -> bytes:
    packed = (message.SerializeToString() for message in messages)
    return b"".join(_RECORD.pack(len(data), zlib.crc32(data)) + data for data in packed) + _END_OF_RECORDS


def _checked(data: bytes) -> bytes:
    return data + _CHECKSUM.pack(zlib.crc32(data))


def _write_values(file: BinaryIO, values: Values, checksum: int) -> int:
    window = Window.whole(values)
    most = PIECE_BYTES // dtypes.item_size(values.dtype)
    for first in range(0, window.size, most):
        data = window.read_bytes(first, min(most, window.size - first))
        file.write(data)
        checksum = zlib.crc32(data, checksum)
    return checksum
