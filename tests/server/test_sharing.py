"""Several people in one session."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import RpcError, wait_until
from fake_probe import FakeProbe
from session_helpers import FOR_EVER, create, tiny_spec

RACERS, ROUNDS = 6, 12


def history(server, session, **params):
    return [event["data"] for event in server.call("session.history", id=session, **params)["events"]]


def race(clients, **params):
    """Sends one command from every client at once, and returns the stops that the winners report."""
    results = [
        client.send("session.command", client=f"racer{i}", **params) for i, client in enumerate(clients)
    ]
    stops, refusals = [], set()
    for result in results:
        try:
            stops.append(result()["data"]["session"]["stop"])
        except RpcError as error:
            refusals.add(error.status)
    assert refusals <= {"state"}
    return stops


def test_each_sees_what_the_others_ran_and_how_it_went(server):
    session, other = (create(server, paused=True)["id"] for _ in range(2))
    watcher = server.client()
    watcher.call("events.subscribe")
    server.call("session.command", id=session, line="lt", client="ada")
    server.call("session.command", id=session, line="lt", client="a page", passive=True)
    server.call("session.command", id=other, line="help", client="ada")
    with pytest.raises(RpcError) as refusal:
        server.call("session.command", id=session, line="pt nothing")

    expected = [
        {"line": "lt", "client": "ada", "outcome": "done"},
        {"line": "pt nothing", "client": None, "outcome": "failed", "error": refusal.value.message},
    ]
    heard = []
    while len(heard) < len(expected):
        event = watcher.notification()["params"]
        if (event["type"], event["session"]) == ("command", session):
            heard.append(event["data"])
    assert heard == history(server, session) == expected
    server.restart()
    assert history(server, session, limit=1) == expected[1:]


def test_a_line_that_moves_the_job_is_seen_before_the_job_stops(start_server):
    server = start_server("serve", "--port", 0, "--dump-quota", 0)
    probe = FakeProbe(server, stop_id=1)
    probe.hold({"a": [1.0]})
    server.call("session.wait", id=probe.session_id)
    result = server.client().send("session.command", id=probe.session_id, line="run", client="é" * 64)
    probe.answer(probe.expect("resume"))
    expected = [{"line": "run", "client": "é" * 64, "outcome": "started"}]
    assert wait_until(lambda: history(server, probe.session_id)) == expected
    probe.hold({"a": [2.0]}, id=2)
    result()
    assert history(server, probe.session_id) == expected


def test_with_if_stop_exactly_one_of_those_who_resume_at_once_moves_the_job(server):
    session = create(server, tiny_spec(max_steps=FOR_EVER), paused=True)
    clients, stop = [server.client() for _ in range(RACERS)], session["stop"]
    for number in range(1, ROUNDS + 1):
        (stop,) = race(clients, id=session["id"], line="run", if_stop=stop["id"])
        assert stop["run"]["number"] == number


def test_without_if_stop_each_resume_that_succeeds_is_one_run_and_the_weights_are_unharmed(
    server, trainstop, tmp_path
):
    spec = tmp_path / "tiny.json"
    spec.write_text(json.dumps(tiny_spec(max_steps=RACERS * ROUNDS + 1)))
    environment = {"TRAINSTOP_URL": server.url, "TRAINSTOP_TOKEN": server.token}
    job = ThreadPoolExecutor(1).submit(trainstop, "train", spec, "--json", "--paused", **environment)
    session = wait_until(lambda: server.call("session.list")["sessions"])[0]["id"]
    clients, runs = [server.client() for _ in range(RACERS)], 0
    for _ in range(ROUNDS):
        winners = len(race(clients, id=session, line="run"))
        runs += winners
        assert winners >= 1
        assert server.call("session.get", id=session)["stop"]["run"]["number"] == runs

    server.call("session.command", id=session, line="continue")
    alone = json.loads(trainstop("train", spec, "--json").stdout)
    assert json.loads(job.result().stdout)["weights_sha256"] == alone["weights_sha256"]
