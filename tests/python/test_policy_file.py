"""Policy files are read as the C probe reads them."""

import json
import re

import pytest
from conftest import ROOT

from trainstop.probe.policy.file import read_policies
from trainstop.probe.policy.model import Policy
from trainstop.probe.refusal import Refusal

CASES = json.loads((ROOT / "protocol/vectors/policies.json").read_text())["cases"]


def spelt(source):
    return {policy.rule: str(policy) for policy, _ in read_policies(source)}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["source"][:60])
def test_the_shared_cases(case):
    if "error" in case:
        with pytest.raises(Refusal, match=re.escape(case["error"])):
            read_policies(case["source"])
        return
    assert spelt(case["source"]) == case["policies"]
    for policy, _ in read_policies(case["source"]):
        assert not policy.actions or Policy.from_wire(policy.to_wire(spent=0)) == policy


def test_an_entry_sets_its_rule_up():
    ((_, rule),) = read_policies('{"Loss_Spike": {"threshold": 4, "window": 64, "off": true}}')
    assert (rule.name, rule.threshold, rule.window, rule.off) == ("loss_spike", 4, 64, True)


def test_a_file_may_be_saved_as_windows_does(tmp_path):
    (tmp_path / "policy.json").write_bytes(b'\xef\xbb\xbf{\r\n"nan": "skip"\r\n}\r\n')
    assert spelt(str(tmp_path / "policy.json")) == {"nan": "skip"}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot read .*policy.json: No such file"),
        (b" \n", "the file is empty"),
        ("{}".encode("utf-16"), "UTF-16"),
        (b'{"description": "\xe9"}', "not UTF-8"),
        (b'{\n  "nan": skip}', "policy.json:2:10: this is not valid JSON"),
        (b"[]", "policies are an object"),
        (b"[" * 500_000, "not valid JSON"),
        (b" " * (2 << 20), "limit of 1 MiB"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / "policy.json").write_bytes(content)
    with pytest.raises(Refusal, match=complaint):
        read_policies(str(tmp_path / "policy.json"))
