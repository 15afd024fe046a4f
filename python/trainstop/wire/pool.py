"""Builds message classes with whichever protobuf the job has.

The code that protoc writes is tied to a range of releases, and registers itself in a pool that the whole
process shares. A descriptor in a pool of our own has neither trouble.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

if TYPE_CHECKING:
    from google.protobuf.descriptor import Descriptor


def definitions(serialized_file: bytes) -> dict[str, object]:
    """The file's classes, enums and enum values, by name."""
    pool: Any = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(serialized_file)
    file = pool.FindFileByName("probe.proto")
    factories: Any = message_factory
    # GetMessageClass came in 4.22, and GetPrototype went in 6.30.
    make = getattr(factories, "GetMessageClass", None) or factories.MessageFactory(pool).GetPrototype

    def class_of(message: Descriptor) -> object:
        made = make(message)
        for nested in message.nested_types:
            setattr(made, nested.name, class_of(nested))
        return made

    names = {name: class_of(message) for name, message in file.message_types_by_name.items()}
    for name, enum in file.enum_types_by_name.items():
        names[name] = EnumTypeWrapper(enum)
        names.update((value.name, value.number) for value in enum.values)
    return names
