"""The JSON Schema that editors get says what the loader and the manual say."""

import json
import re

import jsonschema
import pytest
from conftest import ROOT

SCHEMA = json.loads((ROOT / "schema/spec.schema.json").read_text())
MANUAL = (ROOT / "docs/specs.md").read_text()
SPEC = {
    "version": 1,
    "input": {"train": "rows.csv", "features": {"x": {}}},
    "model": {"loss": "mean(x * variable(()))"},
    "train": {"minimize": "loss", "optimizer": "sgd"},
}


def closed_objects(schema, path=()):
    """Each place in a spec that takes only certain keys, with those keys."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].split("/")[-1]]
    others = schema.get("additionalProperties")
    if others is False:
        yield path, set(schema["properties"])
    elif others and path != ("input",):
        yield from closed_objects(others, (*path, "x"))
    for key, inner in schema.get("properties", {}).items():
        yield from closed_objects(inner, (*path, key))


@pytest.mark.parametrize(
    ("path", "keys"),
    list(closed_objects(SCHEMA)),
    ids=lambda given: ".".join(given) if isinstance(given, tuple) else "",
)
def test_the_loader_takes_the_keys_of_the_schema(trainstop, tmp_path, path, keys):
    spec = place = json.loads(json.dumps(SPEC))
    for key in path:
        place = place.setdefault(key, {"path": "a"} if key == "warm_start_from" else {})
    place["qqqqqqqqqq"] = 1
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    refusal = trainstop("train", tmp_path / "spec.json").stderr
    only_synthetic = {"classes"} if path[:1] == ("input",) else set()
    assert set(re.search(r"Its keys are (.*)", refusal)[1].split(", ")) == keys - only_synthetic


def keys_in_first_table(heading):
    table = re.search(rf"^## {heading}\n.*?\n\|---[-|]*\n(.*?)\n\n", MANUAL, re.M | re.S)[1]
    return {key for row in table.splitlines() for key in re.findall(r"`(\w+)`", row.split("|")[1])}


def test_the_schema_has_the_settings_and_options_of_the_manual():
    assert set(SCHEMA["properties"]["params"]["properties"]) == keys_in_first_table("Params")
    options = keys_in_first_table("Input") | {"records", "eval_records"}
    assert set(SCHEMA["properties"]["input"]["properties"]) == options


def test_the_program_prints_a_valid_schema_that_accepts_every_spec_of_ours(trainstop):
    printed = json.loads(trainstop("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(printed)
    validator = jsonschema.Draft202012Validator(printed)
    specs = [
        path.read_text()
        for folder in ("examples", "examples/faults", "bench")
        for path in (ROOT / folder).glob("*.json")
    ]
    assert len(specs) >= 3
    for text in [*specs, re.search(r"```json\n(.*?)```", MANUAL, re.S)[1]]:
        validator.validate(json.loads(text))
    blocks = re.findall(r"```json\n({.*?)```", (ROOT / "docs/blocks.md").read_text(), re.S)
    assert len(blocks) == 2
    for text in blocks:
        validator.validate(json.loads(text))
    assert not validator.is_valid({"version": 1, "blocks": {}, "model": {}})
    assert not validator.is_valid({**SPEC, "config": {"save_checkpoint_steps": 5}})
