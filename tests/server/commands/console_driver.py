"""Types console lines, and holds every reply to its command's spec."""

import pytest
from conftest import PATIENCE, RpcError, load_specs, validate

SPECS = dict(sorted(load_specs("commands").items()))
SPEC_OF_WORD = {word: spec for spec in SPECS.values() for word in [spec["name"], *spec.get("aliases", [])]}


def links(reply):
    return [span["command"] for line in reply["rich"] for span in line if "command" in span]


def names(reply):
    return [tensor["name"] for tensor in reply["data"]["tensors"]]


class Console:
    """Of a session that is paused, or soon will be."""

    def __init__(self, server, session):
        self.server = server
        self.session = session
        started = server.call("session.wait", id=session, timeout=PATIENCE)
        assert started["state"] == "paused", started
        self.first_stop = started["stop"]["id"]

    def __call__(self, line, **params):
        reply = self.server.call("session.command", id=self.session, line=line, **params)
        validate(reply["data"], SPEC_OF_WORD[line.split()[0]]["result"])
        assert reply["text"] == "\n".join("".join(span["text"] for span in spans) for spans in reply["rich"])
        return reply

    def refusal(self, line, status, **params):
        with pytest.raises(RpcError) as caught:
            self(line, **params)
        assert caught.value.status == status, caught.value.message
        return caught.value.message


def start_job(server, spec):
    return Console(server, server.call("session.create", spec=spec, paused=True)["id"])
