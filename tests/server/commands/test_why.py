"""`why` on held, stored and forgotten stops, with faults in real files."""

import json
import math

import pytest
from conftest import wait_until
from console_driver import Console, links, start_job
from fake_probe import FakeProbe
from session_helpers import reach, tiny_spec

POISONED = 13


@pytest.fixture
def table_spec(tmp_path):
    """Twenty rows in batches of five. One has a size of 0, which the model takes the log of."""

    def write(file="sizes.csv", bad=(POISONED,), **params):
        rows = [f"{0 if i in bad else i + 1},{i % 3}" for i in range(20)]
        (tmp_path / file).write_text("\n".join(["size,price", *rows]) + "\n")
        features = {name: {"columns": [name], "dtype": "float32"} for name in ("size", "price")}
        spec = {
            "version": 1,
            "params": {"batch_size": 5, "shuffle": False, "epochs": 1, **params},
            "input": {"format": "csv", "train": "*.csv", "features": features},
            "model": {
                "scaled": "log(size)",
                "output": "dense(scaled, 1)",
                "loss": "mean(square(output - price))",
            },
            "train": {"minimize": "loss", "optimizer": "sgd"},
        }
        (tmp_path / "prices.json").write_text(json.dumps(spec, indent=1))
        return str(tmp_path / "prices.json")

    return write


def held_at_incident(server, spec):
    console = start_job(server, spec)
    assert console("continue")["data"]["session"]["stop"]["incident"]
    return console


def test_it_names_the_op_the_line_the_record_and_the_fix(server, table_spec, tmp_path):
    console = held_at_incident(server, table_spec())
    reply = console("why")
    incident, explanation = reply["data"], reply["data"]["explanation"]
    file = str(tmp_path / "sizes.csv")
    assert incident["records"] == [{"row": 3, "file": file, "record": 13, "line": 15, "number": 13}]
    assert "Row 3 is record 13 of sizes.csv, line 15." in incident["summary"]
    assert explanation["element"]["value"] == "-Infinity"
    assert explanation["inputs"] == [{"tensor": "input/size:0", "index": [3, 0], "value": 0, "remark": None}]
    assert explanation["source"] == '"scaled": "log(size)",'
    assert explanation["trends"] == []

    lines = reply["text"].splitlines()
    assert lines == explanation["text"].splitlines()
    assert lines[0] == "Held at step 2, weights intact."
    assert " ".join(line[:9] for line in lines[1:]).split() == ["Cause", "Where", "Rows", "Chain", "Fix"]
    assert "took the log of 0 at input/size:0[3, 0]" in lines[1]
    assert f"row 3: record 13 of {file}, line 15" in reply["text"]
    assert len(lines) <= 10

    assert console(links(reply)[0])["data"]["values"] == 0
    for link in links(reply):
        console(link)


def test_the_chain_is_told_without_its_plain_copies(server, table_spec):
    incident = held_at_incident(server, table_spec())("why")["data"]
    ops = [link["op"] for link in incident["chain"]]
    told = [ops[i] for i in incident["explanation"]["outline"]]
    assert "Identity" in ops[:-1]
    assert told == [op for op in ops[:-1] if op != "Identity"] + ops[-1:]


def test_any_bad_element_is_traced_and_a_finite_one_says_so(server, table_spec):
    console = held_at_incident(server, table_spec(bad=(11, 13)))
    for asked, row in [("", 1), ("[3,0]", 3), ("[-2]", 3), ("[::-1]", 3), ("[2:]", 3)]:
        reply = console(f"why output/MatMul:0{asked}")
        assert reply["text"].startswith(f"output/MatMul:0[{row}, 0] is ")
        assert reply["data"]["op"] == "Log"
        assert reply["data"]["explanation"]["element"]["index"] == [row, 0]
        assert reply["data"]["chain"][-1]["tensor"] == "output/MatMul:0"
        assert [record["record"] for record in reply["data"]["records"]] == [11, 13]
    assert f"is finite ({math.log(11):.6g})" in console.refusal("why scaled/Log:0[0,0]", "invalid")
    assert "has_inf_or_nan" in console.refusal("why input/size", "invalid")
    assert "scaled/Log" in console.refusal("why scaled/Lgo", "not_found")


