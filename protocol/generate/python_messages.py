"""The Python package's message classes and their type stub. Needs protoc and the protobuf package."""

from __future__ import annotations

import base64
import keyword
import subprocess
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from .specs import NOTICE, PROTOCOL

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import (
        DescriptorProto,
        EnumDescriptorProto,
        FieldDescriptorProto,
        FileDescriptorProto,
    )

SCALARS = {
    "TYPE_DOUBLE": "float",
    "TYPE_FLOAT": "float",
    "TYPE_BOOL": "bool",
    "TYPE_STRING": "str",
    "TYPE_BYTES": "bytes",
}

STUB_HEAD = """
from abc import ABCMeta
from collections.abc import Iterable, MutableSequence
from typing import Any, Final, TypeVar

from typing_extensions import Self

_T = TypeVar("_T")

class Message:
    def SerializeToString(self, *, deterministic: bool = ...) -> bytes: ...
    def ParseFromString(self, data: bytes) -> int: ...
    @classmethod
    def FromString(cls, data: bytes) -> Self: ...
    def ByteSize(self) -> int: ...
    def CopyFrom(self, other: Self) -> None: ...
    def MergeFrom(self, other: Self) -> None: ...
    def Clear(self) -> None: ...
    def ClearField(self, name: str) -> None: ...
    def HasField(self, name: str) -> bool: ...
    def WhichOneof(self, name: str) -> str | None: ...
    def SetInParent(self) -> None: ...
    def ListFields(self) -> list[tuple[Any, Any]]: ...
    DESCRIPTOR: Any

class DecodeError(Exception): ...

class _Messages(MutableSequence[_T], metaclass=ABCMeta):
    def add(self, **fields: object) -> _T: ...

class _Enum:
    def Name(self, number: int) -> str: ...
    def Value(self, name: str) -> int: ...
    def keys(self) -> list[str]: ...
    def values(self) -> list[int]: ...
    def items(self) -> list[tuple[str, int]]: ...
"""


def described() -> FileDescriptorProto:
    from google.protobuf.descriptor_pb2 import FileDescriptorSet  # The C build runs without it.

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "descriptors"
        subprocess.run(["protoc", f"--descriptor_set_out={out}", "probe.proto"], cwd=PROTOCOL, check=True)
        return FileDescriptorSet.FromString(out.read_bytes()).file[0]


def module() -> str:
    encoded = base64.b64encode(described().SerializeToString(deterministic=True)).decode()
    return f'''# {NOTICE}
"""The messages of probe.proto."""

import base64

from google.protobuf.message import DecodeError, Message

from .pool import definitions

_DESCRIPTOR = """
{textwrap.fill(encoded, 100)}
"""

globals().update(definitions(base64.b64decode(_DESCRIPTOR)))
'''


def enum_lines(enum: EnumDescriptorProto) -> list[str]:
    return [f"{enum.name}: _Enum", *(f"{value.name}: Final = {value.number}" for value in enum.value)]


def field_types(field: FieldDescriptorProto) -> tuple[str, str]:
    """What reading the field gives, and what the constructor takes for it."""
    is_message = field.type == field.TYPE_MESSAGE
    item = field.type_name.split(".", 2)[2] if is_message else SCALARS.get(field.Type.Name(field.type), "int")
    if field.label != field.LABEL_REPEATED:
        return item, item
    return f"{'_Messages' if is_message else 'MutableSequence'}[{item}]", f"Iterable[{item}]"


def class_lines(message: DescriptorProto) -> list[str]:
    body = [line for enum in message.enum_type for line in enum_lines(enum)]
    body += [line for nested in message.nested_type for line in class_lines(nested)]
    fields = [field for field in message.field if not keyword.iskeyword(field.name)]
    parameters = ["self", "*"] if fields else ["self"]
    for field in fields:
        read, given = field_types(field)
        parameters.append(f"{field.name}: {given} | None = ...")
        if field.type == field.TYPE_MESSAGE or field.label == field.LABEL_REPEATED:
            body += ["@property", f"def {field.name}(self) -> {read}: ..."]  # These cannot be assigned to.
        else:
            body.append(f"{field.name}: {read}")
    if len(fields) < len(message.field):
        parameters.append("**named_by_keywords: Message")
    body.append(f"def __init__({', '.join(parameters)}) -> None: ...")
    return [f"class {message.name}(Message):", *(f"    {line}" for line in body)]


def stub() -> str:
    file = described()
    parts = [*map(enum_lines, file.enum_type), *map(class_lines, file.message_type)]
    return f"# {NOTICE}" + STUB_HEAD + "".join("\n" + "\n".join(lines) + "\n" for lines in parts)
