"""What charts read: ranges of series, gradient norms by layer, and marks."""

import base64
import math
import sqlite3

import numpy as np
import pytest
from conftest import RpcError
from fake_probe import FakeProbe
from session_helpers import create, tiny_spec


def send_layers(probe, sequence, names, rows):
    """Each row is (first step, last step, norms)."""
    firsts, lasts, norms = zip(*rows, strict=True)
    layers = {"names": names, "first_steps": firsts, "last_steps": lasts, "norms": np.ravel(norms)}
    probe.send(sequence=sequence, metrics={"layers": layers})
    while probe.expect("ack").ack.sequence < sequence:
        pass


def read_layers(server, session_id, **params):
    chart = server.call("session.layers", id=session_id, **params)
    norms = np.frombuffer(base64.b64decode(chart["norms"]), "<f4")
    return chart, norms.reshape(len(chart["last_steps"]), len(chart["names"]))


def expected_curve(course, low, high, width):
    """Thins a dict of values by step, the slow way. Returns the points and the means."""
    columns = {}
    for step in sorted(step for step in course if low <= step <= high):
        columns.setdefault(step // width, []).append(step)
    kept, means, all_finite = set(), [], []
    for steps in columns.values():
        finite = [step for step in steps if math.isfinite(course[step])]
        kept.update([step for step in steps if not math.isfinite(course[step])][:1])
        if finite:
            kept.update([min(finite, key=course.get), max(finite, key=course.get)])
            means.append(np.mean([course[step] for step in finite]))
            all_finite += finite
    return sorted(kept.union(all_finite[:1], all_finite[-1:])), means if width > 1 else []


def test_any_range_of_a_run_with_rewinds_equals_thinning_it_the_slow_way(server):
    random = np.random.default_rng(7)
    probe, course, step = FakeProbe(server), {}, 5
    for sequence in range(1, 9):
        steps = []
        for _ in range(3):
            if random.random() < 0.3:
                step = max(0, step - int(random.integers(1, 3000)))
            run = step + np.cumsum(random.integers(1, 3, random.choice([1, 40, 4000]))) - 1
            steps += run.tolist()
            step = steps[-1] + 1
        values = random.standard_cauchy(len(steps))
        values[random.random(len(steps)) < 0.001] = random.choice([np.nan, np.inf])
        for each, value in zip(steps, values, strict=True):
            while course and next(reversed(course)) >= each:
                course.popitem()
            course[each] = value
        probe.report(sequence, steps, other=-values, loss=values)

    for columns in (2, 7, 64, 500, 4096) * 4:
        low, high = sorted(random.integers(0, step + 100, 2).tolist())
        where = {"from": low, "to": high, "columns": columns}
        chart = server.call("session.chart", id=probe.session_id, series=["loss"], **where)
        curve = chart["curves"]["loss"]
        steps, means = expected_curve(course, low, high, chart["width"])
        assert curve["steps"] == steps, where
        np.testing.assert_array_equal([float(v) for v in curve["values"]], [course[s] for s in steps])
        np.testing.assert_allclose(curve["means"]["values"], means, rtol=1e-9, atol=1e-9)
        assert len(steps) <= 3 * columns + 2
    assert chart["names"] == ["other", "loss"]


def test_a_rewind_sets_steps_apart_and_a_step_computed_again_does_not(server):
    probe = FakeProbe(server)
    probe.report(1, [0, 1, 2, 3, 2, 3, 3, 4], loss=[9, 8, 70, np.nan, 7, 60, 6, 5])
    chart = server.call("session.chart", id=probe.session_id, series=["loss"])
    assert chart["curves"]["loss"]["values"] == [9, 8, 7, 6, 5]
    assert [branch["loss"]["values"] for branch in chart["abandoned"]] == [[70, "NaN"]]


def test_nan_in_a_watched_series_is_a_step_that_was_not_measured(server):
    probe = FakeProbe(server)
    probe.report(1, [0, 1, 2], gradient_norm=[1, np.nan, 1], **{"w max": [np.nan, 2, np.inf]})
    curves = server.call("session.chart", id=probe.session_id, series=["gradient_norm", "w max", "no"])[
        "curves"
    ]
    assert {name: curve["values"] for name, curve in curves.items()} == {
        "gradient_norm": [1, "NaN", 1],
        "w max": [2, "Infinity"],
        "no": [],
    }


def test_odd_steps_and_ranges(server):
    probe = FakeProbe(server)
    empty = server.call("session.chart", id=probe.session_id, series=["loss"])
    assert (empty["first"], empty["last"], empty["curves"]["loss"]["steps"]) == (None, None, [])
    probe.report(1, [-3, 0, 2**53 - 1, 2**63 - 1], loss=[1, 1e308, 1e308, 4])
    chart = server.call("session.chart", id=probe.session_id, series=["loss", "loss"], columns=2)
    assert chart["curves"]["loss"]["steps"] == [0, 2**53 - 1]
    with pytest.raises(RpcError, match="Swap them"):
        server.call("session.chart", id=probe.session_id, series=[], to=1, **{"from": 2})
    with pytest.raises(RpcError, match="the limit is 64"):
        server.call("session.chart", id=probe.session_id, series=["loss"] * 65)


def test_layers_keep_spikes_at_every_zoom_and_follow_a_rewind(server):
    probe = FakeProbe(server)
    norms = np.ones((4000, 3))
    norms[1234, 0], norms[3000, 1], norms[:, 2] = 500, np.nan, -1
    send_layers(probe, 1, ["a", "b", "c"], [(25 * i, 25 * i + 24, row) for i, row in enumerate(norms)])
    for columns in (2, 50, 4096):
        chart, read = read_layers(server, probe.session_id, columns=columns)
        assert (chart["first_steps"][0], chart["last_steps"][-1]) == (0, 99_999)
        (spike,) = np.flatnonzero(read[:, 0] == 500)
        assert chart["first_steps"][spike] <= 25 * 1234 <= chart["last_steps"][spike]
        assert np.isnan(read[:, 1]).sum() == 1
        assert (read[:, 2] == -1).all()

    send_layers(probe, 2, ["a", "b", "c"], [(25 * 1233 + 9, 25 * 1233 + 9, [2, 2, 2])])
    chart, read = read_layers(server, probe.session_id, columns=2)
    assert chart["last_steps"][-1] == 25 * 1233 + 9
    assert read.max() == 2
    chart, _ = read_layers(server, probe.session_id, **{"from": 25 * 1233})
    assert chart["last_steps"] == [25 * 1233 + 8, 25 * 1233 + 9]

    send_layers(probe, 3, ["new"], [(50_000, 50_000, [3])])
    chart, read = read_layers(server, probe.session_id)
    assert (chart["names"], read.tolist()) == (["new"], [[3]])


def test_uneven_layers_are_refused(server):
    probe = FakeProbe(server)
    layers = {"names": ["a", "b"], "first_steps": [0], "last_steps": [0], "norms": [1]}
    probe.send(sequence=1, metrics={"layers": layers})
    assert "2 norms" in str(probe.expect("refusal"))


def test_a_real_jobs_layers_add_up_to_its_gradient_norm(server):
    session = create(server, tiny_spec(max_steps=5003))
    whole = server.call("session.chart", id=session["id"], series=["gradient_norm"], to=199)
    chart, _ = read_layers(server, session["id"], columns=4096)
    _, opening = read_layers(server, session["id"], to=199)
    assert len(chart["names"]) == 2
    assert chart["first_steps"] == [0] + [step + 1 for step in chart["last_steps"][:-1]]
    assert chart["last_steps"][-1] == 5002
    np.testing.assert_allclose(np.hypot(*opening.T), whole["curves"]["gradient_norm"]["values"], rtol=1e-5)


def test_a_bad_step_has_a_row_of_its_own(server):
    session = create(server, tiny_spec(max_steps=5000), paused=True)
    for line in ("run -n -t 3010", "set learning_rate 1e38", "continue"):
        server.call("session.command", id=session["id"], line=line)
    step = server.call("session.get", id=session["id"])["incident"]["step"]
    chart, norms = read_layers(server, session["id"], **{"from": 2950})
    assert chart["first_steps"][-1] == chart["last_steps"][-1] == step
    assert np.isfinite(norms[:-1]).all()


def test_marks_tell_of_incidents_and_changes(server):
    session = create(server, tiny_spec(loss="mean(log(output - output))"))
    server.call("session.command", id=session["id"], line="scale_lr 0.5")
    marks = server.call("session.marks", id=session["id"])
    assert marks["incidents"][0] == {key: session["incident"][key] for key in ("step", "summary")}
    assert [change["action"] for change in marks["changes"]] == ["scale_lr"]


def test_a_store_of_version_1_gets_its_charts(server):
    probe = FakeProbe(server)
    probe.report(1, range(1000), loss=np.arange(1000.0))
    before = server.call("session.chart", id=probe.session_id, series=["loss"], columns=8)
    server.stop()
    database = sqlite3.connect(server.data_dir / "trainstop.db")
    tables = ["series", "branches", "stretches", "buckets", "layer_names", "layer_norms"]
    drops = "".join(f"DROP TABLE {table};" for table in tables)
    database.executescript(f"{drops} PRAGMA user_version = 1")
    database.close()
    server.start()
    assert server.call("session.chart", id=probe.session_id, series=["loss"], columns=8) == before


def test_a_bundle_has_its_jobs_curves(server):
    session = create(server, tiny_spec(), paused=True)
    for line in ("run -n -t 20", "set learning_rate 1e38", "continue"):
        server.call("session.command", id=session["id"], line=line)
    path = server.call("session.command", id=session["id"], line="bundle")["data"]["path"]
    opened = server.call("session.open", path=path)
    live, kept = (server.call("session.chart", id=s["id"], series=["loss"]) for s in (session, opened))
    assert len(live["curves"]["loss"]["steps"]) > 20
    assert kept["curves"] == live["curves"]
