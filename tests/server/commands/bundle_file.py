"""Takes a bundle apart and puts it together again, by docs/dumps.md and docs/bundles.md alone."""

import struct
import zlib

from fake_probe import message_class

HEADER, RECORD, ENTRY, SEAL = (struct.Struct(form) for form in ("<8sII", "<II", "<QII", "<QQII"))


def checked(fields):
    """An entry or a seal, whose last field is the checksum of the others."""
    return fields[:-4] + struct.pack("<I", zlib.crc32(fields[:-4]))


def pack_records(messages):
    bodies = [message.SerializeToString() for message in messages] + [b""]
    return b"".join(RECORD.pack(len(body), zlib.crc32(body)) + body for body in bodies)


class BundleFile:
    def __init__(self, data):
        self.data, self.place = data, 0
        self.magic, self.version, self.state = self.take(HEADER)
        self.lists = self.take_records()
        self.stop, self.graph = self.lists[1].stop, self.lists[2].graph
        self.tensors = [tensor for part in self.lists[3:] for tensor in part.summaries.tensors]
        entries = [self.take(ENTRY) for _ in self.tensors]
        start, end, _, _ = self.take(SEAL)
        self.annex = self.take_records()
        self.entries = [(offset - start, fate) for offset, fate, _ in entries]
        self.values = data[start:end]

    def take(self, layout):
        self.place += layout.size
        return layout.unpack_from(self.data, self.place - layout.size)

    def take_records(self):
        messages = []
        while length := self.take(RECORD)[0]:
            self.place += length
            messages.append(
                message_class("ProbeMessage").FromString(self.data[self.place - length : self.place])
            )
        return messages

    def node(self, op):
        """The last of that op."""
        return [node for node in self.graph.nodes if node.op == op][-1]

    def __bytes__(self):
        """With every checksum right."""
        head = HEADER.pack(self.magic, self.version, self.state) + pack_records(self.lists)
        annex = pack_records(self.annex)
        start = len(head) + len(self.entries) * ENTRY.size + SEAL.size + len(annex)
        table = b"".join(checked(ENTRY.pack(start + offset, fate, 0)) for offset, fate in self.entries)
        seal = checked(SEAL.pack(start, start + len(self.values), zlib.crc32(self.values), 0))
        return head + table + seal + annex + self.values
