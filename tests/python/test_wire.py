"""The Python probe's messages and addresses, held to the same vectors as the C probe's."""

import json
import re

import pytest
from conftest import ROOT
from google.protobuf import descriptor_pool, json_format

from protocol.generate import python_package
from trainstop import __version__
from trainstop.probe.refusal import Status
from trainstop.wire import connection, link, log, outbox, pb
from trainstop.wire.address import Address, AddressError

WIRE = json.loads((ROOT / "protocol/vectors/wire.json").read_text(encoding="utf-8"))
ADDRESSES = json.loads((ROOT / "protocol/vectors/addresses.json").read_text())


@pytest.mark.parametrize("case", WIRE["messages"], ids=lambda case: case["name"])
def test_fields_and_bytes_are_the_shared_ones(case):
    kind = {"probe": pb.ProbeMessage, "server": pb.ServerMessage}[case["from"]]
    assert json_format.ParseDict(case["fields"], kind()).SerializeToString().hex() == case["hex"]
    assert kind.FromString(bytes.fromhex(case["hex"])).SerializeToString().hex() == case["hex"]


def test_the_constants_are_those_of_c(trainstop):
    assert WIRE["constants"] == {
        "protocol_version": link.PROTOCOL_VERSION,
        "subprotocol": connection.SUBPROTOCOL,
        "max_probe_message": outbox.MAX_MESSAGE,
        "log_tail_bytes": log.TAIL_BYTES,
    }
    in_c = dict(re.findall(r"TSTOP_(\w+) = (\d+)", (ROOT / "base/include/trainstop/error.h").read_text()))
    assert {status.name: str(status.value) for status in Status}.items() <= in_c.items()
    assert __version__ in trainstop("--version").stdout.split()


def test_the_generated_files_are_current():
    stale = [
        name
        for name, text in python_package.files().items()
        if (ROOT / "python/trainstop" / name).read_text(encoding="utf-8") != text
    ]
    assert not stale, "run: .venv/bin/python -m protocol.generate python python/trainstop"


def test_the_messages_stay_out_of_the_pool_that_the_job_uses():
    assert pb.Stop(reason=pb.Stop.INCIDENT).DESCRIPTOR.full_name == "tstop.Stop"
    with pytest.raises(KeyError):
        descriptor_pool.Default().FindMessageTypeByName("tstop.Stop")


def test_enums_and_nested_messages_are_where_the_stub_says():
    assert (pb.Phase.Name(pb.PHASE_BACKWARD), pb.Resume.Mode.Value("STEP")) == ("PHASE_BACKWARD", 40)
    assert pb.JournalEntry(steps=pb.JournalEntry.Steps(last=4)).steps.last == 4


@pytest.mark.parametrize("case", ADDRESSES["accepted"], ids=lambda case: case["url"])
def test_urls_are_taken_as_people_paste_them(case):
    address = Address.parse(case["url"], "token")
    found = {"host": address.host, "authority": address.authority, "secure": address.is_secure}
    assert {**found, "url": case["url"], "path": f"{address.prefix}/probe"} == case


@pytest.mark.parametrize(("url", "cause"), ADDRESSES["refused"].items())
def test_bad_urls_are_refused_with_the_cause(url, cause):
    with pytest.raises(AddressError, match=cause):
        Address.parse(url, "token")


def test_proxies_follow_the_usual_variables(monkeypatch):
    for name, value in ADDRESSES["environment"].items():
        monkeypatch.setenv(name, value)
    assert {url: Address.parse(url, "token").proxy or "" for url in ADDRESSES["proxies"]} == ADDRESSES[
        "proxies"
    ]


def test_a_token_comes_from_its_variable_or_the_link_and_is_never_shown():
    assert Address.parse("http://login/#token=linked", " given\r\n").token == "given"
    linked = Address.parse("http://login/#token=linked&session=3", None)
    assert linked.token == "linked"
    assert "linked" not in repr(linked)
    for token, cause in [("", "is not set"), ("a\r\nHeader: b", "not one word")]:
        with pytest.raises(AddressError, match=cause):
            Address.parse("http://login", token)
