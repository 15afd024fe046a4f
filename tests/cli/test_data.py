"""`trainstop data`."""

import json
import struct

import pytest
from conftest import ROOT
from PIL import Image

SAMPLES = ROOT / "tests/data/tensorflow"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def framed(record):
    length = struct.pack("<Q", len(record))
    return length + checksum(length) + record + checksum(record)


def field(number, body):
    return bytes([number << 3 | 2, len(body)]) + body


def example(name, values, kind=3):
    """One feature: small integers, or with kind 1 a string."""
    return framed(field(1, field(1, field(1, name) + field(2, field(kind, field(1, values))))))


@pytest.fixture
def describe(trainstop):
    def run(*arguments):
        finished = trainstop("data", *arguments, "--json")
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    return run


@pytest.mark.parametrize("name", EXPECTED)
def test_the_files_of_tensorflow_are_described_as_it_reads_them(describe, name):
    assert describe(SAMPLES / name) == {key: EXPECTED[name][key] for key in ("records", "features")}


def test_the_description_for_people_is_a_table(trainstop):
    assert trainstop("data", SAMPLES / "varlen.tfrecord").stdout.splitlines() == [
        "4 records (tfrecord)",
        "  id      int64    (1,)",
        "  scores  float32  (?,)",
        "  text    bytes    (?,)",
        "  tokens  int64    (?,)",
    ]
    assert trainstop("data", SAMPLES / "bert.*").stdout.startswith("150 records in 3 files (tfrecord)\n")


def test_a_change_far_into_a_file_is_seen(describe, tmp_path):
    (tmp_path / "late").write_bytes(example(b"x", b"\1") * 5000 + example(b"y", b"\1"))
    varying = {"dtype": "int64", "shape": [None]}
    assert describe(tmp_path / "late") == {"records": 5001, "features": {"x": varying, "y": varying}}


def test_a_file_may_be_empty_or_hold_records_of_another_kind(describe, tmp_path):
    (tmp_path / "empty.tfrecord").touch()
    assert describe(tmp_path / "empty.tfrecord") == {"records": 0, "features": {}}
    (tmp_path / "events").write_bytes(framed(b"\x09" + struct.pack("<d", 1.5)) * 3)
    assert describe(tmp_path / "events") == {"records": 3, "features": {}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (example(b"x", b"\1") + example(b"x", b"\1")[:-1], "record 1 at byte 30: the file is cut off"),
        (b"\0" + example(b"x", b"\1"), "record 0 at byte 0: the record's length does not match"),
        (example(b"x", b"\1") + example(b"x", b"a", 1), 'record 1 at byte 30: "x" is bytes here, and int64'),
    ],
    ids=["cut off", "damaged at its start", "two types"],
)
def test_a_bad_record_is_reported_with_its_file_number_and_offset(trainstop, tmp_path, content, message):
    (tmp_path / "bad.tfrecord").write_bytes(content)
    finished = trainstop("data", tmp_path / "bad.tfrecord")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert f"{tmp_path}/bad.tfrecord: {message}" in finished.stderr


def test_a_name_from_a_file_cannot_steer_the_terminal(trainstop, describe, tmp_path):
    (tmp_path / "odd").write_bytes(example(b"\x1b[2J\n\xff", b"\1"))
    assert trainstop("data", tmp_path / "odd").stdout.splitlines()[1] == "  \ufffd[2J \ufffd  int64    (1,)"
    assert list(describe(tmp_path / "odd")["features"]) == ["\x1b[2J\n\ufffd"]


def test_a_folder_of_pictures_lists_its_classes(describe, tmp_path):
    for name in ("dog", "cat"):
        (tmp_path / "pets" / name).mkdir(parents=True)
        Image.new("L", (5, 4)).save(tmp_path / "pets" / name / "1.png")
    assert describe(tmp_path / "pets") == {
        "records": 2,
        "features": {
            "image": {"dtype": "uint8", "shape": [4, 5, 1]},
            "label": {"dtype": "bytes", "shape": [], "classes": ["cat", "dog"]},
        },
    }
