"""The generator's checks of a spec, and the page that it writes."""

import pytest
from conftest import ROOT
from console_driver import SPECS

from protocol.generate import command_specs, commands
from protocol.generate.specs import SpecError


def test_the_reference_page_is_current():
    page = (ROOT / "docs/commands.md").read_text()
    assert page == commands.reference_page(), "run python3 -m protocol.generate commands.md docs/commands.md"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sumary": ""}, "sumary"),
        ({"aliases": ["lt"]}, '"lt" already means list_tensors'),
        ({"states": ["stopped"]}, "the states must be among"),
        ({"flags": [{"name": "a", "type": "boolean", "help": "", "excludes": ["b"]}]}, 'no flag "b"'),
        ({"flags": [{"name": "a", "type": "string", "help": ""}]}, 'name a "value"'),
    ],
)
def test_a_wrong_spec_is_refused_by_its_file_name(monkeypatch, change, message):
    monkeypatch.setattr(command_specs, "load", lambda _: {**SPECS, "run": {**SPECS["run"], **change}})
    with pytest.raises(SpecError, match=f"protocol/commands/run.json: .*{message}"):
        command_specs.load_commands()