def test_of_many_rows_it_names_the_record_of_the_one_that_was_traced(server, table_spec):
    console = held_at_incident(server, table_spec(bad=(10, 11, 13, 14)))
    for line, named in [("why", "row 0: record 10 "), ("why output/MatMul:0[4]", "row 4: record 14 ")]:
        text = console(line)["text"]
        assert "0, 1, 3, 4 (4 of 5)" in text
        assert named in text
        assert text.count(": record ") == 1


def test_it_still_answers_when_the_job_has_moved_on_or_ended(server, table_spec):
    console = held_at_incident(server, table_spec())
    held, element = console("why"), console("why output/MatMul:0")
    stop = server.call("session.get", id=console.session)["stop"]["id"]
    console("skip")
    assert console("why")["text"] == "The job has moved on. This was its latest incident.\n" + held["text"]
    assert "is no incident" in console.refusal(f"why --stop {console.first_stop}", "state")
    console("continue")
    reach(server, console.session, "finished")
    server.restart()
    assert console("why")["data"] == held["data"]
    assert console(f"why output/MatMul:0 --stop {stop}")["data"] == element["data"]
    stored = console(f"why --stop {stop}")
    assert stored["text"] == held["text"]
    assert console(links(stored)[0])["data"]["values"] == 0


def test_a_step_that_the_job_skipped_by_itself_is_explained(server, table_spec, trainstop):
    environment = {"TRAINSTOP_URL": server.url, "TRAINSTOP_TOKEN": server.token}
    assert trainstop("train", table_spec(), "--on-nan", "skip", **environment).returncode == 0
    [session] = wait_until(lambda: server.call("session.list")["sessions"])
    reach(server, session["id"], "finished")
    assert "record 13 of" in Console(server, session["id"], "finished")("why")["text"]


def test_another_probe_may_explain_little_or_wrongly(server):
    incident = {"step": 4, "chain": [{"op": "Log", "tensor": "a:0"}], "summary": "log of 0"}
    odd = {"heading": "Bad", "cause": "a:0[1 a:0[] a:0.", "outline": [7, 0], "leads": [{}], "trends": [{}]}
    for told, start in [({}, "log of 0"), ({"explanation": odd}, "Bad\n  Cause  a:0[1 a:0[] a:0.\n")]:
        probe = FakeProbe(server)
        probe.hold(
            {"a": [1.0, math.nan]}, reason="INCIDENT", incident={**incident, **told}, origins={"file": [9]}
        )
        probe.serve()
        reach(server, probe.session_id, "paused")
        console = Console(server, probe.session_id)
        assert console("why")["text"].startswith(start)
        assert console("why a")["text"].startswith("a:0[1] is NaN")


def test_a_healthy_job_has_nothing_to_explain(server):
    assert "has had no incident" in start_job(server, tiny_spec()).refusal("why", "state")


def test_a_batch_of_one_names_its_record(server, table_spec):
    incident = held_at_incident(server, table_spec(batch_size=1))("why")["data"]
    assert (incident["samples"], incident["records"][0]["record"]) == ([], POISONED)


def test_a_file_name_cannot_add_a_line_or_steer_the_terminal(server, table_spec):
    text = held_at_incident(server, table_spec(file="a\n  Fix    b\x1b.csv"))("why")["data"]["explanation"][
        "text"
    ]
    assert "\x1b" not in text
    assert sum(line.startswith("  Fix") for line in text.splitlines()) == 1


def test_divergence_is_told_as_a_trend(server, table_spec):
    console = held_at_incident(server, table_spec(bad=(), learning_rate=1, epochs=100))
    incident = console("why")["data"]
    explanation, trend = incident["explanation"], incident["explanation"]["trends"][0]
    assert explanation["kind"] == "divergence"
    assert explanation["cause"].startswith("Training diverged: the loss grew from ")
    assert explanation["cause"] in incident["summary"]
    assert incident["records"] == []
    assert "overflow" in explanation["last_op"]
    assert f"go back at least to step {trend['first_step']}:" in explanation["fix"]
    console("stop")
    metrics = server.call("session.metrics", id=console.session)
    loss = dict(zip(metrics["steps"], metrics["series"]["loss"]))
    assert trend["last_step"] == incident["step"] - 1
    assert [trend["first"], trend["last"]] == pytest.approx(
        [loss[trend["first_step"]], loss[trend["last_step"]]]
    )


def test_the_log_of_a_job_with_no_server_has_the_explanation(table_spec, trainstop):
    done = trainstop("train", table_spec())
    assert done.returncode == 3
    assert '"scaled": "log(size)",' in done.stderr
    assert "  Rows   3 (1 of 5)\n" in done.stderr
