"""Types console lines, and holds every reply to its command's spec."""

import pytest
from conftest import PATIENCE, RpcError, load_specs, validate

SPECS = dict(sorted(load_specs("commands").items()))


def specs_of(line):
    """The specs that a line may mean: inside the stepper some names mean other commands."""
    words = line.replace(">", " >").split()
    for name in [" ".join(words[:2]), words[0]]:
        found = [
            spec
            for spec in SPECS.values()
            if name
            in [
                spec["name"],
                *spec.get("aliases", []),
                *spec.get("stepper_aliases", []),
                *spec.get("profiler_aliases", []),
            ]
        ]
        if found:
            return found
    return [SPECS["help"]]


def links(reply):
    return [span["command"] for line in reply["rich"] for span in line if "command" in span]


def names(reply):
    return [tensor["name"] for tensor in reply["data"]["tensors"]]


class Console:
    """Of a session that is in that state, or soon will be."""

    def __init__(self, server, session, state="paused"):
        self.server = server
        self.session = session
        started = server.call("session.wait", id=session, timeout=PATIENCE)
        assert started["state"] == state, started
        self.first_stop = started["stop"] and started["stop"]["id"]

    def __call__(self, line, **params):
        reply = self.server.call("session.command", id=self.session, line=line, **params)
        validate(reply["data"], {"anyOf": [spec["result"] for spec in specs_of(line)]})
        assert reply["text"] == "\n".join("".join(span["text"] for span in spans) for spans in reply["rich"])
        return reply

    def refusal(self, line, status, **params):
        with pytest.raises(RpcError) as caught:
            self(line, **params)
        assert caught.value.status == status, caught.value.message
        return caught.value.message


def start_job(server, spec):
    return Console(server, server.call("session.create", spec=spec, paused=True)["id"])
