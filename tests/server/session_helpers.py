"""What the tests of sessions share."""

from pathlib import Path

from conftest import wait_until

FOR_EVER = 10**15


def tiny_spec(loss="mean(softmax_cross_entropy(output, label))", max_steps=50):
    return {
        "version": 1,
        "params": {"max_steps": max_steps},
        "input": {"format": "synthetic", "x": {"shape": [4]}, "label": {"classes": 3}},
        "model": {"output": "dense(x, 3)", "loss": loss},
        "train": {"minimize": "loss", "optimizer": "adam"},
    }


def reach(server, session_id, *states):
    """Returns the session once it is in one of the states."""

    def look():
        session = server.call("session.get", id=session_id)
        return session if session["state"] in states else None

    return wait_until(look, f"the state {states}")


def create(server, spec=None, **params):
    """Returns the hosted session once it is neither starting nor running."""
    created = server.call("session.create", spec=spec or tiny_spec(), **params)
    return server.call("session.wait", id=created["id"], timeout=60)


def events(server, event_type):
    return [e for e in server.call("events.wait", timeout=0)["events"] if e["type"] == event_type]


def state_and_parent(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[:2]
    except OSError:
        return None, None
    return state, int(parent)


def children(server):
    """The pids of the server's jobs, and of any that it has failed to reap."""
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if state_and_parent(pid)[1] == server.process.pid]


def is_alive(pid):
    return state_and_parent(pid)[0] not in (None, "Z")
